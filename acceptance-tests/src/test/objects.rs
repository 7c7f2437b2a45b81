//! The objects in a test's namespace, and cluster-wide ones. For other namespaces, use [`Test::sandbox`].

use sandbox::{Key, Kind, Object, Script};
use serde_json::Value;

use super::Test;
use crate::eventually;

impl Test {
    pub fn key(&self, kind: Kind, name: &str) -> Key {
        kind.key(&self.namespace, name)
    }

    #[track_caller]
    pub fn find(&self, kind: Kind, name: &str) -> Option<Value> {
        self.sandbox().get(&self.key(kind, name)).unwrap()
    }

    #[track_caller]
    pub fn get(&self, kind: Kind, name: &str) -> Value {
        let Some(object) = self.find(kind, name) else { panic!("{} does not exist", self.key(kind, name)) };
        object
    }

    #[track_caller]
    pub fn exists(&self, kind: Kind, name: &str) -> bool {
        self.find(kind, name).is_some()
    }

    /// The names of all objects of a kind, sorted.
    #[track_caller]
    pub fn names(&self, kind: Kind) -> Vec<String> {
        self.sandbox().list(kind, &self.namespace).unwrap().iter().map(|object| object.name().into()).collect()
    }

    /// Creates an object from its `spec`, `data` or further `metadata`.
    #[track_caller]
    pub fn create(&self, kind: Kind, name: &str, content: Value) -> Value {
        self.sandbox().create(&self.key(kind, name).object(content)).unwrap()
    }

    /// Sends a JSON merge patch, under another field manager than the provider's.
    #[track_caller]
    pub fn patch(&self, kind: Kind, name: &str, patch: Value) -> Value {
        self.sandbox().patch(&self.key(kind, name), &patch).unwrap()
    }

    /// Merges `status` into the object's status.
    #[track_caller]
    pub fn patch_status(&self, kind: Kind, name: &str, status: Value) -> Value {
        self.sandbox().patch_status(&self.key(kind, name), &status).unwrap()
    }

    /// Starts a deletion, and does not wait for finalizers.
    #[track_caller]
    pub fn delete(&self, kind: Kind, name: &str) {
        self.sandbox().delete(&self.key(kind, name)).unwrap();
    }

    /// Waits until the object exists and `holds` is true of it.
    #[track_caller]
    pub fn wait_for(&self, kind: Kind, name: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let mut found = None;
        eventually(&format!("{} is as expected", self.key(kind, name)), || {
            found = self.find(kind, name).filter(&holds);
            found.is_some()
        });
        found.unwrap_or_default()
    }

    #[track_caller]
    pub fn wait_until_gone(&self, kind: Kind, name: &str) {
        eventually(&format!("{} is gone", self.key(kind, name)), || !self.exists(kind, name));
    }

    /// Holds, delays or fails what the stand-ins do for an object, which need not exist yet.
    pub fn script(&self, kind: Kind, name: &str) -> Script {
        self.sandbox().script(self.key(kind, name))
    }
}
