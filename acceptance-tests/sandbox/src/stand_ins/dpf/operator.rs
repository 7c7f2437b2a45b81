//! The DPF operator: static DPUClusters, and the objects that a DPUDeployment unfolds into.

use anyhow::Result;
use serde_json::{Value, json};

use super::{NAMESPACE_OF_OPERATOR, step};
use crate::kinds::*;
use crate::stand_ins::olm::neighbours;
use crate::{Cluster, Context, Controller, Object, Step};

const FINALIZER: &str = "provisioning.dpu.nvidia.com/cluster-manager-clean-up";

const RECONCILED: [(Kind, &str); 4] = [
    (DPU_SERVICE, "ApplicationsReconciled"),
    (DPU_SERVICE_IPAM, "DPUIPAMObjectReconciled"),
    (DPU_SERVICE_INTERFACE, "ServiceInterfaceSetReconciled"),
    (DPU_SERVICE_CHAIN, "ServiceChainSetReconciled"),
];

/// The content of a DPUDeployment with the services `hbn` and `ovn`.
pub fn deployment() -> Value {
    let service = |name| json!({"serviceTemplate": name, "serviceConfiguration": name});
    json!({"spec": {
        "dpus": {"bfb": "bf-bundle", "flavor": "hbn-ovn", "dpuSetStrategy": {"type": "OnDelete"}, "nodeEffect": {"drain": true}},
        "services": {"hbn": service("hbn"), "ovn": service("ovn")},
    }})
}

pub fn start(cluster: &Cluster) -> Result<()> {
    cluster.create_if_absent(&NAMESPACE.key("", NAMESPACE_OF_OPERATOR).object(json!({})))?;
    cluster.run(Controller::new(DPU_CLUSTER, connect).watching(SECRET, neighbours(DPU_CLUSTER)))?;
    cluster.run(Controller::new(DPU_DEPLOYMENT, unfold).watching(DPU_CLUSTER, neighbours(DPU_DEPLOYMENT)))?;
    RECONCILED.into_iter().try_for_each(|(kind, condition)| {
        cluster.run(Controller::new(kind, move |context, mut object| {
            match context.step(step::RECONCILE) {
                Step::Go => object.set_condition(condition, "True", "Success", ""),
                Step::Wait => object.set_condition(condition, "Unknown", "Pending", ""),
                Step::Fail(failure) => object.set_condition(condition, "False", &failure.reason, &failure.message),
            };
            context.save_status(&mut object)
        }))
    })
}

fn connect(context: &Context, mut cluster: Value) -> Result<()> {
    if cluster.is_terminating() {
        cluster.remove_finalizer(FINALIZER);
        return context.save(&mut cluster);
    }
    cluster.add_to_metadata("finalizers", json!(FINALIZER));
    context.save(&mut cluster)?;
    let name = cluster.text("/spec/kubeconfig");
    let secret = context.cached(&SECRET.key(cluster.namespace(), name));
    let (phase, created, ready) = match secret {
        _ if name.is_empty() => ("Creating", ("False", "EmptyKubeconfig"), "False"),
        Some(secret) if !secret.text("/data/super-admin.conf").is_empty() => ("Ready", ("True", "Created"), "True"),
        _ => ("NotReady", ("True", "Created"), "False"),
    };
    cluster["status"].merge(&json!({"phase": phase, "nodesCount": 0}));
    cluster.set_condition("Created", created.0, created.1, "");
    cluster.set_condition("Ready", ready, "HealthCheck", "");
    context.save_status(&mut cluster)
}

/// The services appear only once there is a cluster to run them in.
fn unfold(context: &Context, deployment: Value) -> Result<()> {
    let namespace = deployment.namespace();
    if !context.cached_list(DPU_CLUSTER, namespace).iter().any(|cluster| cluster.is_true("Ready")) {
        return Ok(());
    }
    let metadata = json!({
        "labels": {"svc.dpu.nvidia.com/owned-by-dpudeployment": format!("{namespace}_{}", deployment.name())},
        "ownerReferences": [deployment.owner_reference()],
    });
    let chart = json!({"source": {"repoURL": "https://charts.example.test", "version": "1.0.0"}});
    let names = deployment["spec"]["services"].as_object().into_iter().flat_map(|services| services.keys());
    for key in names.map(|name| DPU_SERVICE.key(namespace, name)).filter(|key| context.cached(key).is_none()) {
        context.create_if_absent(&key.object(json!({"metadata": metadata, "spec": {"helmChart": chart}})))?;
    }
    Ok(())
}
