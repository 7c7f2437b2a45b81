//! One ARM object that a resource wants, and how it differs from the one that exists.

use serde_json::{Value as Json, json};

use super::marks::fingerprint;
use crate::azure::kind::{GROUP, ROLE_ASSIGNMENT};
use crate::azure::{Key, Object};
use crate::values::{ArmId, Guid, Location, find, put, strings_in};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PartRole {
    Own,
    /// Wanted, but its body depends on something that does not exist yet, such as the ID of a new principal.
    Undetermined,
    /// Not wanted now. It is looked for, and deleted if it is ours.
    Unwanted,
    /// Somebody else's, which the resource reads.
    Referenced,
}

/// One ARM object of a resource. A part depends on its parent, and on every part whose ID appears in its body. It is
/// created after those parts, and deleted before them.
#[derive(Clone)]
pub struct Part {
    pub key: Key,
    pub(super) role: PartRole,
    /// The body of the request that creates it.
    pub(super) body: Json,
    /// The paths in the body that must keep their values after the create. See [`Self::keeping`].
    kept: &'static [&'static str],
    /// If set, the object is not deleted once somebody has changed a kept setting, since it then serves their purpose.
    pub(super) spared_if_altered: bool,
    /// For a resource group: another resource of the same type must not share it.
    pub(super) exclusive: bool,
    /// For a role assignment: the name that the upstream tool gives it, by which an import recognises it.
    pub(super) upstream_name: Option<String>,
}

impl Part {
    pub fn new(key: Key, body: Json) -> Self {
        Self {
            key,
            role: PartRole::Own,
            body,
            kept: &[],
            spared_if_altered: false,
            exclusive: false,
            upstream_name: None,
        }
    }

    /// A resource group. It is created if absent, and deleted only if the provider made it and it is empty.
    pub fn group(key: Key, location: &Location) -> Self {
        Self::new(key, json!({ "location": location }))
    }

    /// A part whose body cannot be written yet, because it needs a value from another part or from the companion.
    pub fn undetermined(key: Key) -> Self {
        Self { role: PartRole::Undetermined, ..Self::new(key, Json::Null) }
    }

    pub fn unwanted(key: Key) -> Self {
        Self { role: PartRole::Unwanted, ..Self::new(key, Json::Null) }
    }

    pub fn referenced(key: Key) -> Self {
        Self { role: PartRole::Referenced, ..Self::new(key, Json::Null) }
    }

    /// A role assignment. An existing assignment of the same role to the same principal satisfies it, whatever its
    /// name. `principal_name` is for messages.
    pub fn grant(scope: &ArmId, role: &str, principal: Option<&Guid>, principal_name: &str) -> Self {
        // Azure cannot change an assignment's scope, role or principal. So the name is derived from all three, and a
        // change to any of them makes a new assignment.
        let name = fingerprint(&format!("{scope} {role} {}", principal.map_or("", |id| id)));
        let mut key = ROLE_ASSIGNMENT.under(scope, name);
        let Some(principal) = principal else { return Self::undetermined(key) };
        key.label =
            format!("assignment of role {role} to {principal_name} (principal {principal}) on {}", scope.name());
        let definition =
            format!("/subscriptions/{}/providers/Microsoft.Authorization/roleDefinitions/{role}", scope.subscription());
        // With `principalType`, Azure does not look the principal up in the directory, which may not know a new
        // principal yet.
        let properties =
            json!({ "roleDefinitionId": definition, "principalId": principal, "principalType": "ServicePrincipal" });
        Self::new(key, json!({ "properties": properties }))
    }

