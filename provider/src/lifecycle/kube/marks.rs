//! The annotations by which the provider knows its objects, even when a killed run has lost the state.

use serde_json::{Value as Json, json};
use tfplugin::Diagnostic;

use crate::kubernetes::{Key, Kind, Object, Snapshot};
use crate::lifecycle::{Context, Marks, Ownership};
use crate::values::Annotations;

const PREFIX: &str = "terraform-provider-hcp/";
/// On a main object, for good: the ID of the create that made it.
pub const ATTEMPT: &str = "terraform-provider-hcp/attempt";
/// On a main object, until its create has finished.
pub const UNFINISHED: &str = "terraform-provider-hcp/unfinished";
/// On a main object, until an update has been waited for. The value is the resource's note.
pub const UPDATING: &str = "terraform-provider-hcp/updating";
/// Beside either flag: the parts that may have been made, as `Kind/name`.
pub const PARTS: &str = "terraform-provider-hcp/parts";
/// On a part: what it was made for.
pub const OWNER: &str = "terraform-provider-hcp/owner";

pub fn of(main: &Object) -> Marks {
    Marks {
        uid: main.uid().map(str::to_owned),
        attempt: main.annotation(ATTEMPT).map(str::to_owned),
        unfinished: main.annotation(UNFINISHED).is_some(),
        terminating: main.is_terminating().then(|| main.deletion_progress()),
    }
}

/// What `KubeResource::update_note` said before the update that is being waited for.
pub fn update_note(main: &Object) -> Option<&str> {
    main.annotation(UPDATING).filter(|note| !note.is_empty())
}

/// The annotations that a create gives its main object; none at any other time.
pub fn of_create(ownership: &Ownership) -> Json {
    if ownership.is_creating() { json!({ ATTEMPT: ownership.attempt, UNFINISHED: "true" }) } else { json!({}) }
}

/// Marks the main object's create or update as finished.
pub async fn clear_flags(
    key: &Key,
    live: &mut Snapshot,
    ownership: &Ownership,
    cx: &Context<'_>,
) -> tfplugin::Result<()> {
    let Some(main) = live.get(key) else { return Ok(()) };
    if ownership.is_creating() && !ownership.owns(&of(main)) {
        let detail = format!("Another run resumed the create of {key} while this one waited, and now owns it.");
        return Err(Diagnostic::error("The object is no longer ours", detail));
    }
    if [UNFINISHED, UPDATING, PARTS].iter().any(|flag| main.annotation(flag).is_some()) {
        let patch = json!({ "metadata": { "annotations": { UNFINISHED: null, UPDATING: null, PARTS: null } } });
        live.insert(cx.kubernetes()?.patch(main, patch).await?);
    }
    Ok(())
}

pub(super) fn list_parts<'a>(keys: impl Iterator<Item = &'a Key>) -> String {
    let names: std::collections::BTreeSet<_> = keys.map(|key| format!("{}/{}", key.kind.name, key.name)).collect();
    Vec::from_iter(names).join(",")
}

pub(super) fn listed_parts(main: &Object, kinds: &[Kind]) -> Vec<Key> {
    let entries = main.annotation(PARTS).unwrap_or_default().split(',').filter_map(|entry| entry.split_once('/'));
    entries.filter_map(|(kind, name)| Some(main.key.beside(*kinds.iter().find(|k| k.name == kind)?, name))).collect()
}

pub(super) fn not_reserved(annotations: &Annotations) -> Result<(), String> {
    let reserved = annotations.keys().find(|key| key.starts_with(PREFIX));
    reserved.map_or(Ok(()), |key| Err(format!("{key} is reserved: the provider recognises its objects by {PREFIX}…")))
}
