//! The provider's *marks*: the tags by which it recognises its objects, even when a killed run has lost the state.

use std::collections::BTreeMap;

use schema::{Diagnostic, Schema, Step};
use serde_json::{Value as Json, json};
use uuid::Uuid;

use crate::azure::{Kind, Object, Tagging};
use crate::values::put;

/// The names use underscores, because the keys of a DNS record set's metadata allow few other characters.
const PREFIX: &str = "terraform_hcp_";
/// On every part that can be marked: the resource that the part was made for.
pub const OWNER: &str = "terraform_hcp_owner";
/// On the main part, permanently: the ID of the create that made it.
pub const ATTEMPT: &str = "terraform_hcp_attempt";
/// Appended to the value of [`ATTEMPT`] by a create that asks to resume the earlier create. The claimant's ID follows.
pub const CLAIMED_BY: &str = "_claimed_by_";
/// On the main part, until its create has finished.
pub const UNFINISHED: &str = "terraform_hcp_unfinished";
/// Appended to the value of [`UNFINISHED`] while a state holds the unfinished create.
pub const HELD: &str = "_held";

pub type Tags = BTreeMap<String, String>;

/// The tags of a resource's objects.
#[derive(Clone, Debug, Default, Schema)]
pub struct Tagged {
    /// Tags for each object that takes them, and for a resource group that this resource creates. Tags that others add
    /// are left alone. DNS zones and their links go without the tags that Azure DNS cannot hold.
    #[schema(max = 47, check = acceptable)]
    pub tags: BTreeMap<String, String>,
}

/// The user's tags, if the resource includes [`Tagged`]. Otherwise none.
pub fn user_tags(resource: &impl Schema) -> Tags {
    Tagged::TAGS.decode(&resource.encode()).unwrap_or_default()
}

fn acceptable(tags: &Tags) -> Option<Diagnostic> {
    tags.iter().find_map(|(key, value)| {
        let problem = if is_mark(key) {
            format!("is reserved: the provider recognises its objects by {PREFIX}…")
        } else if !(1..=128).contains(&key.chars().count()) || key.contains(['<', '>', '%', '&', '\\', '?', '/']) {
            r"a tag's name has 1 to 128 characters, and none of <>%&\?/.".to_owned()
        } else if tags.keys().any(|other| other != key && other.eq_ignore_ascii_case(key)) {
            "is given twice: Azure ignores the letter case of a tag's name.".to_owned()
        } else if value.chars().count() > 256 {
            "a tag's value has at most 256 characters.".to_owned()
        } else {
            return None;
        };
        Some(Diagnostic::invalid(problem).at(Step::Key(key.clone())))
    })
}

/// A GUID derived from `text`, whatever its letter case. Existing objects are named and tagged with such GUIDs, so the
/// derivation must never change.
pub fn fingerprint(text: &str) -> Uuid {
    Uuid::new_v5(&Uuid::NAMESPACE_URL, text.to_lowercase().as_bytes())
}

/// Whether a tag of this name is one of the provider's own.
pub fn is_mark(name: &str) -> bool {
    name.to_lowercase().starts_with(PREFIX)
}

pub fn tag<'a>(object: &'a Object, name: &str) -> Option<&'a str> {
    object.entry("tags", name)
}

/// The ID of the create that made a main part, or last resumed it.
pub fn attempt(main: &Object) -> Option<&str> {
    tag(main, ATTEMPT)?.split(CLAIMED_BY).next()
}

pub fn owner<'a>(kind: &Kind, object: &'a Object) -> Option<&'a str> {
    match kind.tagging {
        Tagging::Tags => tag(object, OWNER),
        Tagging::Metadata => object.entry("properties.metadata", OWNER),
        Tagging::Description => object.text("properties.description").strip_prefix(OWNER)?.strip_prefix('='),
        Tagging::None => None,
    }
}

pub fn set_owner(kind: &Kind, body: &mut Json, owner: &str) {
    match kind.tagging {
        Tagging::Tags => put(body, "tags", json!({ OWNER: owner })),
        Tagging::Metadata => put(body, "properties.metadata", json!({ OWNER: owner })),
        Tagging::Description => put(body, "properties.description", json!(format!("{OWNER}={owner}"))),
        Tagging::None => {}
    }
}
