//! Keeping a resource's Secrets and ConfigMaps if others have come to use them, as when a second cluster names the pull
//! secret of the first. A *sibling* is another object of the main object's kind, in the same namespace.

use std::time::Duration;

use schema::{Diagnostic, ErrorKind, Result};
use serde_json::{Value as Json, json};

use super::{Desired, Objects, Role, marks};
use crate::Context;
use crate::kubernetes::{CONFIG_MAP, Key, Object, SECRET, Snapshot};
use crate::values::{find, strings_in};

/// How old a list of the siblings may be. When many clusters are deleted together, they share one list instead of each
/// listing all the others.
const RECENT: Duration = Duration::from_secs(2);

/// A part, and a sibling that refers to the part by name.
pub(super) struct Shared<'a> {
    pub part: &'a Object,
    pub user: Key,
}

/// Why a part is kept although the resource no longer wants it. This decides which of its marks are removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spared {
    /// The resource is deleted. The part stays marked with the resource's name, so that a new resource of that name can
    /// take it over.
    ResourceDeleted,
    /// An imported resource is deleted. The part keeps all of its marks, since another state may have made it.
    ImportDeleted,
    /// The resource stays, and no longer has the part. The part loses its marks.
    PartDropped,
}

impl Objects {
    /// The `parts` that a sibling refers to, according to a recent list.
    pub(super) async fn shared<'a>(&self, parts: &[&'a Object], cx: &Context) -> Result<Vec<Shared<'a>>> {
        self.shared_as_of(RECENT, parts, cx).await
    }

    /// The `shared` parts that a sibling still refers to, according to a fresh list. The same run may have deleted the
    /// sibling meanwhile.
    pub(super) async fn still_shared<'a>(&self, shared: Vec<Shared<'a>>, cx: &Context) -> Result<Vec<Shared<'a>>> {
        self.shared_as_of(Duration::ZERO, &Vec::from_iter(shared.iter().map(|shared| shared.part)), cx).await
    }

    /// Refuses to let a create overwrite `leftovers` that a sibling refers to. The plan showed only a new resource, so
    /// the user does not expect the sibling's Secret to change.
    pub(super) async fn ensure_unshared(&self, leftovers: &[&Object], cx: &Context) -> Result<()> {
        let Some(Shared { part, user }) = self.shared_as_of(Duration::ZERO, leftovers, cx).await?.pop() else {
            return Ok(());
        };
        let detail = format!(
            "{} is left from an earlier object of this name, and holds something other than is configured. {user} names \
             it, so it is not rewritten. Configure what it holds, refer to it by name, or choose another name.",
            part.key
        );
        Err(Diagnostic::error("The object already exists", detail).of_kind(ErrorKind::Conflict))
    }

    async fn shared_as_of<'a>(&self, age: Duration, parts: &[&'a Object], cx: &Context) -> Result<Vec<Shared<'a>>> {
        // Only a custom resource has a spec that could refer to a Secret. The core kinds have no API group.
        let Some(main) = self.main().map(|main| &main.key).filter(|main| main.kind.group().is_some()) else {
            return Ok(Vec::new());
        };
        let can_be_named =
            |part: &&Object| [SECRET, CONFIG_MAP].contains(&part.key.kind) && part.key.namespace == main.namespace;
        let parts: Vec<_> = parts.iter().copied().filter(can_be_named).collect();
        let Some(namespace) = main.namespace.as_ref().filter(|_| !parts.is_empty()) else { return Ok(Vec::new()) };
        let siblings = cx.kubernetes()?.list_recent(&main.kind.all().within(namespace), age).await?;
        let user_of = |part: &Object| {
            siblings.iter().find(|sibling| sibling.key != *main && mentions(sibling.at("spec"), &part.key.name))
        };
        Ok(parts.into_iter().filter_map(|part| Some(Shared { part, user: user_of(part)?.key.clone() })).collect())
    }

    /// Lets `part` outlive the main object. The disposal label is removed together with the owner reference, because
    /// the operator would put the reference back as long as the label is there.
    pub(super) async fn spare(&self, part: &Object, from: Spared, live: &Snapshot, cx: &Context) -> Result<()> {
        let annotations = match from {
            Spared::ResourceDeleted => json!({ marks::MADE_BY: null }),
            Spared::ImportDeleted => json!({}),
            Spared::PartDropped => json!({ marks::MADE_BY: null, marks::OWNER: null }),
        };
        let owners = part.items("metadata.ownerReferences").iter();
        let others: Vec<_> = owners.filter(|owner| !self.is_main(owner, live)).collect();
        let metadata = match self.main().and_then(|main| main.disposal_label) {
            Some(label) => json!({ "annotations": annotations, "labels": { label: null }, "ownerReferences": others }),
            None => json!({ "annotations": annotations }),
        };
        cx.kubernetes()?.patch(part, json!({ "metadata": metadata })).await?;
        Ok(())
    }

    /// The former parts that the configuration now names as the user's own objects. They still have the disposal label,
    /// so they would be garbage-collected with the main object unless they are spared.
    pub(super) fn handed_over<'a>(&self, live: &'a Snapshot) -> Vec<&'a Object> {
        let Some(label) = self.main().and_then(|main| main.disposal_label) else { return Vec::new() };
        let named = self.items.iter().filter(|item| item.role == Role::Referenced).filter_map(|it| live.get(&it.key));
        let was_made_for_it = |object: &Object| {
            self.owns(object, false)
                || object.items("metadata.ownerReferences").iter().any(|owner| self.is_main(owner, live))
        };
        named.filter(|object| object.label(label).is_some() && was_made_for_it(object)).collect()
    }

    fn main(&self) -> Option<&Desired> {
        self.items.iter().find(|item| item.role == Role::Main)
    }

    fn is_main(&self, owner_reference: &Json, live: &Snapshot) -> bool {
        let uid = self.main().and_then(|main| live.get(&main.key)?.uid());
        uid.is_some() && find(owner_reference, "uid").as_str() == uid
    }
}

impl Shared<'_> {
    pub fn warning(&self) -> Diagnostic {
        let detail =
            format!("{} names {}, so it was not deleted. Delete it once nothing does.", self.user, self.part.key);
        Diagnostic::warning("An object was left in place", detail)
    }
}

/// Whether any text in `value` is `name`. Every release adds fields that name a Secret, so no list of them would last.
fn mentions(value: &Json, name: &str) -> bool {
    strings_in(value).any(|text| text == name)
}
