//! The provider's *marks*: the annotations by which it recognises its objects, even when a killed run has lost the
//! state.

use serde_json::{Value as Json, json};

use crate::kubernetes::{Key, Kind, Object, Snapshot};
use crate::values::Annotations;
use crate::{Context, Leftover, Marks, Ownership, Progress, Refusal};

pub(super) const PREFIX: &str = "terraform-provider-hcp/";
/// On a main object, permanently: the ID of the create that made it.
pub const ATTEMPT: &str = "terraform-provider-hcp/attempt";
/// On a main object, until its create has finished. The value is [`HELD`] or [`NOT_HELD`].
pub const UNFINISHED: &str = "terraform-provider-hcp/unfinished";
pub const HELD: &str = "held";
pub const NOT_HELD: &str = "true";
/// On an unfinished main object: the ID of a create that asks to resume it.
pub const CLAIM: &str = "terraform-provider-hcp/claim";
/// On a main object, until the wait after an update has ended. The value is the resource's [`update_note`].
pub const UPDATING: &str = "terraform-provider-hcp/updating";
/// Beside [`UNFINISHED`] or [`UPDATING`]: the parts that may have been made, as `Kind/name`.
pub const PARTS: &str = "terraform-provider-hcp/parts";
/// On a part: the main object that the part was made for, as in `HostedCluster clusters/hc1`.
pub const OWNER: &str = "terraform-provider-hcp/owner";
/// On a part: the ID of the create that made it, or took it over.
pub const MADE_BY: &str = "terraform-provider-hcp/made-by";
/// On a part, with an ID appended to the key: another resource that uses the part. The value has the same form as
/// [`OWNER`]'s.
pub const USED_BY: &str = "terraform-provider-hcp/used-by.";
/// On a part that was made before its main object, until the main object exists. Nothing can have used such a part yet,
/// so it is safe to delete or take over.
pub const PROVISIONAL: &str = "terraform-provider-hcp/provisional";

pub fn of(main: &Object) -> Marks {
    Marks {
        uid: main.uid().map(str::to_owned),
        attempt: main.annotation(ATTEMPT).map(str::to_owned),
        progress: match main.annotation(UNFINISHED) {
            None => Progress::Finished,
            Some(HELD) => Progress::Held,
            Some(_) => Progress::Unfinished,
        },
        terminating: main.is_terminating().then(|| main.deletion_progress()),
        ..Marks::default()
    }
}

pub fn of_part(part: &Object) -> Leftover {
    match part.annotation(MADE_BY).map(str::to_owned) {
        Some(attempt) if part.annotation(PROVISIONAL).is_some() => Leftover::Provisional(attempt),
        Some(attempt) => Leftover::MadeBy(attempt),
        None => Leftover::Named,
    }
}

/// The patch that takes [`PROVISIONAL`] off a part.
pub(super) fn confirmation() -> Json {
    json!({ "metadata": { "annotations": { PROVISIONAL: null } } })
}

/// What `KubeResource::update_note` said before the update that is being waited for.
pub fn update_note(main: &Object) -> Option<&str> {
    main.annotation(UPDATING).filter(|note| !note.is_empty())
}

/// The annotations that a create gives its main object. There are none if `main` bears the create's ID already, because
/// an update that resumes an interrupted create must not overwrite the held mark.
pub fn of_create(ownership: &Ownership, main: Option<&Object>) -> Json {
    let is_stamped = main.is_some_and(|main| main.annotation(ATTEMPT) == ownership.attempt.as_deref());
    if ownership.is_creating() && !is_stamped {
        json!({ ATTEMPT: ownership.attempt, UNFINISHED: NOT_HELD })
    } else {
        json!({})
    }
}

/// Marks the main object's create or update as finished.
pub async fn clear_flags(key: &Key, live: &mut Snapshot, ownership: &Ownership, cx: &Context) -> schema::Result<()> {
    let Some(main) = live.get(key) else { return Ok(()) };
    if ownership.is_creating() && !ownership.owns(&of(main), false) {
        return Err(Refusal::taken_over(key));
    }
    if [UNFINISHED, UPDATING, PARTS, CLAIM].iter().any(|flag| main.annotation(flag).is_some()) {
        let patch =
            json!({ "metadata": { "annotations": { UNFINISHED: null, UPDATING: null, PARTS: null, CLAIM: null } } });
        live.insert(cx.kubernetes()?.patch(main, patch).await?);
    }
    Ok(())
}

pub(super) fn list_parts<'a>(keys: impl Iterator<Item = &'a Key>) -> String {
    let names: std::collections::BTreeSet<_> = keys.map(|key| format!("{}/{}", key.kind.name, key.name)).collect();
    Vec::from_iter(names).join(",")
}

/// The parts of these kinds that an unfinished create or update may have made.
pub fn listed_parts(main: &Object, kinds: &[Kind]) -> Vec<Key> {
    let entries = main.annotation(PARTS).unwrap_or_default().split(',').filter_map(|entry| entry.split_once('/'));
    entries.filter_map(|(kind, name)| Some(main.key.beside(*kinds.iter().find(|k| k.name == kind)?, name))).collect()
}

pub(super) fn not_reserved(annotations: &Annotations) -> Result<(), String> {
    let reserved = annotations.keys().find(|key| key.starts_with(PREFIX));
    reserved.map_or(Ok(()), |key| Err(format!("{key} is reserved: the provider recognises its objects by {PREFIX}…")))
}
