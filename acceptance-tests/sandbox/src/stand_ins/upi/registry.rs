//! The image registry's operator, on a platform with no object storage.

use anyhow::Result;
use serde_json::{Value, json};

use crate::kinds::*;
use crate::{Cluster, Context, Controller, Object, StandIn, Step};

pub const STAND_IN: StandIn = StandIn { name: "image registry", kinds: &[IMAGE_REGISTRY_CONFIG], start };

pub const OWN_NAMESPACE: &str = "openshift-image-registry";
pub const DEFAULT_CLAIM: &str = "image-registry-storage";
/// The step at which the registry's pods become ready.
pub const ROLLOUT: &str = "rollout";

/// The Config as an installation leaves it.
pub fn initial_config() -> Value {
    let spec = json!({"managementState": "Removed", "replicas": 1, "rolloutStrategy": "RollingUpdate", "storage": {}});
    IMAGE_REGISTRY_CONFIG.key("", "cluster").object(json!({"spec": spec}))
}

fn start(cluster: &Cluster) -> Result<()> {
    cluster.create_if_absent(&NAMESPACE.key("", OWN_NAMESPACE).object(json!({})))?;
    cluster.create_if_absent(&initial_config())?;
    cluster.run(Controller::new(IMAGE_REGISTRY_CONFIG, reconcile))
}

fn reconcile(context: &Context, mut config: Value) -> Result<()> {
    let backends = config["spec"]["storage"].as_object().into_iter().flatten().filter(|(_, it)| it.is_object()).count();
    let (ready, progressing, fault) = if config["spec"]["managementState"] == "Removed" {
        if config["spec"]["storage"]["managementState"] == "Managed" {
            context.delete(&PERSISTENT_VOLUME_CLAIM.key(OWN_NAMESPACE, DEFAULT_CLAIM))?;
        }
        (0, false, None)
    } else if backends != 1 {
        (0, true, Some(format!("exactly one storage type should be configured at the same time, got {backends}")))
    } else {
        provide_claim(context, &mut config)?;
        match context.step(ROLLOUT) {
            Step::Go => (config.number("/spec/replicas"), false, None),
            Step::Wait => (0, true, None),
            Step::Fail(failure) => (0, true, Some(failure.message)),
        }
    };
    let mut set = |name, holds: bool, message: &str| {
        let condition = config.set_condition(name, if holds { "True" } else { "False" }, "Sandbox", message);
        condition.merge(&json!({"observedGeneration": null}));
    };
    // A registry that is removed counts as available.
    set("Available", !progressing, "");
    set("Progressing", progressing, "");
    set("Degraded", fault.is_some(), fault.as_deref().unwrap_or_default());
    let generation = config.generation();
    config["status"].merge(&json!({"observedGeneration": generation, "readyReplicas": ready, "storageManaged": false}));
    config["status"]["storage"] = config["spec"]["storage"].clone();
    context.save_status(&mut config)
}

/// For a `pvc` with no claim, the operator makes one, and writes its name into the spec.
fn provide_claim(context: &Context, config: &mut Value) -> Result<()> {
    if !config["spec"]["storage"]["pvc"].is_object() || !config.text("/spec/storage/pvc/claim").is_empty() {
        return Ok(());
    }
    let spec = json!({"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "100Gi"}}});
    context
        .create_if_absent(&PERSISTENT_VOLUME_CLAIM.key(OWN_NAMESPACE, DEFAULT_CLAIM).object(json!({"spec": spec})))?;
    config["spec"]["storage"].merge(&json!({"managementState": "Managed", "pvc": {"claim": DEFAULT_CLAIM}}));
    context.save(config)
}
