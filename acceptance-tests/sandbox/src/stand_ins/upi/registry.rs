//! The image registry's operator, on a platform with no object storage.

use anyhow::Result;
use serde_json::{Value, json};

use crate::kinds::*;
use crate::{Cluster, Context, Controller, Event, Failure, Object, StandIn, Step};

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
    let config = |_: &Cluster, _: &Event| vec![IMAGE_REGISTRY_CONFIG.key("", "cluster")];
    cluster.run(Controller::new(IMAGE_REGISTRY_CONFIG, reconcile).watching(PERSISTENT_VOLUME_CLAIM, config))
}

/// The operator's conditions, each as whether it holds, its reason and its message.
struct Report {
    ready_replicas: i64,
    available: (bool, &'static str),
    progressing: (bool, &'static str, String),
    degraded: Option<Failure>,
}

impl Report {
    fn at_rest(ready_replicas: i64, reason: &'static str) -> Self {
        Self { ready_replicas, available: (true, reason), progressing: (false, reason, String::new()), degraded: None }
    }

    fn rolling_out(degraded: Option<Failure>) -> Self {
        let progressing = (true, "DeploymentNotCompleted", "The deployment has not completed".into());
        Self { ready_replicas: 0, available: (false, "NoReplicasAvailable"), progressing, degraded }
    }

    /// An error that the operator retries makes it degraded only as `Unavailable`, as a slow rollout does.
    fn retrying(error: &str) -> Self {
        Self {
            ready_replicas: 0,
            available: (false, "DeploymentNotFound"),
            progressing: (
                true,
                "Error",
                format!("Unable to apply resources: unable to sync storage configuration: {error}"),
            ),
            degraded: Some(Failure::new("Unavailable", "The deployment does not exist")),
        }
    }
}

fn reconcile(context: &Context, mut config: Value) -> Result<()> {
    let backends = config["spec"]["storage"].as_object().into_iter().flatten().filter(|(_, it)| it.is_object()).count();
    let report = if config["spec"]["managementState"] == "Removed" {
        if config["spec"]["storage"]["managementState"] == "Managed" {
            context.delete(&PERSISTENT_VOLUME_CLAIM.key(OWN_NAMESPACE, DEFAULT_CLAIM))?;
        }
        // A registry that is removed counts as available.
        Report::at_rest(0, "Removed")
    } else if backends != 1 {
        Report::retrying(&format!("exactly one storage type should be configured at the same time, got {backends}"))
    } else {
        provide_claim(context, &mut config)?;
        match claim_error(context, &config)? {
            Some(error) => Report::retrying(&error),
            None => match context.step(ROLLOUT) {
                Step::Go => Report::at_rest(config.number("/spec/replicas"), "Ready"),
                Step::Wait => Report::rolling_out(None),
                Step::Fail(failure) => Report::rolling_out(Some(failure)),
            },
        }
    };
    let mut set = |name, holds: bool, reason: &str, message: &str| {
        let condition = config.set_condition(name, if holds { "True" } else { "False" }, reason, message);
        condition.merge(&json!({"observedGeneration": null}));
    };
    let Report { ready_replicas: ready, available, progressing, degraded } = report;
    set("Available", available.0, available.1, "");
    set("Progressing", progressing.0, progressing.1, &progressing.2);
    match degraded {
        Some(Failure { reason, message }) => set("Degraded", true, &reason, &message),
        None => set("Degraded", false, "AsExpected", ""),
    }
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

/// Why the operator cannot use the claim that the spec names.
fn claim_error(context: &Context, config: &Value) -> Result<Option<String>> {
    let name = config.text("/spec/storage/pvc/claim");
    if name.is_empty() {
        return Ok(None);
    }
    let Some(claim) = context.get(&PERSISTENT_VOLUME_CLAIM.key(OWN_NAMESPACE, name))? else {
        return Ok(Some(format!("persistentvolumeclaims {name:?} not found")));
    };
    let strategy = config.text("/spec/rolloutStrategy");
    Ok(if claim.items("/spec/accessModes").contains(&json!("ReadWriteMany")) {
        None
    } else if config.number("/spec/replicas") > 1 {
        Some("cannot use ReadWriteOnce access mode with more than one replica of the image registry".into())
    } else {
        (strategy != "Recreate")
            .then(|| format!("cannot use ReadWriteOnce access mode with {strategy} rollout strategy"))
    })
}
