//! Writing one version of a resource over another, with the marks that let a later run resume the write.

use schema::Result;
use serde_json::{Value as Json, json};

use super::backend::is_only_patched;
use super::{KubeResource, Objects, Role, marks};
use crate::kubernetes::{Object, Snapshot};
use crate::values::put;
use crate::{Context, Ownership, Readiness};

pub async fn write_version<R: KubeResource>(
    next: &R,
    current: Option<&R>,
    live: &mut Snapshot,
    ownership: &Ownership,
    cx: &Context,
) -> Result<()> {
    let (wanted, mut before) = (Objects::of(next, live), current.map(|current| Objects::of(current, live)));
    let main = live.get(&next.key());
    let starting_point = before.iter_mut().flat_map(|before| &mut before.items).find(|item| item.role == Role::Main);
    if let Some((main, item)) = main.zip(starting_point) {
        (R::MAIN.exact_paths)(next).iter().for_each(|path| put(&mut item.body, path, main.at(path).clone()));
    }

    let mut flags = marks::of_create(ownership, main);
    let note = current.zip(main).and_then(|(current, main)| next.update_note(current, main, live));
    if note.is_some() || (!ownership.is_creating() && outlasts_its_write(next)) {
        let note = note.as_deref().or(main.and_then(marks::update_note)).unwrap_or_default();
        put(&mut flags, "", json!({ marks::UPDATING: note }));
    }
    if !R::MAIN.part_kinds.is_empty() {
        put(&mut flags, "", json!({ marks::PARTS: parts_at_stake(&wanted, before.as_ref()) }));
    }
    let flags = if is_only_patched(next) { json!({}) } else { flags };
    wanted.write(before.as_ref(), &flags, live, ownership, cx).await
}

/// Whether an update can be cut off in a way that only a mark on the main object would show: during a wait, or before it
/// has deleted the parts that it no longer names. A resource has no wait if an object without any status is ready.
fn outlasts_its_write<R: KubeResource>(resource: &R) -> bool {
    let unanswered = Object::new(R::MAIN.kind, json!({}));
    !R::MAIN.part_kinds.is_empty() || resource.readiness(&unanswered, &Snapshot::default()) != Readiness::Ready
}

/// The parts that may exist if this write is cut off. They are listed on the main object, so that a resumed run can
/// find them even if its configuration no longer has them.
fn parts_at_stake(wanted: &Objects, before: Option<&Objects>) -> Json {
    let items = [wanted].into_iter().chain(before).flat_map(|objects| &objects.items);
    marks::list_parts(items.filter(|item| item.may_be_own_part()).map(|item| &item.key)).into()
}
