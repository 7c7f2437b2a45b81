//! Working out the requests that a write must send, and the parts that it must delete. Nothing here does I/O.

#[cfg(test)]
mod tests;

use schema::{Diagnostic, ErrorKind, Result};
use serde_json::{Value as Json, json};

use super::objects::copied_data;
use super::{Desired, Objects, Role, marks};
use crate::kubernetes::{Key, Object, Snapshot, patch};
use crate::values::{find, put};
use crate::{Ownership, Refusal};

/// One request that a write sends.
pub(super) enum Request<'a> {
    Create(&'a Key, Json),
    Patch(Object, Json),
    /// A patch of a named list. It repeats the entries of others, so it is worked out again if the object has changed
    /// meanwhile.
    Edit {
        object: Object,
        before: Json,
        after: Json,
        list: &'static str,
    },
}

impl Request<'_> {
    /// The Secret or ConfigMap whose content this request overwrites, if there is one.
    pub(super) fn rewritten(&self) -> Option<&Object> {
        match self {
            Self::Patch(object, patch) if patch.get("data").is_some() => Some(object),
            _ => None,
        }
    }
}

impl Objects {
    /// The requests that change the cluster from the `current` objects to these objects, each with its object's role.
    /// An object that is as it should be needs none. Fails if somebody else's object has the name of a part.
    pub(super) fn requests(
        &self,
        current: Option<&Objects>,
        flags: &Json,
        live: &Snapshot,
        ownership: &Ownership,
    ) -> Result<Vec<(Role, Request<'_>)>> {
        let written = self.items.iter().filter(|item| item.is_written());
        let requests = written
            .map(|item| Ok(self.request(item, current, flags, live, ownership)?.map(|request| (item.role, request))));
        requests.filter_map(Result::transpose).chain(self.detachments(live).map(Ok)).collect()
    }

    /// The patches that take our marks off the parts that are let go.
    fn detachments<'a>(&'a self, live: &Snapshot) -> impl Iterator<Item = (Role, Request<'a>)> {
        let detached = self.items.iter().filter(|item| item.role == Role::Detached);
        let marked = detached.filter_map(|item| live.get(&item.key)).filter(|part| self.owns(part, false));
        let unmark = json!({ "metadata": { "annotations": { marks::OWNER: null, marks::MADE_BY: null } } });
        marked.map(move |part| (Role::Detached, Request::Patch(part.clone(), unmark.clone())))
    }

    /// The annotations of a part. An update does not overwrite [`marks::MADE_BY`] on a part that exists.
    fn marks_of_part(&self, item: &Desired, live: &Snapshot, ownership: &Ownership) -> Json {
        // An imported resource has no create of its own, so it uses the ID of the create that made its main object.
        let attempt = ownership.attempt.as_ref().or(ownership.resumes.as_ref());
        let made_by = attempt.filter(|_| ownership.is_creating() || live.get(&item.key).is_none());
        let is_provisional = item.role == Role::Support && self.lacks_main(live);
        json!({ marks::OWNER: self.owner, marks::MADE_BY: made_by, marks::PROVISIONAL: is_provisional.then_some("true") })
    }

    /// The parts of ours that exist and are no longer wanted.
    pub(super) fn obsolete(&self, current: Option<&Objects>, live: &Snapshot, imported: bool) -> Vec<Object> {
        let is_still_listed = |key: &Key| self.items.iter().any(|item| item.key == *key && item.role != Role::Unwanted);
        // An update never deletes a generated key, since existing data may still be encrypted with it.
        let is_generated_key =
            |key: &Key| current.and_then(|current| current.item(key)).is_some_and(|item| item.generate.is_some());
        let mut own = self.own_parts(live, false);
        own.extend(current.into_iter().flat_map(|current| current.own_parts(live, imported)));
        own.retain(|part| !is_still_listed(&part.key) && !is_generated_key(&part.key));
        own.sort_by_key(|part| &part.key);
        own.dedup_by_key(|part| &part.key);
        own.into_iter().cloned().collect()
    }

    fn item(&self, key: &Key) -> Option<&Desired> {
        self.items.iter().find(|item| item.key == *key)
    }

    /// The request for one object, if it needs one.
    fn request<'a>(
        &self,
        item: &'a Desired,
        current: Option<&Objects>,
        flags: &Json,
        live: &Snapshot,
        ownership: &Ownership,
    ) -> Result<Option<Request<'a>>> {
        let mut body = self.body_with_marks(item, flags, live, ownership);
        let Some(object) = live.get(&item.key) else { return creation(item, body, current.is_some(), live) };
        if item.is_part() && !self.owns(object, ownership.is_imported()) {
            return Err(taken(object));
        }
        if object.is_terminating() {
            return Err(Refusal::terminating(&object.deletion_progress()));
        }
        (item.match_live)(&mut body, object);
        let before = starting_point(item, object, current, live);
        if let Some(list) = item.named_list {
            let differs = patch::difference_by_name(&before, &body, object.json(), list).is_some();
            return Ok(differs.then(|| Request::Edit { object: object.clone(), before, after: body, list }));
        }
        Ok(patch::difference(&before, &body, object.json()).map(|patch| Request::Patch(object.clone(), patch)))
    }

    /// The object's body, with the provider's annotations and with any data that is copied from another Secret.
    fn body_with_marks(&self, item: &Desired, flags: &Json, live: &Snapshot, ownership: &Ownership) -> Json {
        let mut body = item.body.clone();
        if item.is_part() {
            put(&mut body, "metadata.annotations", self.marks_of_part(item, live, ownership));
        } else if item.role == Role::Main && *flags != json!({}) {
            put(&mut body, "metadata.annotations", flags.clone());
        }
        if let Some(source) = live_source(item, live) {
            put(&mut body, "data", copied_data(item, source));
            // If this same write changes the source, copy the source's new data.
            let new_data = self.item(&source.key).map(|source| find(&source.body, "data"));
            if let Some(data) = new_data.filter(|data| !data.is_null()) {
                put(&mut body, "data", data.clone());
            }
        }
        body
    }
}

