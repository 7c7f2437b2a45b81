//! Everything in the cloud at one moment, in a form that compares.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Simulator;
use crate::message::text;

/// Resources by ID in lower case, blobs under their containers, and Graph's objects. It leaves out ETags and
/// softly deleted objects, so that making something and deleting it again changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot(pub BTreeMap<String, Value>);

impl Simulator {
    pub fn snapshot(&self) -> Snapshot {
        let world = self.cloud.world();
        let mut everything = BTreeMap::new();
        for resource in world.store.all() {
            let id = resource.address.id.to_lowercase();
            for (name, blob) in &resource.blobs {
                let content = String::from_utf8_lossy(&blob.content);
                everything.insert(format!("{id}/blobs/{name}"), json!({"type": blob.content_type, "content": content}));
            }
            everything.insert(id, resource.body.clone());
        }
        for object in world.directory.objects.values().filter(|object| !object.deleted) {
            everything.insert(format!("/directoryObjects/{}", text(&object.body["id"])), object.body.clone());
        }
        Snapshot(everything)
    }
}

impl Snapshot {
    /// One line for each thing that was added, removed or changed.
    pub fn changes_since(&self, earlier: &Self) -> Vec<String> {
        let keys: BTreeSet<_> = self.0.keys().chain(earlier.0.keys()).collect();
        let describe = |key: &String| match (earlier.0.get(key), self.0.get(key)) {
            (None, _) => Some(format!("added {key}")),
            (_, None) => Some(format!("removed {key}")),
            (Some(old), Some(new)) => (old != new).then(|| format!("changed {key} from {old} to {new}")),
        };
        keys.into_iter().filter_map(describe).collect()
    }
}
