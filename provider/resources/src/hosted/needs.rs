//! What a hosted cluster needs of its management cluster, for the guards of the resources that supply it.

use engine::Dependents;
use engine::kubernetes::{Object, STORAGE_CLASS, Snapshot};
use engine::values::{DomainName, find};
use schema::Text;

use super::{HOSTED_CLUSTER, NODE_POOL};
use crate::storage::default_marks;

/// The hosted clusters for which `depends` is true. `purpose` says what they need the resource for.
pub fn clusters<'a>(purpose: &'static str, depends: impl Fn(&Object) -> bool + Send + Sync + 'a) -> Dependents<'a> {
    Dependents::new(HOSTED_CLUSTER, move |cluster, _| depends(cluster).then_some(purpose))
}

/// The hosted clusters that take volumes from a StorageClass for which `is_affected` is true.
pub fn clusters_with_volumes<'a>(is_affected: impl Fn(&Object) -> bool + Send + Sync + 'a) -> Dependents<'a> {
    let need = move |cluster: &Object, live: &Snapshot| {
        let serves = |wanted: Option<&str>| {
            let mut affected = live.all(STORAGE_CLASS).filter(|class| is_affected(class));
            affected.any(|class| wanted.map_or(default_marks(class).next().is_some(), |name| name == class.key.name))
        };
        if cluster.at("spec.etcd.managementType") == "Managed"
            && serves(cluster.text("spec.etcd.managed.storage.persistentVolume.storageClassName"))
        {
            return Some("its etcd volumes");
        }
        if !has_local_machines(cluster) {
            return None;
        }
        let is_its_pool = |pool: &&Object| {
            pool.key.namespace == cluster.key.namespace && pool.text("spec.clusterName") == Some(&cluster.key.name)
        };
        let mut pools = live.all(NODE_POOL).filter(is_its_pool);
        if pools.any(|pool| serves(pool.text("spec.platform.kubevirt.rootVolume.persistent.storageClass"))) {
            return Some("the disks of its nodes");
        }
        let maps_default = matches!(cluster.text("spec.platform.kubevirt.storageDriver.type"), None | Some("Default"));
        let mappings = cluster.items("spec.platform.kubevirt.storageDriver.manual.storageClassMapping").iter();
        let mut mapped =
            mappings.map(|it| find(it, "infraStorageClassName").as_str()).chain(maps_default.then_some(None));
        mapped.any(serves).then_some("the volumes of its workloads")
    };
    Dependents::new(HOSTED_CLUSTER, need).reading([STORAGE_CLASS.all(), NODE_POOL.all()])
}

/// Whether the cluster's nodes are virtual machines on the management cluster itself.
pub fn has_local_machines(cluster: &Object) -> bool {
    cluster.at("spec.platform.type") == "KubeVirt" && cluster.at("spec.platform.kubevirt.credentials").is_null()
}

/// Whether the management cluster's router passes the cluster's `*.apps` names on to it.
pub fn has_wildcard_route(cluster: &Object) -> bool {
    has_local_machines(cluster) && cluster.at("spec.platform.kubevirt.baseDomainPassthrough") == true
}

pub fn has_load_balancer(cluster: &Object) -> bool {
    let mut services = cluster.items("spec.services").iter();
    services.any(|service| find(service, "servicePublishingStrategy.type") == "LoadBalancer")
}

/// Whether one of the cluster's endpoints has a host name in `zone`.
pub fn is_published_in(cluster: &Object, zone: &DomainName) -> bool {
    published_hosts(cluster).any(|host| DomainName::parse(host).is_ok_and(|host| host.is_within(zone)))
}

/// The host names that the cluster's Routes and load balancers are given.
pub fn published_hosts(cluster: &Object) -> impl Iterator<Item = &str> {
    let strategies = cluster.items("spec.services").iter().map(|service| find(service, "servicePublishingStrategy"));
    let hosts = strategies.flat_map(|it| ["route.hostname", "loadBalancer.hostname"].map(|path| find(it, path)));
    hosts.filter_map(|host| host.as_str())
}

pub fn has_private_link(cluster: &Object) -> bool {
    !cluster.at("spec.platform.azure.private.privateLink").is_null()
}
