//! Whether a cluster's status shows that its present spec has been carried out.

use engine::Readiness;
use engine::kubernetes::{Condition, Object, Snapshot};

use super::azure::Access;
use super::settings::{Pause, WaitFor};
use super::status::awaits_password;
use super::{HostedCluster, failures, private_link};
use crate::hosted::history::{Baseline, Rollout};
use crate::hosted::pool;

/// The conditions that a message quotes to explain a wait. None of them ends the wait, because each can be False during
/// a healthy installation: `ValidAzureKMSConfig`, for example, until a new role has taken effect in Azure.
const STAGES: [&str; 11] = [
    failures::RECONCILED,
    "ValidHostedControlPlaneConfiguration",
    "ValidReleaseInfo",
    "ValidAzureKMSConfig",
    "InfrastructureReady",
    "EtcdAvailable",
    "KubeAPIServerAvailable",
    "ExternalDNSReachable",
    "IgnitionEndpointAvailable",
    "Available",
    "ClusterVersionSucceeding",
];

pub fn of(cluster: &HostedCluster, main: &Object, live: &Snapshot) -> Readiness {
    if cluster.wait_for == Some(WaitFor::Nothing) || cluster.paused_until.as_ref().is_some_and(Pause::is_in_force) {
        return Readiness::Ready;
    }
    judge(cluster, cluster.wait_for, main, live)
}

/// Whether an apply waits for the pools' nodes.
pub fn awaits_pools(cluster: &HostedCluster) -> bool {
    let is_paused = cluster.paused_until.as_ref().is_some_and(Pause::is_in_force);
    !is_paused && matches!(cluster.wait_for, None | Some(WaitFor::Completed))
}

/// The output `ready`: whether an apply without `wait_for` would have nothing to wait for.
pub fn is_ready(cluster: &HostedCluster, main: &Object, live: &Snapshot) -> bool {
    !main.is_terminating() && judge(cluster, None, main, live) == Readiness::Ready
}

fn judge(cluster: &HostedCluster, wait_for: Option<WaitFor>, main: &Object, live: &Snapshot) -> Readiness {
    let goal = wait_for.unwrap_or(if cluster.asks_for_nodes() { WaitFor::Completed } else { WaitFor::Available });
    // By default the pools count even if none asks for nodes, since their last nodes may still have to go.
    let awaits_pools = wait_for != Some(WaitFor::Available);
    let pools = cluster.pools().filter(|_| awaits_pools).map(|(key, _)| match live.get(&key) {
        Some(pool) if !pool.is_terminating() => pool::readiness(pool),
        _ => Readiness::Failed(format!("{key} has been deleted. Apply again to create it.")),
    });
    match [control_plane(cluster, main, goal)].into_iter().chain(pools).collect() {
        Readiness::Ready if goal == WaitFor::Completed && !cluster.identity_provider.is_empty() => logins(main),
        readiness => readiness,
    }
}

/// The control plane reaches an OpenID provider through the nodes, so its verdict counts only once they are ready.
fn logins(main: &Object) -> Readiness {
    let failure = main.current("ValidIDPConfiguration").filter(Condition::is_false);
    let advice = "Correct that `identity_provider`, or let the nodes reach it.";
    failure.map_or(Readiness::Ready, |failure| Readiness::Failed(failures::describe(main, failure, advice)))
}

fn control_plane(cluster: &HostedCluster, main: &Object, goal: WaitFor) -> Readiness {
    if let Some(blocker) = failures::blocker(main) {
        return Readiness::Failed(blocker);
    }
    let shortfall = unaccepted_spec(main)
        .or_else(|| unfinished_installation(cluster, main))
        .or_else(|| unfinished_rollout(cluster, main, goal));
    let shortfall = match (shortfall, main.condition(failures::RECONCILED)) {
        (Some(shortfall), _) => shortfall,
        (None, Some(reconciled)) if !reconciled.is_current() || !reconciled.is_true() => {
            // An installation passes through errors that clear by themselves. This cluster is up, so its error will
            // not.
            if let Some(error) = failures::reconciliation_error(main) {
                return Readiness::Failed(failures::describe(main, error, failures::MEND_THE_ERROR));
            }
            "has a spec that the operator has not finished applying.".to_owned()
        }
        (None, _) => return Readiness::Ready,
    };
    let stages = STAGES.iter().filter_map(|name| main.condition(name)).filter(Condition::is_false);
    let details: String = stages
        .chain(main.condition("Degraded").filter(Condition::is_true))
        .map(|stage| format!("\n  {stage}"))
        .collect();
    Readiness::Pending(format!("{} {shortfall}{details}", main.key))
}

fn unaccepted_spec(main: &Object) -> Option<String> {
    if main.conditions().next().is_none() {
        return Some("has no status yet. If this lasts, check that the HyperShift operator is running.".to_owned());
    }
    match failures::checks(main).find(|check| check.is_current() && check.is_false()) {
        Some(check) => Some(format!("has a spec that the operator has not accepted yet: {check}")),
        None if failures::checks(main).all(|check| check.is_current()) => None,
        None => Some("has a spec that the operator has not checked yet.".to_owned()),
    }
}

fn unfinished_installation(cluster: &HostedCluster, main: &Object) -> Option<String> {
    let is_private = cluster.azure.as_ref().is_some_and(|azure| azure.endpoint_access != Access::Public);
    if let Some(problem) = is_private.then(|| private_link::problem(main)).flatten() {
        return Some(problem);
    }
    // Older control planes report `Available` well before they make the password or report their version.
    let stages = [
        (main.is("Available"), "is not available yet."),
        (main.text("status.kubeconfig.name").is_some(), "has not published its kubeconfig yet."),
        (!awaits_password(main), "has not published the password of kubeadmin yet."),
        (super::Status::from(main).version.is_some(), "has not reported its version yet."),
    ];
    stages.into_iter().find(|(is_done, _)| !is_done).map(|(_, shortfall)| shortfall.to_owned())
}

fn unfinished_rollout(cluster: &HostedCluster, main: &Object, goal: WaitFor) -> Option<String> {
    let (release, baseline) = (&cluster.release_image, Baseline::noted(main));
    let rollout = Rollout::of_release(main, release, baseline.as_ref());
    let control_plane_has_completed = |rollout: Rollout| {
        Rollout::of_control_plane(main).is_none_or(|own| own.is_completed() && own.version() == rollout.version())
    };
    let is_done = match goal {
        WaitFor::Completed => rollout.is_some_and(|rollout| rollout.is_completed()),
        _ => baseline.is_none() || rollout.is_some_and(control_plane_has_completed),
    };
    (!is_done).then(|| format!("is available, and is rolling out {release}."))
}