/// The Secret that `item` is copied from, if it is a copy and that Secret exists.
fn live_source<'a>(item: &Desired, live: &'a Snapshot) -> Option<&'a Object> {
    live.get(item.source.as_ref()?)
}

/// The request for an object that does not exist. `resource_exists` says that the rest of the resource does.
fn creation<'a>(
    item: &'a Desired,
    mut body: Json,
    resource_exists: bool,
    live: &Snapshot,
) -> Result<Option<Request<'a>>> {
    if let Some(source) = item.source.as_ref().filter(|source| live.get(source).is_none()) {
        return Err(
            Diagnostic::error("Missing Secret", format!("{source} does not exist.")).of_kind(ErrorKind::Conflict)
        );
    }
    if let Some(generate) = item.generate {
        // The key has been lost. A new key could not decrypt the data, and would stand in the way of a restore.
        if resource_exists {
            return Ok(None);
        }
        put(&mut body, "data", generate()?);
    }
    Ok(Some(Request::Create(&item.key, body)))
}

/// What the patch of `object` starts from. A patch removes whatever is here and not in the new body, so this holds
/// the object's previous rendering, and the live values that are ours to remove as well.
fn starting_point(item: &Desired, object: &Object, current: Option<&Objects>, live: &Snapshot) -> Json {
    let mut before = current.and_then(|current| current.item(&item.key)).map_or(Json::Null, |item| item.body.clone());
    // A copy loses the entries that its source has lost.
    if live_source(item, live).is_some() {
        put(&mut before, "data", object.at("data").clone());
    }
    // A part loses this mark once the main object exists.
    if let Some(flag) = object.annotation(marks::PROVISIONAL) {
        put(&mut before, "metadata.annotations", json!({ marks::PROVISIONAL: flag }));
    }
    before
}

/// The error for somebody else's object that has the name of one of ours.
pub(super) fn taken(object: &Object) -> Diagnostic {
    let owner = object
        .annotation(marks::OWNER)
        .map_or("was not made by this resource".into(), |owner| format!("belongs to {owner}"));
    let detail =
        format!("{} exists and {owner}, so it is left as it is. Remove it, or choose another name.", object.key);
    Diagnostic::error("The object already exists", detail).of_kind(ErrorKind::Conflict)
}
