//! Reading and editing API objects held as JSON.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::kinds::{Kind, Scope};

/// Names one object. The namespace of a cluster-wide object is empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
}

impl Kind {
    /// Names an object of this kind. A cluster-wide kind ignores `namespace`.
    pub fn key(self, namespace: &str, name: &str) -> Key {
        let namespace = if self.scope == Scope::Cluster { "" } else { namespace };
        Key { kind: self, namespace: namespace.into(), name: name.into() }
    }
}

impl Key {
    pub fn path(&self) -> String {
        format!("{}/{}", self.kind.path(&self.namespace), self.name)
    }

    /// An object of this kind and name, with `content` merged in.
    pub fn object(&self, content: Value) -> Value {
        let mut object =
            json!({"apiVersion": self.kind.api_version, "kind": self.kind.name, "metadata": {"name": self.name}});
        if !self.namespace.is_empty() {
            object["metadata"]["namespace"] = json!(self.namespace);
        }
        object.merge(&content);
        object
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}/{}", self.kind.name, self.namespace, self.name)
    }
}

/// The present time as the API writes it.
pub fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// Accessors that take a missing field as an empty one, as Go does. Paths are JSON pointers.
pub trait Object {
    fn text(&self, path: &str) -> &str;
    fn number(&self, path: &str) -> i64;
    fn items(&self, path: &str) -> &[Value];
    /// Applies a JSON merge patch.
    fn merge(&mut self, patch: &Value);
    /// Panics unless the object's kind is in the table of kinds.
    fn key(&self) -> Key;
    /// Appends `item` to a list under `metadata`, such as `finalizers`, unless it is there.
    fn add_to_metadata(&mut self, list: &str, item: Value);
    fn remove_finalizer(&mut self, finalizer: &str);
    /// Sets a condition at the current generation. Its transition time moves only when its status does.
    fn set_condition(&mut self, condition: &str, status: &str, reason: &str, message: &str) -> &mut Value;
    fn remove_condition(&mut self, condition: &str);

    /// Sets a condition of the older sort, which names no generation.
    fn set_plain_condition(&mut self, condition: &str, status: &str, reason: &str, message: &str) {
        self.set_condition(condition, status, reason, message).merge(&json!({"observedGeneration": null}));
    }

    fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    fn namespace(&self) -> &str {
        self.text("/metadata/namespace")
    }

    fn uid(&self) -> &str {
        self.text("/metadata/uid")
    }

    fn generation(&self) -> i64 {
        self.number("/metadata/generation")
    }

    fn is_terminating(&self) -> bool {
        !self.text("/metadata/deletionTimestamp").is_empty()
    }

    fn label(&self, name: &str) -> &str {
        self.text(&format!("/metadata/labels/{}", name.replace('/', "~1")))
    }

    fn annotation(&self, name: &str) -> &str {
        self.text(&format!("/metadata/annotations/{}", name.replace('/', "~1")))
    }

    fn condition(&self, condition: &str) -> Option<&Value> {
        self.items("/status/conditions").iter().find(|entry| entry["type"] == condition)
    }

    fn is_true(&self, condition: &str) -> bool {
        self.condition(condition).is_some_and(|entry| entry["status"] == "True")
    }

    /// One entry of a Secret, decoded.
    fn secret_data(&self, key: &str) -> Vec<u8> {
        BASE64_STANDARD.decode(self.text(&format!("/data/{key}"))).expect("the API server stores base64")
    }

    /// A reference that makes this object the owner of another.
    fn owner_reference(&self) -> Value {
        json!({"apiVersion": self.text("/apiVersion"), "kind": self.text("/kind"), "name": self.name(), "uid": self.uid()})
    }
}

impl Object for Value {
    fn text(&self, path: &str) -> &str {
        self.pointer(path).and_then(Value::as_str).unwrap_or_default()
    }

    fn number(&self, path: &str) -> i64 {
        self.pointer(path).and_then(Value::as_i64).unwrap_or_default()
    }

    fn items(&self, path: &str) -> &[Value] {
        self.pointer(path).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn merge(&mut self, patch: &Value) {
        json_patch::merge(self, patch);
    }

    fn key(&self) -> Key {
        let kind = Kind::of(self).unwrap_or_else(|| panic!("{} is not in the table of kinds", self["kind"]));
        kind.key(self.namespace(), self.name())
    }

    fn add_to_metadata(&mut self, list: &str, item: Value) {
        let mut items = self.items(&format!("/metadata/{list}")).to_vec();
        if !items.contains(&item) {
            items.push(item);
            self["metadata"][list] = items.into();
        }
    }

    fn remove_finalizer(&mut self, finalizer: &str) {
        if let Some(Value::Array(finalizers)) = self.pointer_mut("/metadata/finalizers") {
            finalizers.retain(|entry| entry != finalizer);
        }
    }

    fn set_condition(&mut self, condition: &str, status: &str, reason: &str, message: &str) -> &mut Value {
        let unchanged = self.condition(condition).filter(|entry| entry["status"] == status);
        let entry = json!({
            "type": condition,
            "status": status,
            "reason": reason,
            "message": message,
            "observedGeneration": self.generation(),
            "lastTransitionTime": unchanged.map_or_else(now, |entry| entry.text("/lastTransitionTime").into()),
        });
        let list = &mut self["status"]["conditions"];
        if !list.is_array() {
            *list = json!([]);
        }
        let list = list.as_array_mut().expect("it was just made a list");
        let index = list.iter().position(|entry| entry["type"] == condition).unwrap_or_else(|| {
            list.push(Value::Null);
            list.len() - 1
        });
        list[index] = entry;
        &mut list[index]
    }

    fn remove_condition(&mut self, condition: &str) {
        if let Some(Value::Array(conditions)) = self.pointer_mut("/status/conditions") {
            conditions.retain(|entry| entry["type"] != condition);
        }
    }
}
