//! The checks that stop the operator.

use ipnet::IpNet;
use serde_json::Value;

use super::release::Version;
use super::{secrets, step};
use crate::kinds::{NAMESPACE, SECRET};
use crate::{Context, Failure, Key, Object, Step};

const OLDEST: Version = Version { major: 4, minor: 14, patch: 0 };
const NEWEST: Version = Version { major: 5, minor: 1, patch: u16::MAX };

/// The reason for a release that cannot be looked up, since its architecture is the first thing asked for.
pub const NOT_IN_REGISTRY: &str = "PayloadArchNotFound";

/// Whether `pausedUntil` is in force. If it names a time, the object is looked at again then.
pub fn pause(context: &Context, object: &Value) -> Option<Failure> {
    let until = object.text("/spec/pausedUntil");
    if until != "true" {
        let remaining = jiff::Timestamp::now().duration_until(until.parse().ok()?).try_into().ok()?;
        context.wake_after(&object.key(), remaining);
    }
    Some(Failure::new("ReconciliationPaused", format!("Reconciliation paused until: {until}")))
}

pub fn configuration(context: &Context, hosted: &Value) -> Option<Failure> {
    let problem = missing_agent_namespace(context, hosted)
        .or_else(|| overlapping_networks(hosted))
        .or_else(|| repeated_hostname(hosted))
        .or_else(|| super::configuration::fault(context, hosted))?;
    Some(Failure::new("InvalidConfiguration", problem))
}

/// The cache may only be behind, so the server has the last word.
fn is_missing(context: &Context, key: &Key) -> bool {
    context.cached(key).is_none() && matches!(context.get(key), Ok(None))
}

fn missing_agent_namespace(context: &Context, hosted: &Value) -> Option<String> {
    let name = hosted.text("/spec/platform/agent/agentNamespace");
    (!name.is_empty() && is_missing(context, &NAMESPACE.key("", name))).then(|| format!("Namespace {name:?} not found"))
}

pub fn missing_pull_secret(context: &Context, hosted: &Value) -> Option<Failure> {
    let name = hosted.text("/spec/pullSecret/name");
    is_missing(context, &SECRET.key(hosted.namespace(), name))
        .then(|| Failure::new("SecretNotFound", format!("pull secret unavailable: Secret {name:?} not found")))
}

/// No check looks for the other Secrets. The pass fails when it comes to copy one.
pub fn missing_secret(context: &Context, hosted: &Value) -> Option<String> {
    let name = secrets::references(hosted).find(|name| is_missing(context, &SECRET.key(hosted.namespace(), name)))?;
    Some(format!("failed to get secret {name}: Secret {name:?} not found"))
}

fn overlapping_networks(hosted: &Value) -> Option<String> {
    let mut seen: Vec<(&str, IpNet)> = Vec::new();
    for field in ["machineNetwork", "serviceNetwork", "clusterNetwork"] {
        for entry in hosted.items(&format!("/spec/networking/{field}")) {
            let Ok(network) = entry.text("/cidr").parse::<IpNet>() else { continue };
            if let Some((other, _)) = seen.iter().find(|(_, it)| it.contains(&network) || network.contains(it)) {
                return Some(format!("spec.networking.{field}: {network} overlaps spec.networking.{other}"));
            }
            seen.push((field, network));
        }
    }
    None
}

fn repeated_hostname(hosted: &Value) -> Option<String> {
    let paths = ["/servicePublishingStrategy/route/hostname", "/servicePublishingStrategy/loadBalancer/hostname"];
    let names = hosted.items("/spec/services").iter().flat_map(|service| paths.map(|path| service.text(path)));
    let mut seen = std::collections::HashSet::new();
    let repeated = names.filter(|name| !name.is_empty()).find(|name| !seen.insert(*name))?;
    Some(format!("two services are published with the hostname {repeated}"))
}

/// Looks up the release of a cluster or a pool. `None` while a test holds the step.
pub fn release(context: &Context, object: &Value) -> Option<Result<Version, Failure>> {
    let image = object.text("/spec/release/image");
    let invalid = |message| Err(Failure::new("InvalidImage", message));
    Some(match (context.step(step::RELEASE), Version::of_image(image)) {
        (Step::Wait, _) => return None,
        (Step::Fail(failure), _) => Err(failure),
        (_, None) => {
            Err(Failure::new(NOT_IN_REGISTRY, format!("failed to obtain root manifest for {image}: manifest unknown")))
        }
        (_, Some(version)) if !(OLDEST..=NEWEST).contains(&version) => {
            invalid(format!("release {version} is not supported: this operator supports 4.14 to 5.1"))
        }
        (_, Some(version)) => Ok(version),
    })
}

pub fn downgrade(running: Option<Version>, wanted: Version) -> Option<Failure> {
    let running = running.filter(|running| wanted.minor_rank() < running.minor_rank())?;
    Some(Failure::new(
        "InvalidImage",
        format!("y-stream downgrade from \"{running}\" to \"{wanted}\" is not supported"),
    ))
}

/// A minor upgrade waits for the guest to say that it can be upgraded, unless it is forced.
pub fn held_upgrade(hosted: &Value, running: Option<Version>, wanted: Version) -> Option<Failure> {
    running.filter(|running| wanted.minor_rank() > running.minor_rank())?;
    let forced = hosted.annotation("hypershift.openshift.io/force-upgrade-to") == hosted.text("/spec/release/image");
    hosted.condition("ClusterVersionUpgradeable").filter(|it| it["status"] != "True" && !forced)?;
    Some(Failure::new("Blocked", "ClusterVersionUpgradeable condition is false: cluster version is not upgradeable"))
}
