//! The HyperConverged operator. It installs KubeVirt's kinds, and runs no VMs.

use anyhow::Result;
use serde_json::{Value, json};

use super::olm;
use crate::kinds::{DATA_VOLUME, HYPER_CONVERGED, VIRTUAL_MACHINE};
use crate::{Cluster, Context, Failure, Kind, Object, Review, StandIn, Step, Verdict, Webhook};

pub const STAND_IN: StandIn = StandIn { name: "Virtualization", kinds: &[HYPER_CONVERGED], start };
pub const PACKAGE: &str = "kubevirt-hyperconverged";

/// The step at which the components come up. Failed, `Degraded` is true.
pub const DEPLOY: &str = "deploy";

const FINALIZER: &str = "kubevirt.io/hyperconverged";
const WORKLOADS: [Kind; 2] = [VIRTUAL_MACHINE, DATA_VOLUME];

fn start(cluster: &Cluster) -> Result<()> {
    cluster
        .register(Webhook::new("validate-hco.kubevirt.io", &[HYPER_CONVERGED], may_delete).operations(&["DELETE"]))?;
    cluster.run(olm::controller(PACKAGE, HYPER_CONVERGED, reconcile))
}

fn workloads(cluster: &Cluster) -> Vec<Value> {
    WORKLOADS.iter().flat_map(|kind| cluster.list(*kind, "").unwrap_or_default()).collect()
}

fn may_delete(cluster: &Cluster, Review { object, .. }: &Review) -> Verdict {
    if object.text("/spec/deployment/uninstallStrategy") == "RemoveWorkloads" || workloads(cluster).is_empty() {
        return Ok(());
    }
    Err("Rejecting the uninstall request, since there are still workloads present".into())
}

fn reconcile(context: &Context, mut hyperconverged: Value) -> Result<()> {
    if hyperconverged.is_terminating() {
        workloads(context).iter().try_for_each(|workload| context.delete(&workload.key()))?;
        hyperconverged.remove_finalizer(FINALIZER);
        return context.save(&mut hyperconverged);
    }
    hyperconverged.add_to_metadata("finalizers", json!(FINALIZER));
    context.save(&mut hyperconverged)?;
    let is_astray = olm::namespace_of(context, PACKAGE).is_some_and(|home| home != hyperconverged.namespace());
    let (holding, Failure { reason, message }): (&[&str], _) = match context.step(DEPLOY) {
        _ if is_astray => (&[], Failure::new("InvalidRequest", "Request does not match expected name and namespace")),
        Step::Wait => (
            &["ReconcileComplete", "Progressing", "Degraded"],
            Failure::new("Init", "Initializing HyperConverged cluster"),
        ),
        Step::Fail(failure) => (&["ReconcileComplete", "Degraded"], failure),
        Step::Go => {
            context.install_crds(&WORKLOADS)?;
            (
                &["ReconcileComplete", "Available"],
                Failure::new("ReconcileCompleted", "Reconcile completed successfully"),
            )
        }
    };
    for condition in ["ReconcileComplete", "Available", "Progressing", "Degraded"] {
        let status = if holding.contains(&condition) { "True" } else { "False" };
        hyperconverged.set_condition(condition, status, &reason, &message);
    }
    hyperconverged["status"]["observedGeneration"] = json!(hyperconverged.generation());
    context.save_status(&mut hyperconverged)
}
