//! The resources that exist.

use std::collections::BTreeMap;

use serde_json::Value;

use super::address::{Address, is_within};
use super::kinds::{self, Kind};
use crate::blob::Blob;
use crate::message::same;
use crate::world::{Birth, guid};

pub struct Resource {
    pub address: Address,
    /// What was written, with defaults. What follows from other resources is added when it is read.
    pub body: Value,
    pub birth: Birth,
    /// Lasts as long as the resource does, and makes its keys unique.
    pub incarnation: String,
    pub version: String,
    /// A container's contents.
    pub blobs: BTreeMap<String, Blob>,
}

/// Keyed by ID in lower case.
#[derive(Default)]
pub struct Store {
    resources: BTreeMap<String, Resource>,
    /// What was deleted through the API, and when.
    pub tombstones: Vec<(Address, Birth)>,
}

impl Store {
    pub fn get(&self, id: &str) -> Option<&Resource> {
        self.resources.get(&id.to_lowercase())
    }

    pub fn get_mut(&mut self, id: &str) -> Option<&mut Resource> {
        self.resources.get_mut(&id.to_lowercase())
    }

    pub fn all(&self) -> impl Iterator<Item = &Resource> {
        self.resources.values()
    }

    pub fn of_kind(&self, kind: &'static Kind) -> impl Iterator<Item = &Resource> {
        self.all().filter(|resource| resource.address.is(kind))
    }

    /// Everything under `id`, at any depth.
    pub fn below(&self, id: &str) -> impl Iterator<Item = &Resource> + use<'_> {
        let prefix = format!("{}/", id.to_lowercase());
        let onwards = self.resources.range(prefix.clone()..);
        onwards.take_while(move |(key, _)| key.starts_with(&prefix)).map(|(_, resource)| resource)
    }

    pub fn children(&self, id: &str, kind: &'static Kind) -> impl Iterator<Item = &Resource> + use<'_> {
        self.below(id).filter(|resource| resource.address.is(kind))
    }

    /// The managed identity with this `clientId` or `principalId`.
    pub fn identity(&self, property: &str, value: &str) -> Option<&Resource> {
        self.of_kind(&kinds::IDENTITY).find(|identity| same(&identity.body["properties"][property], value))
    }

    /// The resources that refer to `id`.
    pub fn holders<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Resource> {
        self.all().filter(move |other| !is_within(&other.address.id, id) && mentions(&other.body, id))
    }

    /// Creates or replaces. A resource keeps the spelling that it was created with.
    pub fn put(&mut self, address: &Address, body: Value, birth: Birth) {
        let resource = self.resources.entry(address.id.to_lowercase()).or_insert_with(|| Resource {
            address: address.clone(),
            body: Value::Null,
            birth,
            incarnation: guid(),
            version: guid(),
            blobs: BTreeMap::new(),
        });
        resource.body = body;
        self.touch(address);
    }

    /// Changes the ETag.
    pub fn touch(&mut self, address: &Address) {
        if let Some(unit) = self.get_mut(address.unit()) {
            unit.version = guid();
        }
    }

    /// Removes a resource and all that is under it.
    pub fn remove(&mut self, address: &Address) {
        self.resources.retain(|id, _| !is_within(id, &address.id));
        self.touch(address);
    }

    pub fn bury(&mut self, address: &Address) {
        self.remove(address);
        self.tombstones.push((address.clone(), Birth::now()));
    }
}

fn mentions(value: &Value, id: &str) -> bool {
    match value {
        Value::Object(members) => members.values().any(|member| mentions(member, id)),
        Value::Array(items) => items.iter().any(|item| mentions(item, id)),
        other => same(other, id),
    }
}
