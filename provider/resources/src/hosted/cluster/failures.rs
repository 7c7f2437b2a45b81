//! What the operator reports of a cluster that only a person can mend.

use engine::kubernetes::{Condition, Object};
use engine::values::descendants;
use serde_json::Value as Json;

use crate::hosted::outage;

/// The outcome of the operator's last reconciliation. If it is False, its message is the error.
pub const RECONCILED: &str = "ReconciliationSucceeded";
pub const MEND_THE_ERROR: &str = "Mend what it names.";

/// The operator's own checks, with what to do when one is False. Their `observedGeneration` shows whether it has seen
/// the current spec. That is not true of the conditions that it copies from the control plane.
const CHECKS: [(&str, &str); 4] = [
    ("SupportedHostedCluster", "Upgrade the HyperShift operator, or change the setting that it names."),
    ("ValidConfiguration", "Correct the setting that it names, or create what is missing."),
    ("ValidReleaseImage", "Check `release_image`, the pull secret, and that the registry can be reached."),
    ("ReconciliationActive", "Somebody has paused the cluster. Remove its `spec.pausedUntil`."),
];

/// Errors that the next reconciliation clears: a write conflict, and trouble with the temporary Route by which the
/// operator finds a KubeVirt cluster's base domain.
const PASSING_ERRORS: [&str; 3] = [
    "the object has been modified",
    "\"kubevirt-infra-temp-route\" not found",
    "\"kubevirt-infra-temp-route\" already exists",
];

/// Those of the operator's checks that it has reported on, for any generation.
pub fn checks(cluster: &Object) -> impl Iterator<Item = Condition<'_>> {
    CHECKS.iter().filter_map(|(name, _)| cluster.condition(name))
}

/// Why the operator will not go on with the current spec, and what to do about it.
pub fn blocker(cluster: &Object) -> Option<String> {
    let failed = |name| cluster.current(name).filter(|it| it.is_false() && !outage::is_reported_in(it.message()));
    let mut failed_checks = CHECKS.iter().filter_map(|(name, advice)| Some((failed(name)?, *advice)));
    // `SecretNotFound` may only mean that the operator's cache does not have the pull secret yet.
    if let Some((check, advice)) = failed_checks.find(|(check, _)| check.reason() != "SecretNotFound") {
        return Some(describe(cluster, check, advice));
    }
    if let Some(blocked) = failed("Progressing").filter(|condition| condition.reason() == "Blocked") {
        // When an upgrade is blocked, the message only names `ClusterVersionUpgradeable`. That condition has the
        // reason.
        let cause = cluster.condition("ClusterVersionUpgradeable").filter(|it| blocked.message().contains(it.name()));
        let cause = cause.map(|condition| format!("  {condition}\n")).unwrap_or_default();
        return Some(describe(cluster, blocked, &format!("{cause}Clear what blocks it.")));
    }
    let error = reconciliation_error(cluster).filter(|error| needs_a_person(cluster, error.message()))?;
    Some(describe(cluster, error, MEND_THE_ERROR))
}

/// The error of the operator's last reconciliation of the current spec, unless it is known to clear by itself.
pub fn reconciliation_error(cluster: &Object) -> Option<Condition<'_>> {
    let error = cluster.current(RECONCILED).filter(Condition::is_false)?;
    let message = error.message();
    let passes = outage::is_reported_in(message) || PASSING_ERRORS.iter().any(|words| message.contains(words));
    (!passes).then_some(error)
}

pub fn describe(cluster: &Object, condition: Condition, advice: &str) -> String {
    format!("{}: {condition}\n{advice} Then apply again.", cluster.key)
}

/// Whether a person must act on an error, as opposed to one that a healthy installation also shows for a while.
fn needs_a_person(cluster: &Object, error: &str) -> bool {
    // Older operators look up the pull secret and the release before their checks, so a failure there shows in no
    // check.
    let stopped_before_the_checks = !checks(cluster).any(|check| check.is_current());
    let is_about_an_input = names_in(cluster.at("spec"))
        .any(|name| ["not found", "must have"].iter().any(|fault| error.contains(&format!("{name:?} {fault}"))));
    stopped_before_the_checks || is_about_an_input || error.starts_with("critical error")
}

/// The names in a spec's references to other objects, such as Secrets.
fn names_in(spec: &Json) -> impl Iterator<Item = &str> {
    descendants(spec).filter_map(|value| value.get("name")?.as_str())
}
