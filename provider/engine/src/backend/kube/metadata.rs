//! The labels and annotations of a main object, which people and programs share.

use schema::{Schema, Value};

use super::marks;
use crate::kubernetes::Object;
use crate::redact::holds_a_password;
use crate::values::{Annotations, Labels};

/// Keys that deployment tools and OLM put on objects of any kind. A final `*` stands for any ending.
const SET_BY_TOOLS: &[&str] = &[
    "kubectl.kubernetes.io/*",
    "app.kubernetes.io/managed-by",
    "meta.helm.sh/*",
    "argocd.argoproj.io/tracking-id",
    "kustomize.toolkit.fluxcd.io/name*",
    "helm.toolkit.fluxcd.io/name*",
    "kapp.k14s.io/*",
    "objectset.rio.cattle.io/*",
    "velero.io/backup-name",
    "velero.io/restore-name",
    "olm.*",
    "operators.coreos.com/*",
];

/// The labels and annotations of a main object. Keys that others add are left alone.
#[derive(Clone, Debug, Default, PartialEq, Schema)]
pub struct Metadata {
    /// Labels of the object.
    #[schema(by_key, at = "metadata.labels")]
    pub labels: Labels,
    /// Annotations of the object.
    #[schema(by_key, at = "metadata.annotations", check = marks::not_reserved)]
    pub annotations: Annotations,
}

impl Metadata {
    /// Gives `inputs` the labels and annotations that people have set on `main`. `operator_keys` are those of
    /// [`super::MainObject::operator_keys`].
    pub(super) fn import(inputs: &mut Value, main: &Object, operator_keys: &[&str]) {
        let is_set_by_a_program = |key: &str| {
            let matches = |pattern: &&str| pattern.strip_suffix('*').map_or(key == *pattern, |it| key.starts_with(it));
            key.starts_with(marks::PREFIX) || SET_BY_TOOLS.iter().chain(operator_keys).any(matches)
        };
        for (attribute, entries) in [
            (Self::LABELS.name(), main.at("metadata.labels")),
            (Self::ANNOTATIONS.name(), main.at("metadata.annotations")),
        ] {
            let entries = entries.as_object().into_iter().flatten();
            let kept = entries.filter(|(key, value)| !is_set_by_a_program(key) && !holds_a_password(value));
            let kept: Value = kept.map(|(key, value)| (key.clone(), value.into())).collect();
            inputs.set(attribute, if kept.is_unset() { Value::Null } else { kept });
        }
    }
}
