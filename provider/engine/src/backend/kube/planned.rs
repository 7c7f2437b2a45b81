//! The main objects that a plan is going to write, for the checks of the resources that are planned after them.
//!
//! A resource is planned after those that it depends on. So a cluster's check can see that the same apply will make
//! its storage class, and need not warn that the class is missing.

use std::sync::PoisonError;

use serde_json::json;

use super::KubeResource;
use crate::Context;
use crate::kubernetes::{Kind, Object};
use crate::values::put;

impl Context {
    /// The objects of `kind` that this plan has so far found to be new or changed, as their resources render them.
    /// There are none in an apply, whose checks go by what exists.
    pub fn planned_objects(&self, kind: Kind) -> Vec<Object> {
        let planned = self.session().planned_writes.lock().unwrap_or_else(PoisonError::into_inner);
        planned.all(kind).filter(|_| self.is_planning()).cloned().collect()
    }

    pub(super) fn note_planned<R: KubeResource>(&self, resource: &R) {
        if self.is_planning() {
            let (key, mut json) = (resource.key(), resource.render());
            put(&mut json, "metadata", json!({ "name": key.name, "namespace": key.namespace }));
            let mut planned = self.session().planned_writes.lock().unwrap_or_else(PoisonError::into_inner);
            planned.insert(Object::new(key.kind, json));
        }
    }
}
