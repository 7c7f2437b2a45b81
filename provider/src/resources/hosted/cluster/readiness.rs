//! Whether a cluster's status answers its spec.

use super::azure::Access;
use super::settings::{Pause, WaitFor};
use super::{HostedCluster, private_link};
use crate::kubernetes::{Condition, Object, Snapshot};
use crate::lifecycle::{Readiness, marks};
use crate::resources::hosted::pool;
use crate::resources::hosted::versions::Rollout;

/// The operator's own checks, with what to do when one is False. Unlike the conditions that it copies from the control
/// plane, their generation shows whether it has seen the current spec.
const CHECKS: [(&str, &str); 4] = [
    ("SupportedHostedCluster", "Upgrade the HyperShift operator, or change the setting that it names."),
    ("ValidHostedClusterConfiguration", "Correct the setting that it names, or create what is missing."),
    ("ValidReleaseImage", "Check `release_image`, the pull secret, and that the registry can be reached."),
    ("ReconciliationActive", "Somebody has paused the cluster. Remove its `spec.pausedUntil`."),
];
/// These are False during any installation, so they only explain a wait.
const STAGES: [&str; 8] = [
    "ReconciliationSucceeded",
    "InfrastructureReady",
    "EtcdAvailable",
    "KubeAPIServerAvailable",
    "ExternalDNSReachable",
    "IgnitionEndpointAvailable",
    "Available",
    "ClusterVersionSucceeding",
];

pub fn of(cluster: &HostedCluster, main: &Object, live: &Snapshot) -> Readiness {
    let goal =
        cluster.wait_for.unwrap_or(if cluster.asks_for_nodes() { WaitFor::Completed } else { WaitFor::Available });
    if goal == WaitFor::Nothing || cluster.paused_until.as_ref().is_some_and(Pause::is_in_force) {
        return Readiness::Ready;
    }
    let pools = cluster.pools().filter(|_| goal == WaitFor::Completed).map(|(key, _)| match live.get(&key) {
        Some(pool) if !pool.is_terminating() => pool::readiness(pool),
        _ => Readiness::Failed(format!("{key} has been deleted. Apply again to create it.")),
    });
    [control_plane(cluster, main, goal)].into_iter().chain(pools).collect()
}

fn control_plane(cluster: &HostedCluster, main: &Object, goal: WaitFor) -> Readiness {
    let key = &main.key;
    if let Some((condition, advice)) = blocker(main) {
        return Readiness::Failed(format!("{key}: {condition}\n{advice} Then apply again."));
    }
    let Some(shortfall) = shortfall(cluster, main, goal) else { return Readiness::Ready };
    let stages = STAGES.iter().filter_map(|name| main.condition(name)).filter(Condition::is_false);
    let details: String = stages
        .chain(main.condition("Degraded").filter(Condition::is_true))
        .map(|stage| format!("\n  {stage}"))
        .collect();
    Readiness::Pending(format!("{key} {shortfall}{details}"))
}

pub fn blocker(main: &Object) -> Option<(Condition<'_>, &'static str)> {
    let failed = |name| main.current(name).filter(Condition::is_false);
    // The pull secret may only be missing from the operator's cache.
    let mut checks = CHECKS.iter().filter_map(|(name, advice)| Some((failed(name)?, *advice)));
    checks.find(|(condition, _)| condition.reason() != "SecretNotFound").or_else(|| {
        let blocked = failed("Progressing").filter(|condition| condition.reason() == "Blocked")?;
        Some((blocked, "Clear what blocks it."))
    })
}

fn shortfall(cluster: &HostedCluster, main: &Object, goal: WaitFor) -> Option<String> {
    if main.conditions().next().is_none() {
        return Some("has no status yet. If this lasts, check that the HyperShift operator is running.".to_owned());
    }
    let mut checks = CHECKS.iter().filter_map(|(name, _)| main.condition(name));
    if let Some(check) = checks.find(|check| !check.is_current() || check.is_false()) {
        return Some(format!("has a spec that the operator has not accepted yet: {check}"));
    }
    let is_private = cluster.azure.as_ref().is_some_and(|azure| azure.endpoint_access != Access::Public);
    if let Some(obstacle) = is_private.then(|| private_link::obstacle(main)).flatten() {
        return Some(obstacle);
    }
    if !main.is("Available") {
        return Some("is not available yet.".to_owned());
    }
    if main.text("status.kubeconfig.name").is_none() {
        return Some("has not published its kubeconfig yet.".to_owned());
    }
    let (release, superseded) = (&cluster.release_image, marks::update_note(main));
    let (newest, control_plane) = (Rollout::newest(main), Rollout::of_control_plane(main));
    // The control plane's own history keeps the tag, and so recognises a new tag of the running release.
    let same_release = |rollout: &Rollout| {
        control_plane.is_some_and(|own| {
            own.image() == &**release && own.version().is_some() && own.version() == rollout.version()
        })
    };
    let rollout = newest.filter(|rollout| rollout.is_of(release, superseded) || same_release(rollout));
    let done = match goal {
        WaitFor::Completed => rollout.is_some_and(|rollout| rollout.is_completed()),
        _ if superseded.is_none() => true,
        _ => rollout.is_some() && control_plane.is_none_or(|own| own.is_completed() && own.is_of(release, None)),
    };
    (!done).then(|| format!("is available, and is rolling out {release}."))
}
