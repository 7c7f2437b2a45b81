//! The hosted clusters that are reached through MetalLB.

use engine::Dependents;
use engine::kubernetes::{Object, SERVICE, Snapshot};

use super::leases::Lease;
use super::{IP_ADDRESS_POOL, METALLB, ranges_of};
use crate::hosted::{HOSTED_CLUSTER, control_plane_namespace, needs};

/// The hosted clusters that have an address from a pool for which `is_affected` is true, or that are waiting for such
/// an address.
pub fn served_by<'a>(
    namespace: &str,
    is_affected: impl Fn(&Object, &Snapshot) -> bool + Send + Sync + 'a,
) -> Dependents<'a> {
    let need = move |cluster: &Object, live: &Snapshot| {
        let namespace = control_plane_namespace(&cluster.key);
        let leases: Vec<_> = Lease::all(live).filter(|lease| lease.namespace() == namespace).collect();
        let is_waiting = leases.is_empty() && needs::has_load_balancer(cluster) && live.all(METALLB).next().is_some();
        let serves = |pool: &Object| {
            (is_waiting && is_open_to(pool, &namespace))
                || ranges_of(pool).any(|range| leases.iter().any(|lease| range.contains(lease.address)))
        };
        live.all(IP_ADDRESS_POOL)
            .any(|pool| is_affected(pool, live) && serves(pool))
            .then_some("the address of its API")
    };
    let own = [METALLB, IP_ADDRESS_POOL].map(|kind| kind.all().within(namespace));
    Dependents::new(HOSTED_CLUSTER, need).reading(own).reading([SERVICE.all()]).surviving_recreation()
}

/// Whether the pool serves Services of `namespace` that do not ask for the pool by name. Label selectors are assumed to
/// match, which is the safe side.
fn is_open_to(pool: &Object, namespace: &str) -> bool {
    let named = pool.items("spec.serviceAllocation.namespaces");
    pool.at("spec.autoAssign") != false && (named.is_empty() || named.iter().any(|name| name == namespace))
}
