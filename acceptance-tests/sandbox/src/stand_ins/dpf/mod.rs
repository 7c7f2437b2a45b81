//! NVIDIA's DPF operator, and the provisioner operator that gives its DPUs a hosted cluster.

mod hosted;
mod operator;
mod provisioner;
mod validation;

use anyhow::Result;
use serde_json::json;

pub use operator::deployment;

use crate::kinds::*;
use crate::stand_ins::olm::neighbours;
use crate::{Cluster, Controller, Key, Object, StandIn};

pub const OPERATOR: StandIn = StandIn {
    name: "DPF",
    kinds: &[DPU_CLUSTER, DPU_DEPLOYMENT, DPU_SERVICE, DPU_SERVICE_CHAIN, DPU_SERVICE_INTERFACE, DPU_SERVICE_IPAM],
    start: operator::start,
};

/// What the provisioner's Helm chart installs. HyperShift and [`OPERATOR`] must be there already.
pub const CHART: StandIn =
    StandIn { name: "DPF provisioner", kinds: &[DPF_PROVISIONER, DPF_PROVISIONER_CONFIG], start };

/// The steps that a test can script.
pub mod step {
    /// Provisioner: the operator looks at it. Held, nothing is written, so the status goes stale.
    pub const ACCEPT: &str = "accept";
    /// Provisioner: the BlueField image is looked up. Failed, `BlueFieldOCPLayerImageFound` is false.
    pub const IMAGE: &str = "image";
    /// Provisioner: the finalizer goes.
    pub const TEARDOWN: &str = "teardown";
    /// DPUService, or its chain, interface or IPAM: it is reconciled.
    pub const RECONCILE: &str = "reconcile";
}

pub const NAMESPACE_OF_OPERATOR: &str = "dpf-operator-system";
pub const FINALIZER: &str = "dpfhcpprovisioner.provisioning.dpu.hcp.io/finalizer";

fn start(cluster: &Cluster) -> Result<()> {
    let controller = Controller::new(DPF_PROVISIONER, provisioner::reconcile);
    let controller = [SECRET, HOSTED_CLUSTER, NODE_POOL]
        .into_iter()
        .fold(controller, |it, kind| it.watching(kind, neighbours(DPF_PROVISIONER)));
    let controller = controller.watching(CONFIG_MAP, |cluster, event| {
        if event.object.label(hosted::IGNITION_LABEL) == "true" { provisioners(cluster) } else { Vec::new() }
    });
    let everywhere = [DPF_PROVISIONER_CONFIG, DPU_CLUSTER, DPU_DEPLOYMENT].into_iter();
    cluster.run(everywhere.fold(controller, |it, kind| it.watching(kind, |cluster, _| provisioners(cluster))))?;
    // The chart makes this last, in a hook.
    cluster.create_if_absent(&DPF_PROVISIONER_CONFIG.key("", "default").object(json!({
        "metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}},
        "spec": {"blueFieldOCPLayerRepo": "registry.example.test/bluefield-ocp-layer", "manageDPUServiceTemplates": true},
    })))
}

fn provisioners(cluster: &Cluster) -> Vec<Key> {
    cluster.cached_list(DPF_PROVISIONER, "").iter().map(|it| it.key()).collect()
}

/// The object that a reference in a provisioner's spec names.
fn referenced(provisioner: &serde_json::Value, field: &str, kind: Kind) -> Key {
    let reference = &provisioner["spec"][field];
    kind.key(reference.text("/namespace"), reference.text("/name"))
}