    /// Has a change at these paths of the body count as drift, and be repaired. In a list of named items, such as
    /// security rules, others may add items: only a missing item of ours is drift.
    #[must_use]
    pub fn keeping(self, kept: &'static [&'static str]) -> Self {
        Self { kept, ..self }
    }

    #[must_use]
    pub fn spared_if_altered(self) -> Self {
        Self { spared_if_altered: true, ..self }
    }

    /// Refuses to share this resource group with another resource of the same type. Use it where two resources can
    /// derive the same name by accident: `a-b` with `c`, and `a` with `b-c`, both give `a-b-c`.
    #[must_use]
    pub fn exclusive(self) -> Self {
        Self { exclusive: true, ..self }
    }

    #[must_use]
    pub fn known_upstream_as(self, name: String) -> Self {
        Self { upstream_name: Some(name), ..self }
    }

    #[must_use]
    pub fn only_if(self, wanted: bool) -> Self {
        if wanted { self } else { Self { role: PartRole::Unwanted, ..self } }
    }

    pub(super) fn is_group(&self) -> bool {
        self.key.is(&GROUP)
    }

    pub(super) fn is_grant(&self) -> bool {
        self.key.is(&ROLE_ASSIGNMENT)
    }

    /// Whether the assignment `found` at `key` grants what this part does.
    pub(super) fn is_granted_by(&self, key: &Key, found: &Object) -> bool {
        // Compare only the last segment: Azure gives a role's ID with or without the subscription in front.
        let last = |json: &Json, path| Some(find(json, path).as_str()?.rsplit('/').next()?.to_lowercase());
        let same = |path| last(&self.body, path).is_some_and(|ours| Some(ours) == last(found.json(), path));
        self.is_grant()
            && key.is(&ROLE_ASSIGNMENT)
            && same("properties.principalId")
            && same("properties.roleDefinitionId")
            && key.parent() == self.key.parent()
    }

    pub(super) fn depends_on(&self, other: &Self) -> bool {
        let lies_under_it = self.key.id.is_within(&other.key.id);
        let refers_to_it = || strings_in(&self.body).any(|text| text.eq_ignore_ascii_case(&other.key.id));
        self.key != other.key && (lies_under_it || refers_to_it())
    }

    /// How `found` differs from the part at the kept paths. Each difference is a clause, such as `has sku.name =
    /// "Basic", not "Standard"`.
    pub(super) fn differences(&self, found: &Object) -> Vec<String> {
        let differences = self.kept.iter().filter_map(|path| {
            let (wanted, seen) = (find(&self.body, path), found.at(path));
            let name = path.trim_start_matches("properties.");
            match lacking(wanted, seen) {
                Some(items) => items.first().map(|item| format!("lacks {} in {name}", find(item, "name"))),
                None => (!covers(seen, wanted)).then(|| difference(path, seen, wanted)),
            }
        });
        differences.collect()
    }

    /// The first kept setting for which the reply to a write shows another value than was sent. It is a clause, as in
    /// [`Self::differences`].
    pub(super) fn overridden(&self, written: &Object) -> Option<String> {
        self.kept.iter().find_map(|path| {
            let (sent, shown) = (find(&self.body, path), written.at(path));
            // A reply may leave a setting out, and a list may have items that others added. Neither is an override.
            let is_comparable = !shown.is_null() && !sent.is_array();
            (is_comparable && !covers(shown, sent)).then(|| difference(path, shown, sent))
        })
    }

    /// The body of the request that repairs `found`. A PUT replaces the whole object, so its body repeats all of
    /// `found`, including whatever others have added.
    pub(super) fn repaired(&self, found: &Object) -> Json {
        let mut body = if self.key.kind.patched { json!({}) } else { found.json().clone() };
        for path in self.kept {
            let (wanted, seen) = (find(&self.body, path), found.at(path));
            let all = |lacking| seen.as_array().into_iter().flatten().chain(lacking).cloned().collect();
            put(&mut body, path, lacking(wanted, seen).map_or_else(|| wanted.clone(), all));
        }
        body
    }
}

fn difference(path: &str, seen: &Json, wanted: &Json) -> String {
    format!("has {} = {seen}, not {wanted}", path.trim_start_matches("properties."))
}

/// If `wanted` is a list of named items, returns the items that `seen` lacks. `None` for any other value.
fn lacking<'a>(wanted: &'a Json, seen: &Json) -> Option<Vec<&'a Json>> {
    let name = |item: &Json| find(item, "name").as_str().map(str::to_lowercase);
    let present: Vec<_> = seen.as_array().into_iter().flatten().map(name).collect();
    let items = wanted.as_array().filter(|items| items.iter().all(|item| name(item).is_some()))?;
    Some(items.iter().filter(|item| !present.contains(&name(item))).collect())
}

/// Whether `seen` has the wanted value. Azure IDs compare without letter case, and lists without order. Any other text,
/// such as an issuer's URL, must match exactly.
fn covers(seen: &Json, wanted: &Json) -> bool {
    match (seen, wanted) {
        (Json::String(seen), Json::String(id)) if id.starts_with("/subscriptions/") => {
            seen.to_lowercase() == id.to_lowercase()
        }
        (Json::Array(seen), Json::Array(items)) => {
            seen.len() == items.len() && items.iter().all(|item| seen.iter().any(|other| covers(other, item)))
        }
        _ => seen == wanted,
    }
}
