//! The wait for what runs on the DPUs: a DPUDeployment's services, and the networking beside them.

use engine::Readiness;
use engine::kubernetes::{Key, Kind, Object, Query, Snapshot};

use crate::dpf::service_kind;

const DPU_SERVICE: Kind = service_kind("DPUService", "dpuservices");
const DPU_SERVICE_CHAIN: Kind = service_kind("DPUServiceChain", "dpuservicechains");

/// The kinds to wait for, each with the condition that says that an object is reconciled.
const RECONCILED: [(Kind, &str); 4] = [
    (DPU_SERVICE, "ApplicationsReconciled"),
    (service_kind("DPUServiceIPAM", "dpuserviceipams"), "DPUIPAMObjectReconciled"),
    (service_kind("DPUServiceInterface", "dpuserviceinterfaces"), "ServiceInterfaceSetReconciled"),
    (DPU_SERVICE_CHAIN, "ServiceChainSetReconciled"),
];

pub fn queries(deployment: &Key) -> impl Iterator<Item = Query> + use<> {
    let namespace = deployment.namespace.as_deref().unwrap_or_default();
    let owner = format!("{namespace}_{}", deployment.name);
    let lists = RECONCILED.map(|(kind, _)| match kind.all().within(namespace) {
        query if kind == DPU_SERVICE => query.labelled("svc.dpu.nvidia.com/owned-by-dpudeployment", &owner),
        query => query,
    });
    lists.into_iter().chain([deployment.clone().into()])
}

/// Whether the deployment's services are up. The objects appear one by one, so their number is checked too: that all
/// existing objects are reconciled is not enough.
pub fn readiness(key: &Key, live: &Snapshot) -> Readiness {
    let Some(deployment) = live.get(key) else { return Readiness::Failed(format!("{key} does not exist.")) };
    let services = deployment.at("spec.services").as_object().map_or(0, |services| services.len());
    let chains = usize::from(!deployment.at("spec.serviceChains").is_null());
    let complete =
        [(DPU_SERVICE, services), (DPU_SERVICE_CHAIN, chains)].map(|(kind, wanted)| match live.all(kind).count() {
            found if found < wanted => Readiness::Pending(format!("{key} has {found} of its {wanted} {}s.", kind.name)),
            _ => Readiness::Ready,
        });
    let each =
        RECONCILED.iter().flat_map(|(kind, condition)| live.all(*kind).map(|object| reconciled(object, condition)));
    complete.into_iter().chain(each).collect()
}

fn reconciled(object: &Object, name: &str) -> Readiness {
    match object.current(name) {
        Some(condition) if condition.is_true() => Readiness::Ready,
        Some(condition) => Readiness::Pending(format!("{}: {condition}", object.key)),
        None => Readiness::Pending(format!("{} does not report {name} yet.", object.key)),
    }
}
