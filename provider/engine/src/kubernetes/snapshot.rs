//! What is known of a cluster at one moment.

use std::collections::BTreeMap;

use super::{Key, Kind, Object};

/// Objects by key. It also remembers which keys were looked up and found absent.
#[derive(Clone, Debug, Default)]
pub struct Snapshot(BTreeMap<Key, Option<Object>>);

impl Snapshot {
    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.0.get(key)?.as_ref()
    }

    /// Every object of one kind.
    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.0.values().flatten().filter(move |object| object.key.kind == kind)
    }

    pub fn was_looked_up(&self, key: &Key) -> bool {
        self.0.contains_key(key)
    }

    pub fn insert(&mut self, object: Object) {
        self.0.insert(object.key.clone(), Some(object));
    }

    pub fn mark_absent(&mut self, key: Key) {
        self.0.insert(key, None);
    }

    /// Takes in what a later snapshot knows.
    pub fn update(&mut self, later: Snapshot) {
        self.0.extend(later.0);
    }
}

impl FromIterator<Object> for Snapshot {
    fn from_iter<I: IntoIterator<Item = Object>>(objects: I) -> Self {
        Self(objects.into_iter().map(|object| (object.key.clone(), Some(object))).collect())
    }
}
