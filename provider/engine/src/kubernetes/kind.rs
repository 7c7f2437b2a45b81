//! Kinds of objects, and how to address one object or many.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::form_urlencoded;

const PATH_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

pub const NAMESPACE: Kind = Kind::new("v1", "Namespace", "namespaces").cluster_wide();
pub const SECRET: Kind = Kind::new("v1", "Secret", "secrets");
pub const CONFIG_MAP: Kind = Kind::new("v1", "ConfigMap", "configmaps");
pub const SERVICE: Kind = Kind::new("v1", "Service", "services");
pub const NODE: Kind = Kind::new("v1", "Node", "nodes").cluster_wide();
pub const STORAGE_CLASS: Kind = Kind::new("storage.k8s.io/v1", "StorageClass", "storageclasses").cluster_wide();
pub const INGRESS_CONTROLLER: Kind = Kind::new("operator.openshift.io/v1", "IngressController", "ingresscontrollers");
pub const INFRASTRUCTURE: Kind =
    Kind::new("config.openshift.io/v1", "Infrastructure", "infrastructures").cluster_wide();
pub const NETWORK: Kind = Kind::new("config.openshift.io/v1", "Network", "networks").cluster_wide();

/// A kind of object. Kinds are written in the code and not discovered, so that a plan needs neither a cluster nor a
/// CRD.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    pub namespaced: bool,
    /// What installs its CRD, for the error when that is missing.
    pub supplier: Option<&'static str>,
    /// The `apiVersion` to use on a cluster that does not serve `api_version`. A wait then polls, since a watch cannot
    /// fall back to another version.
    pub older_version: Option<&'static str>,
    /// Fields that a write leaves out if the cluster's CRD lacks them. List only fields that such an older operator
    /// does not need.
    pub dispensable_fields: &'static [&'static str],
}

impl Kind {
    pub const fn new(api_version: &'static str, name: &'static str, plural: &'static str) -> Self {
        Self {
            api_version,
            name,
            plural,
            namespaced: true,
            supplier: None,
            older_version: None,
            dispensable_fields: &[],
        }
    }

    pub const fn cluster_wide(self) -> Self {
        Self { namespaced: false, ..self }
    }

    pub const fn supplied_by(self, supplier: &'static str) -> Self {
        Self { supplier: Some(supplier), ..self }
    }

    pub const fn or_older(self, api_version: &'static str) -> Self {
        Self { older_version: Some(api_version), ..self }
    }

    pub const fn dispensing_with(self, dispensable_fields: &'static [&'static str]) -> Self {
        Self { dispensable_fields, ..self }
    }

    /// The API group; `None` for the core kinds.
    pub fn group(&self) -> Option<&'static str> {
        self.api_version.split_once('/').map(|(group, _)| group)
    }

    /// The object of that name. The namespace means nothing for a cluster-wide kind.
    pub fn key(self, namespace: &str, name: &str) -> Key {
        Key { kind: self, namespace: self.namespaced.then(|| namespace.to_owned()), name: name.to_owned() }
    }

    /// The cluster-wide object of that name.
    pub fn named(self, name: &str) -> Key {
        self.key("", name)
    }

    /// Every object of the kind, in all namespaces.
    pub fn all(self) -> Query {
        Query { kind: self, namespace: None, name: None, labels: Vec::new(), fields: Vec::new() }
    }

    pub(super) fn group_path(&self) -> String {
        format!("/{}/{}", if self.group().is_some() { "apis" } else { "api" }, self.api_version)
    }

    pub(super) fn collection_path(&self, namespace: Option<&str>) -> String {
        let scope = namespace.map(|namespace| format!("/namespaces/{}", utf8_percent_encode(namespace, PATH_SEGMENT)));
        format!("{}{}/{}", self.group_path(), scope.unwrap_or_default(), self.plural)
    }
}

/// One object. It displays as `Secret clusters/hc1-pull-secret`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub kind: Kind,
    pub namespace: Option<String>,
    pub name: String,
}

impl Key {
    /// `namespace/name`, or the name alone.
    pub fn id(&self) -> String {
        self.namespace.as_ref().map_or_else(|| self.name.clone(), |namespace| format!("{namespace}/{}", self.name))
    }

    /// Another object in the same namespace.
    pub fn beside(&self, kind: Kind, name: &str) -> Key {
        kind.key(self.namespace.as_deref().unwrap_or_default(), name)
    }

    pub(super) fn path(&self) -> String {
        let collection = self.kind.collection_path(self.namespace.as_deref());
        format!("{collection}/{}", utf8_percent_encode(&self.name, PATH_SEGMENT))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.name, self.id())
    }
}

/// Some objects of one kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Query {
    pub kind: Kind,
    pub namespace: Option<String>,
    name: Option<String>,
    labels: Vec<String>,
    fields: Vec<String>,
}

impl Query {
    pub fn within(self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), ..self }
    }

    pub fn labelled(mut self, key: &str, value: &str) -> Self {
        self.labels.push(requirement(key, value));
        self
    }

    pub fn with_field(mut self, path: &str, value: &str) -> Self {
        self.fields.push(requirement(path, value));
        self
    }

    /// The one object that it asks for, if it was made from a key.
    pub fn key(&self) -> Option<Key> {
        Some(Key { kind: self.kind, namespace: self.namespace.clone(), name: self.name.clone()? })
    }

    /// Whether it matches every object of its kind in the namespace of `key`.
    pub(super) fn takes_all_beside(&self, key: &Key) -> bool {
        self.labels.is_empty()
            && self.fields.is_empty()
            && (self.namespace.is_none() || self.namespace == key.namespace)
    }

    pub(super) fn path(&self, parameters: &[(&str, &str)]) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        for (name, requirements) in [("labelSelector", &self.labels), ("fieldSelector", &self.fields)] {
            query.extend_pairs((!requirements.is_empty()).then(|| (name, requirements.join(","))));
        }
        format!("{}?{}", self.kind.collection_path(self.namespace.as_deref()), query.extend_pairs(parameters).finish())
    }
}

/// One `key=value` of a selector. The value is escaped, so that a comma in it cannot add another requirement.
fn requirement(key: &str, value: &str) -> String {
    format!("{key}={}", value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\="))
}

impl From<Key> for Query {
    fn from(Key { kind, namespace, name }: Key) -> Self {
        Self { namespace, name: Some(name.clone()), ..kind.all().with_field("metadata.name", &name) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text_in_a_path_and_in_a_selector() {
        let key = SECRET.key("a/b", "c?watch=1,d");
        assert_eq!(key.path(), "/api/v1/namespaces/a%2Fb/secrets/c%3Fwatch%3D1%2Cd");
        assert!(Query::from(key).path(&[]).ends_with("?fieldSelector=metadata.name%3Dc%3Fwatch%5C%3D1%5C%2Cd"));
    }
}
