//! Whether a NodePool has the nodes that its spec asks for.

use engine::Readiness;
use engine::kubernetes::{Condition, Object};
use engine::values::ReleaseImage;
use schema::Text;

use crate::hosted::outage;

/// When one of these is False, the operator does no more for the pool. `SupportedVersionSkew` and
/// `ClusterNetworkCIDRConflict` are not among them: the operator only reports those, and healthy pools carry them.
const CHECKS: [&str; 8] = [
    "ValidReleaseImage",
    "ValidArchPlatform",
    "ValidMachineConfig",
    "ValidTuningConfig",
    "ValidPlatformImage",
    "ValidPlatformConfig",
    "ValidMachineTemplate",
    "UpdateManagementEnabled",
];
/// Checks that are False only until the control plane has caught up, each with a part of its message in lower case.
/// Operators before 4.22 run their checks in no fixed order, so a healthy installation shows these for minutes.
const AWAITING_CONTROL_PLANE: [(&str, &str); 2] = [
    // "expected 2 core ignition configs, found 0", or before 4.18 "Core ignition config has not been created yet".
    ("ValidMachineConfig", "core ignition config"),
    // The cluster's `status.payloadArch` is still empty.
    ("ValidArchPlatform", "payload type, ;"),
];
/// Parts of the messages with which `ValidReleaseImage` says that the release could not be read, as opposed to refused.
const FAILED_LOOKUP: [&str; 2] = ["cannot get pull secret", "failed to look up release image metadata"];
/// The ignition server gives the reason `InvalidConfig` to every error, even while it waits for its own inputs.
/// These words mean that the pool's machine configuration cannot be rendered.
const UNRENDERABLE: &str = "machine-config-controller process failed";
const UPDATES: [&str; 3] = ["UpdatingVersion", "UpdatingConfig", "UpdatingPlatformMachineTemplate"];
/// The conditions that a message quotes to explain why machines are slow to come.
const DETAILS: [&str; 6] = [
    "ReconciliationActive",
    "IgnitionEndpointAvailable",
    "SupportedVersionSkew",
    "AllMachinesReady",
    "AllNodesHealthy",
    "Ready",
];

pub fn readiness(pool: &Object) -> Readiness {
    let key = &pool.key;
    if let Some(condition) = failure(pool) {
        return Readiness::Failed(format!(
            "{key}: {condition}\nCorrect the pool's settings, or what they refer to, and apply again."
        ));
    }
    let Some(shortfall) = shortfall(pool) else { return Readiness::Ready };
    let conflict = pool.current("ClusterNetworkCIDRConflict").filter(Condition::is_true);
    let details = false_among(pool, &CHECKS).chain(missing_payload(pool)).chain(false_among(pool, &DETAILS));
    let details: String = details.chain(conflict).map(|condition| format!("\n  {condition}")).collect();
    Readiness::Pending(format!("{key} {shortfall}{details}"))
}

/// The first condition that reports a fault which only a person can mend.
fn failure(pool: &Object) -> Option<Condition<'_>> {
    false_among(pool, &CHECKS)
        .find(|check| {
            let may_clear_by_itself =
                awaits_control_plane(check) || may_be_outdated(check, pool) || outage::is_reported_in(check.message());
            !may_clear_by_itself
        })
        .or_else(|| false_among(pool, &UPDATES).find(|update| update.reason() == "InplaceUpgradeFailed"))
        .or_else(|| missing_payload(pool).filter(|payload| payload.message().contains(UNRENDERABLE)))
}

fn awaits_control_plane(check: &Condition) -> bool {
    let message = check.message().to_lowercase();
    AWAITING_CONTROL_PLANE.iter().any(|(name, words)| check.name() == *name && message.contains(words))
}

/// Whether a failed lookup of the release may have succeeded since. Before 4.22, the operator may leave
/// `ValidReleaseImage` as it is while the ignition endpoint is missing, so one failure can show for minutes.
fn may_be_outdated(check: &Condition, pool: &Object) -> bool {
    let lacks_ignition = pool.current("IgnitionEndpointAvailable").is_some_and(|endpoint| endpoint.is_false());
    lacks_ignition && FAILED_LOOKUP.iter().any(|words| check.message().contains(words))
}

fn false_among<'a>(pool: &'a Object, names: &'static [&str]) -> impl Iterator<Item = Condition<'a>> {
    names.iter().filter_map(|name| pool.current(name)).filter(Condition::is_false)
}

/// When the ignition server fails, the operator leaves this condition's status empty, rather than False.
fn missing_payload(pool: &Object) -> Option<Condition<'_>> {
    pool.current("ValidGeneratedPayload").filter(|payload| payload.is_false() || payload.field("status").is_empty())
}

fn shortfall(pool: &Object) -> Option<String> {
    let nodes = pool.number("status.replicas").unwrap_or(0);
    let fixed = pool.number("spec.replicas").unwrap_or(0);
    let (min, max) =
        pool.number("spec.autoScaling.min").zip(pool.number("spec.autoScaling.max")).unwrap_or((fixed, fixed));
    if !(min..=max).contains(&nodes) {
        return Some(format!("has {nodes} available node(s), and should have {}.", nodes.clamp(min, max.max(min))));
    }
    if nodes == 0 {
        return None;
    }
    if let Some(update) = UPDATES.iter().filter_map(|name| pool.current(name)).find(Condition::is_true) {
        return Some(format!("is updating its nodes: {update}"));
    }
    // The operator stops at a check that fails, so the later conditions may be about an earlier spec.
    let is_answered = false_among(pool, &CHECKS).next().is_none()
        && UPDATES.iter().filter_map(|name| pool.condition(name)).all(|update| update.is_current());
    if !is_answered || !pool.is("Ready") {
        return Some("is not ready for its current spec.".to_owned());
    }
    let release = ReleaseImage::parse(pool.text("spec.release.image")?).ok()?;
    let (wanted, running) = (release.version()?, pool.text("status.version")?.parse().ok()?);
    (!release.states(&running)).then(|| format!("runs {running}, not yet {wanted}."))
}
