//! The order of an upgrade: the control plane first, and then the pools.
//!
//! The operator refuses a pool whose minor version is above that of the last release that the cluster has completed,
//! and does nothing more for that pool. A release completes only on nodes. So a pool that moved too early in a cluster
//! without nodes could never get any.

use engine::KubeResource;
use engine::kubernetes::{Object, Snapshot};
use engine::values::{DnsLabel, ReleaseImage};
use schema::{Draft, Text};

use super::HostedCluster;
use super::settings::WaitFor;
use crate::hosted::history::{Baseline, Rollout};
use crate::hosted::pool::PoolBlock;
use crate::hosted::versions::is_later_minor;

/// The note that an update of the release leaves on the HostedCluster: its [`Baseline`], as text. If the update needs
/// no baseline, the note is empty, which erases an earlier one.
pub fn note(wanted: &HostedCluster, current: &HostedCluster, main: &Object) -> Option<String> {
    let (from, to) = (&current.release_image, &wanted.release_image);
    (from != to).then(|| Baseline::for_change(main, from, to).map(|it| it.to_string()).unwrap_or_default())
}

/// The first step of an upgrade: `wanted`, with its pools kept at their release. `None` if no pool has to wait.
pub fn control_plane_first(wanted: &HostedCluster, current: &HostedCluster, live: &Snapshot) -> Option<HostedCluster> {
    let main = live.get(&wanted.key())?;
    let baseline = note(wanted, current, main).map_or_else(|| Baseline::noted(main), |note| Baseline::parse(&note));
    let mut step = with_pools_held(wanted, live, baseline.as_ref(), |label, pool| {
        // The pool's other changes wait for the new release too, so that its nodes are rolled once. Only its size
        // changes now.
        let mut resized = current.node_pool.get(label).unwrap_or(pool).clone();
        (resized.spec.replicas, resized.spec.autoscaling) = (pool.spec.replicas, pool.spec.autoscaling.clone());
        resized
    })?;
    step.wait_for = Some(if will_have_nodes(wanted, live) { WaitFor::Completed } else { WaitFor::Available });
    Some(step)
}

/// Without nodes the upgrade cannot complete, so the pools keep their release until an apply gives the cluster some.
pub fn with_pools_deferred(wanted: &HostedCluster, live: &Snapshot) -> Option<HostedCluster> {
    let main = live.get(&wanted.key()).filter(|_| !will_have_nodes(wanted, live))?;
    with_pools_held(wanted, live, Baseline::noted(main).as_ref(), |_, pool| pool.clone())
}

/// Reads a pool that [`with_pools_deferred`] has left behind as if it had its configured release. No apply could change
/// it yet, so it is no drift.
pub fn hide_deferral(seen: &mut Draft<PoolBlock>, pool: &PoolBlock, cluster: &HostedCluster, main: &Object) {
    let Some(release) = release_in_spec(main).filter(|_| !cluster.asks_for_nodes()) else { return };
    let ceiling = Rollout::pool_ceiling(main, &release, Baseline::noted(main).as_ref());
    if ceiling.is_some_and(|ceiling| ceiling.holds_back(pool.release_image.as_ref().unwrap_or(&release), &release)) {
        seen.set(PoolBlock::RELEASE_IMAGE, pool.release_image.clone());
    }
}

/// `wanted`, with each pool that must wait pinned to a release that it may run. `None` if no pool must wait. `settings`
/// gives the other settings of a pinned pool.
fn with_pools_held(
    wanted: &HostedCluster,
    live: &Snapshot,
    baseline: Option<&Baseline>,
    settings: impl Fn(&DnsLabel, &PoolBlock) -> PoolBlock,
) -> Option<HostedCluster> {
    let ceiling = Rollout::pool_ceiling(live.get(&wanted.key())?, &wanted.release_image, baseline)?;
    let pools = wanted.node_pool.keys().zip(wanted.pools());
    let held = pools.filter_map(|(label, (key, pool))| {
        let target = pool.release_image.as_ref().unwrap_or(&wanted.release_image);
        let interim = interim_release(live.get(&key), ceiling)?;
        let is_held = ceiling.holds_back(target, &wanted.release_image) && interim != *target;
        is_held.then(|| (label.clone(), PoolBlock { release_image: Some(interim), ..settings(label, pool) }))
    });
    let held: Vec<_> = held.collect();
    (!held.is_empty()).then(|| {
        let mut cluster = wanted.clone();
        cluster.node_pool.extend(held);
        cluster
    })
}

/// The release that a pool runs while it waits. That is its present one, or `ceiling`'s if the pool is new or the
/// operator has refused the present one.
fn interim_release(pool: Option<&Object>, ceiling: Rollout) -> Option<ReleaseImage> {
    let is_above = |version: Option<semver::Version>| {
        version.zip(ceiling.version()).is_some_and(|(version, ceiling)| is_later_minor(&version, &ceiling))
    };
    let present = pool.and_then(release_in_spec).filter(|present| {
        // The operator refuses a release above the ceiling, unless the pool runs it already.
        let recorded = pool.and_then(|pool| pool.text("status.version")?.parse().ok());
        let is_refused = is_above(present.version()) && !is_above(recorded);
        !is_refused
    });
    present.or_else(|| ReleaseImage::parse(ceiling.image()).ok())
}

/// Whether the cluster will have nodes to complete an upgrade on. A pool that autoscales from zero asks for none, but
/// may have some.
fn will_have_nodes(cluster: &HostedCluster, live: &Snapshot) -> bool {
    let has_nodes = |key| live.get(&key).and_then(|pool| pool.number("status.replicas")).unwrap_or(0) > 0;
    cluster.asks_for_nodes() || cluster.pools().any(|(key, pool)| pool.spec.size().1 > 0 && has_nodes(key))
}

fn release_in_spec(object: &Object) -> Option<ReleaseImage> {
    ReleaseImage::parse(object.text("spec.release.image")?).ok()
}
