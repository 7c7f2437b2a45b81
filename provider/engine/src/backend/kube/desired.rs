//! One object that a resource wants, and the role that the object has in the resource.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schema::{Path, Result};
use serde_json::{Value as Json, json};

use crate::kubernetes::{Key, Object};
use crate::values::put;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The object that the resource stands for. It carries the create's ID, and the marks of unfinished work.
    Main,
    /// A part that the main object needs, such as a Secret. It is written before the main object, and deleted after it.
    Support,
    /// A part that needs the main object, such as a node pool. It is written after the main object, watched with it,
    /// and deleted after it.
    Follower,
    /// Written before the main object, and never deleted, since others may use it too.
    Shared,
    /// Somebody else's object, which the resource reads or refers to. It is not deleted, even if it used to be a part.
    Referenced,
    /// A former part that is to stay. If it is ours, it loses the marks that say so, and no later write deletes it.
    Detached,
    /// Not wanted now. It is looked for, and deleted if it is ours.
    Unwanted,
    /// An object that somebody else made for the main object, as OLM makes a ClusterServiceVersion for a Subscription.
    /// It bears no marks. It is deleted after the main object, and keeps the resource in the state until then.
    ByProduct,
}

#[derive(Clone)]
pub struct Desired {
    pub key: Key,
    pub role: Role,
    /// The object's content, without its kind and name.
    pub body: Json,
    /// The labelled block that the object is made from, so that an error can point at the block. Empty if the object is
    /// made from the resource as a whole.
    pub origin: Path,
    /// Makes the data of a Secret that is filled once, by the resource's create, and never again.
    pub(super) generate: Option<fn() -> Result<Json>>,
    /// The Secret from which this Secret's data is copied.
    pub(super) source: Option<Key>,
    /// Whether the body holds a write-only input.
    pub(super) write_only: bool,
    /// See [`super::MainObject::named_list`].
    pub(super) named_list: Option<&'static str>,
    /// See [`super::MainObject::disposal_label`].
    pub(super) disposal_label: Option<&'static str>,
    /// For a main object: [`super::MainObject::match_live`].
    pub(super) match_live: fn(&mut Json, &Object),
}

impl Desired {
    pub fn new(role: Role, key: Key, body: Json) -> Self {
        Self {
            key,
            role,
            body,
            origin: Path::default(),
            generate: None,
            source: None,
            write_only: false,
            named_list: None,
            disposal_label: None,
            match_live: |_, _| {},
        }
    }

    pub fn referenced(key: Key) -> Self {
        Self::new(Role::Referenced, key, json!({}))
    }

    pub fn detached(key: Key) -> Self {
        Self::new(Role::Detached, key, json!({}))
    }

    pub fn unwanted(key: Key) -> Self {
        Self::new(Role::Unwanted, key, json!({}))
    }

    pub fn by_product(key: Key) -> Self {
        Self::new(Role::ByProduct, key, json!({}))
    }

    /// A supporting Secret whose content is no secret, such as a public key.
    pub fn secret(key: Key, entry: &str, content: &str) -> Self {
        Self::new(Role::Support, key, json!({ "data": Self::secret_data(entry, content.as_bytes()) }))
    }

    /// A supporting Secret that holds a write-only input, which is `None` outside plan and apply.
    pub fn write_only_secret(key: Key, entry: &str, content: Option<&str>) -> Self {
        let body = content.map_or(json!({}), |content| json!({ "data": Self::secret_data(entry, content.as_bytes()) }));
        Self { write_only: content.is_some(), ..Self::new(Role::Support, key, body) }
    }

    /// A supporting Secret with a generated key. If the Secret is lost it is not made again, since a new key could not
    /// decrypt what the old key protects.
    pub fn generated_secret(key: Key, generate: fn() -> Result<Json>) -> Self {
        Self { generate: Some(generate), ..Self::new(Role::Support, key, json!({})) }
    }

    /// A supporting Secret with the data of `source`, which must be among the resource's objects too.
    pub fn copied_secret(key: Key, source: Key) -> Self {
        Self { source: Some(source), ..Self::new(Role::Support, key, json!({})) }
    }

    /// Merges more into the body, at a dotted path.
    #[must_use]
    pub fn with(mut self, path: &str, value: Json) -> Self {
        put(&mut self.body, path, value);
        self
    }

    /// Says which labelled block it is made from.
    #[must_use]
    pub fn made_from(self, origin: Path) -> Self {
        Self { origin, ..self }
    }

    /// The `data` of a Secret with one entry.
    pub fn secret_data(entry: &str, content: &[u8]) -> Json {
        json!({ entry: BASE64_STANDARD.encode(content) })
    }

    pub(super) fn is_written(&self) -> bool {
        !matches!(self.role, Role::Referenced | Role::Detached | Role::Unwanted | Role::ByProduct)
    }

    /// Whether the object is a part of this resource alone, or may have been in an earlier version.
    pub(super) fn may_be_own_part(&self) -> bool {
        self.is_part() || self.role == Role::Unwanted
    }

    /// Whether the object is made for this resource alone, and so is marked with its name and deleted with it.
    pub(super) fn is_part(&self) -> bool {
        matches!(self.role, Role::Support | Role::Follower)
    }
}
