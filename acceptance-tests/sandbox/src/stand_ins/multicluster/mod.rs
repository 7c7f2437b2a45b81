//! The multicluster engine, ACM's hub, and the registration of managed clusters.

pub mod engine;
pub mod hub;
pub mod registration;

use serde_json::{Value, json};

use crate::kinds::MANAGED_CLUSTER;
use crate::{Cluster, Object, Review, Verdict};

const COMPONENTS: &str = "/spec/overrides/components";

/// Both operators write their whole list of components into the spec.
fn complete_components(object: &mut Value, defaults: &[(&str, bool)]) {
    let mut components = object.items(COMPONENTS).to_vec();
    for (name, enabled) in defaults {
        if !components.iter().any(|component| component["name"] == *name) {
            components.push(json!({"name": name, "enabled": enabled}));
        }
    }
    object["spec"]["overrides"]["components"] = components.into();
    if object["spec"]["availabilityConfig"].is_null() {
        object["spec"]["availabilityConfig"] = json!("High");
    }
}

fn is_enabled(object: &Value, name: &str) -> bool {
    object.items(COMPONENTS).iter().any(|component| component["name"] == name && component["enabled"] == true)
}

/// Neither webhook looks for HostedClusters.
fn may_delete(cluster: &Cluster, review: &Review) -> Verdict {
    let managed = cluster.list(MANAGED_CLUSTER, "").unwrap_or_default();
    if managed.iter().all(|it| it.label(registration::LOCAL) == "true") {
        return Ok(());
    }
    Err(format!(
        "cannot delete {} resource. Existing ManagedCluster resources must first be deleted",
        review.object.text("/kind")
    ))
}
