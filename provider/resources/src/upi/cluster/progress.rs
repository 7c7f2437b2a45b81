//! What an installation still lacks.

use std::collections::BTreeSet;
use std::time::Duration;

use engine::Readiness;
use engine::kubernetes::{Key, Kind, Object, Snapshot};
use engine::messages::listing;
use engine::values::{DnsLabel, GoDuration};
use jiff::Timestamp;

use super::admission::Admission;

pub const OPERATOR: Kind = Kind::new("config.openshift.io/v1", "ClusterOperator", "clusteroperators").cluster_wide();
const VERSION: Kind = Kind::new("config.openshift.io/v1", "ClusterVersion", "clusterversions").cluster_wide();

pub fn version_key() -> Key {
    VERSION.named("version")
}

pub fn completed_version(live: &Snapshot) -> Option<&str> {
    let mut history = live.get(&version_key())?.items("status.history").iter();
    history.find(|entry| entry.get("state").is_some_and(|state| state == "Completed"))?.get("version")?.as_str()
}

/// What the hosts still lack. `joining` are the hosts that had no Node at some time during this wait. Kubernetes
/// deletes an approved request after an hour, so a serving request is expected only of a joining host, or of a host
/// whose approved request to join still exists.
pub fn hosts(admission: &Admission, joining: &BTreeSet<DnsLabel>, is_first: bool) -> [Readiness; 5] {
    let (admitted, silent): (Vec<_>, _) = admission.absent().partition(|host| admission.was_admitted(host));
    // After the installation only the new Nodes are awaited, so that a Node that is down holds up no other host.
    let unready = unready(admission, |host| is_first || joining.contains(host));
    let new = admission.nodes.keys().copied().filter(|host| joining.contains(*host) || admission.was_admitted(host));
    [
        lacking("These hosts have no Node, and no request to join was approved. Check that they have booted:", silent),
        lacking("These hosts were approved, and have not registered a Node:", admitted),
        lacking("These Nodes are not Ready:", unready),
        lacking("These hosts have no serving certificate yet:", new.filter(|host| !admission.serves(host))),
        lacking("These requests are being approved:", admission.approvals.iter().map(|it| &it.request.key.name)),
    ]
}

/// Describes each Node that is not Ready, among the hosts that `is_included` picks.
pub fn unready(admission: &Admission, is_included: impl Fn(&DnsLabel) -> bool) -> Vec<String> {
    let nodes = admission.nodes.iter().filter(|(host, node)| is_included(host) && !node.is("Ready"));
    let described = nodes.map(|(_, node)| match node.condition("Ready") {
        Some(condition) => format!("{}: {condition}", node.key.name),
        None => node.key.name.clone(),
    });
    described.collect()
}

/// Whether the installation is complete, by the rule of `openshift-install wait-for install-complete`. The condition
/// `Failing` does not end the wait, because it comes and goes while nodes join.
pub fn installation(live: &Snapshot, settle_time: Duration) -> Readiness {
    let key = version_key();
    let Some(version) = live.get(&key) else { return Readiness::Pending(format!("{key} does not exist yet.")) };
    let unfinished = faults(version, "Failing");
    let operators = live.all(OPERATOR).filter_map(|operator| {
        // Once ClusterVersion is complete, the installer waits only for the operators that are progressing.
        let is_awaited = !unfinished.is_empty() || operator.is("Progressing");
        let why = match faults(operator, "Degraded") {
            faults if is_awaited && !faults.is_empty() => faults.join("; "),
            _ if has_settled(operator, settle_time) => return None,
            _ => format!("it has not been steady for {}", GoDuration(settle_time)),
        };
        Some(format!("{}: {why}", operator.key.name))
    });
    let operators = lacking("These cluster operators are not ready:", operators);
    [lacking(&format!("The installation is not complete. {key} has:"), unfinished), operators].into_iter().collect()
}

/// The conditions of `object` that differ from those of a finished installation. `trouble` is the condition by which
/// this kind reports a fault.
fn faults(object: &Object, trouble: &str) -> Vec<String> {
    let unavailable = match object.condition("Available") {
        Some(available) => (!available.is_true()).then(|| available.to_string()),
        None => Some("no Available condition".to_owned()),
    };
    let raised =
        [trouble, "Progressing"].into_iter().filter_map(|name| object.condition(name)).filter(|it| !it.is_false());
    unavailable.into_iter().chain(raised.map(|condition| condition.to_string())).collect()
}

fn has_settled(operator: &Object, settle_time: Duration) -> bool {
    let since = operator.condition("Progressing").filter(|it| it.is_false()).map(|it| it.field("lastTransitionTime"));
    let steady = since.and_then(|since| since.parse().ok()).map(|since| Timestamp::now().duration_since(since));
    steady.is_some_and(|steady| Duration::try_from(steady).unwrap_or_default() >= settle_time)
}

fn lacking(heading: &str, items: impl IntoIterator<Item: ToString>) -> Readiness {
    listing(heading, items).map_or(Readiness::Ready, Readiness::Pending)
}
