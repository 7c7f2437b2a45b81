//! The Subscription with which ACM installs its multicluster engine.
//!
//! From 2.15, ACM copies its own `installPlanApproval` to that Subscription. So if ACM is pinned, the engine is neither
//! installed nor upgraded until somebody approves the engine's InstallPlans, and the hub waits for the engine.

use engine::kubernetes::{Object, Query, Snapshot};
use engine::{Context, Readiness};
use schema::Result;
use semver::Version;

use super::super::checks::with_conditions;
use super::super::kinds::{INSTALL_PLAN, MULTI_CLUSTER_HUB, SUBSCRIPTION};
use super::progress::{Progress, installed};
use super::version::minor_release_of;

/// ACM's label on the engine, and on the engine's Subscription.
pub const MANAGED_BY_HUB: &str = "multiclusterhubs.operator.open-cluster-management.io/managed-by";

/// The objects to watch, in all namespaces, because an engine that ACM has adopted may be in any namespace.
pub fn watched() -> [Query; 2] {
    [SUBSCRIPTION.all(), INSTALL_PLAN.all()]
}

/// Approves the engine's InstallPlans that the hub cannot do without. A mere patch release stays unapproved, since the
/// user has pinned ACM.
pub async fn approve(live: &Snapshot, cx: &Context) -> Result<()> {
    let of_engine = live.all(SUBSCRIPTION).filter(|subscription| subscription.label(MANAGED_BY_HUB) == Some("true"));
    for subscription in of_engine.filter(|subscription| lacks_required_release(subscription)) {
        Progress { subscription, pin: None, live }.advance(cx).await?;
    }
    Ok(())
}

/// Whether the engine is missing, or older than the minor release that ACM requires. ACM names that release in the
/// channel, such as `stable-2.10`.
fn lacks_required_release(subscription: &Object) -> bool {
    let Some(installed) = installed(subscription) else { return true };
    let required = subscription.text("spec.channel").and_then(|channel| {
        let (major, minor) = channel.rsplit_once('-')?.1.split_once('.')?;
        major.parse().ok().zip(minor.parse().ok())
    });
    minor_release_of(installed).zip(required).is_some_and(|(installed, required)| installed < required)
}

/// Pending while a hub still runs an earlier minor release than `pin`. The hub follows its operator only after it has
/// upgraded its engine.
pub fn hub_upgrade(pin: &str, live: &Snapshot) -> Readiness {
    let lagging = live.all(MULTI_CLUSTER_HUB).filter_map(|hub| {
        let running = Version::parse(hub.text("status.currentVersion")?).ok()?;
        let news = format!("{} is still at {running}. It upgrades its multicluster engine first.", hub.key);
        ((running.major, running.minor) < minor_release_of(pin)?).then(|| with_conditions(news, hub))
    });
    lagging.map(Readiness::Pending).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_missing_or_outdated_engine_has_its_plans_approved() {
        for (channel, installed, is_approved) in [
            ("stable-2.10", None, true),
            ("stable-2.10", Some("multicluster-engine.v2.9.4"), true),
            ("stable-2.10", Some("multicluster-engine.v2.10.0"), false),
            ("stable-2.10", Some("multicluster-engine.v2.11.0"), false),
            ("custom", Some("multicluster-engine.v2.10.0"), false),
        ] {
            let subscription = json!({ "spec": { "channel": channel }, "status": { "installedCSV": installed } });
            let subscription = Object::new(SUBSCRIPTION, subscription);
            assert_eq!(lacks_required_release(&subscription), is_approved, "{installed:?} on {channel}");
        }
    }
}
