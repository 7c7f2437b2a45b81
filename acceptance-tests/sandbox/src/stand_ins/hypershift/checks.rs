//! The checks that stop the operator.

use ipnet::IpNet;
use serde_json::Value;

use super::release::Version;
use super::{secrets, step};
use crate::kinds::{NAMESPACE, SECRET};
use crate::{Context, Failure, Object, Step};

const OLDEST: Version = Version { major: 4, minor: 14, patch: 0 };
const NEWEST: Version = Version { major: 5, minor: 1, patch: u16::MAX };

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
    let problem = missing_reference(context, hosted)
        .or_else(|| overlapping_networks(hosted))
        .or_else(|| repeated_hostname(hosted))?;
    Some(Failure::new("InvalidConfiguration", problem))
}

fn missing_reference(context: &Context, hosted: &Value) -> Option<String> {
    let agents = hosted.text("/spec/platform/agent/agentNamespace");
    let secrets = secrets::references(hosted).map(|name| SECRET.key(hosted.namespace(), name));
    let mut references = secrets.chain((!agents.is_empty()).then(|| NAMESPACE.key("", agents)));
    // The cache may only be behind, so the server has the last word.
    let missing = references.find(|key| context.cached(key).is_none() && matches!(context.get(key), Ok(None)))?;
    Some(format!("{} \"{}\" not found", missing.kind.plural, missing.name))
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
        (_, None) => invalid(format!("failed to look up release image {image}: manifest unknown")),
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
    let condition = hosted.condition("ClusterVersionUpgradeable").filter(|it| it["status"] != "True" && !forced)?;
    Some(Failure::new("Blocked", format!("cluster version is not upgradeable: {}", condition.text("/message"))))
}
