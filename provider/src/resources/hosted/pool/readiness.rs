//! Whether a NodePool has the nodes that its spec asks for.

use tfplugin::Text;

use crate::kubernetes::{Condition, Object};
use crate::lifecycle::Readiness;
use crate::values::ReleaseImage;

/// When one of these is False, the operator does no more for the pool. `ClusterNetworkCIDRConflict` is not among them:
/// healthy KubeVirt pools have been seen to carry it.
const CHECKS: [&str; 9] = [
    "ValidReleaseImage",
    "ValidArchPlatform",
    "ValidMachineConfig",
    "ValidTuningConfig",
    "ValidPlatformImage",
    "ValidPlatformConfig",
    "ValidMachineTemplate",
    "UpdateManagementEnabled",
    "SupportedVersionSkew",
];
const UPDATES: [&str; 3] = ["UpdatingVersion", "UpdatingConfig", "UpdatingPlatformMachineTemplate"];
/// These say why machines are slow to come.
const DETAILS: [&str; 5] =
    ["IgnitionEndpointAvailable", "ValidGeneratedPayload", "AllMachinesReady", "AllNodesHealthy", "Ready"];

pub fn readiness(pool: &Object) -> Readiness {
    let key = &pool.key;
    let false_among =
        |names: &'static [&str]| names.iter().filter_map(|name| pool.current(name)).filter(Condition::is_false);
    let failed_update = false_among(&UPDATES).find(|condition| condition.reason() == "InplaceUpgradeFailed");
    if let Some(condition) = false_among(&CHECKS).next().or(failed_update) {
        return Readiness::Failed(format!(
            "{key}: {condition}\nCorrect the pool's settings, or what they refer to, and apply again."
        ));
    }
    let Some(shortfall) = shortfall(pool) else { return Readiness::Ready };
    let conflict = pool.current("ClusterNetworkCIDRConflict").filter(Condition::is_true);
    let details: String = false_among(&DETAILS).chain(conflict).map(|condition| format!("\n  {condition}")).collect();
    Readiness::Pending(format!("{key} {shortfall}{details}"))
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
    // A check that fails ends the operator's pass, and leaves the later conditions as they were.
    if !pool.is("Ready") || UPDATES.iter().filter_map(|name| pool.condition(name)).any(|update| !update.is_current()) {
        return Some("is not ready for its current spec.".to_owned());
    }
    let wanted = ReleaseImage::parse(pool.text("spec.release.image")?).ok()?.version()?.to_string();
    pool.text("status.version")
        .filter(|running| *running != wanted)
        .map(|running| format!("runs {running}, not yet {wanted}."))
}
