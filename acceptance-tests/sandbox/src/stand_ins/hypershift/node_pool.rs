//! Reconciles a NodePool.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::release::Version;
use super::{
    Era, FINALIZER, canonical, checks, cluster_api, cluster_of, core_configs, note, private_link, report, step, version,
};
use crate::kinds::CONFIG_MAP;
use crate::{Context, Failure, Object, Step};

const CONFIG: &str = "hypershift.openshift.io/nodePoolCurrentConfig";
const CONFIG_VERSION: &str = "hypershift.openshift.io/nodePoolCurrentConfigVersion";
const TEMPLATE: &str = "hypershift.openshift.io/nodePoolPlatformMachineTemplate";

/// The fields of the cluster that, when they change, replace every node.
const CLUSTER_INPUTS: [&str; 4] =
    ["/spec/pullSecret/name", "/spec/additionalTrustBundle/name", "/spec/sshKey/name", "/spec/imageContentSources"];
/// These replace every node too, but they are only in the hash with the release. So no condition shows their rollout.
const GLOBAL_INPUTS: [&str; 2] = ["/spec/configuration/proxy", "/spec/configuration/image"];

pub fn reconcile(context: &Context, mut pool: Value) -> Result<()> {
    if pool.is_terminating() {
        if context.step(step::TEARDOWN) == Step::Go {
            pool.remove_finalizer(FINALIZER);
        }
        return context.save(&mut pool);
    }
    let Some(hosted) = context.cached(&cluster_of(&pool)) else { return Ok(()) };
    let scripted = match context.step(step::ACCEPT) {
        Step::Wait => return Ok(()),
        Step::Fail(failure) => Some(failure),
        Step::Go => None,
    };
    write_back(context, &mut pool, &hosted);
    context.save(&mut pool)?;

    if let Some(wanted) = check(context, &mut pool, &hosted, scripted) {
        let [_, target, _] = inputs(context, &pool, &hosted);
        cluster_api::set_target(context, &pool, &target)?;
        update(context, &mut pool, &hosted, wanted);
        scale(context, &mut pool, &hosted, wanted);
    }
    context.save(&mut pool)?;
    context.save_status(&mut pool)
}

fn write_back(context: &Context, pool: &mut Value, hosted: &Value) {
    pool.add_to_metadata("finalizers", json!(FINALIZER));
    pool.add_to_metadata("ownerReferences", hosted.owner_reference());
    let sizes = ["/spec/platform/kubevirt/compute/memory", "/spec/platform/kubevirt/rootVolume/persistent/size"];
    canonical::respell(pool, &sizes, canonical::quantity);
    canonical::respell(pool, &["/spec/nodeDrainTimeout", "/spec/nodeVolumeDetachTimeout"], canonical::duration);

    // From 4.20 the release names a marketplace image. Once saved, it stays through upgrades.
    let release = Version::of_image(pool.text("/spec/release/image")).filter(|it| it.minor_rank() >= 20);
    if let Some(Version { major, minor, .. }) = release
        && let Some(image) = pool.pointer_mut("/spec/platform/azure/image/azureMarketplace")
        && image["publisher"].is_null()
    {
        let (sku, version) = (format!("{major}{minor}-v2"), format!("{major}{minor}.6.20251015"));
        image.merge(&json!({"publisher": "azureopenshift", "offer": "aro4", "sku": sku, "version": version}));
    }
    if pool.annotation(CONFIG).is_empty() {
        record_inputs(context, pool, hosted);
    }
}

/// The first check that fails ends the pass, and leaves the later conditions stale or absent.
fn check(context: &Context, pool: &mut Value, hosted: &Value, scripted: Option<Failure>) -> Option<Version> {
    note(pool, "AutoscalingEnabled", !pool["spec"]["autoScaling"].is_null(), "");
    note(pool, "AutorepairEnabled", pool["spec"]["management"]["autoRepair"] == true, "");
    report(pool, "UpdateManagementEnabled", None);

    let release = check_release(context, pool, hosted)?;
    report(pool, "ValidReleaseImage", release.as_ref().err());
    let wanted = release.ok()?;

    let has_ignition = match Era::of(context, pool) {
        Era::Current => !hosted.annotation("hypershift.openshift.io/HasBeenAvailable").is_empty(),
        Era::Older => hosted.is_true("IgnitionEndpointAvailable"),
    };
    if !has_ignition {
        let waiting = Failure::new("IgnitionEndpointMissing", "Ignition endpoint not available, waiting");
        report(pool, "IgnitionEndpointAvailable", Some(&waiting));
        if Era::of(context, pool) == Era::Older {
            check_too_early(context, pool, hosted);
        }
        return None;
    }
    pool.remove_condition("IgnitionEndpointAvailable");
    report(pool, "ValidArchPlatform", None);
    if Era::of(context, pool) == Era::Current {
        report(pool, "SupportedVersionSkew", skew(hosted, wanted).as_ref());
    }
    let machine_config =
        scripted.or_else(|| core_configs::shortfall(context, hosted)).or_else(|| machine_configs(context, pool).err());
    let pause = checks::pause(context, pool);
    let may_go_on = report(pool, "ValidMachineConfig", machine_config.as_ref())
        && report(pool, "ReconciliationActive", pause.as_ref());
    may_go_on.then_some(wanted)
}

/// `None` while a test holds the step. Only minor versions are compared.
fn check_release(context: &Context, pool: &Value, hosted: &Value) -> Option<Result<Version, Failure>> {
    let lookup = checks::release(context, pool)?;
    let ceiling = version::last_ended(hosted).or(Version::of_image(hosted.text("/spec/release/image")));
    let outcome = checks::missing_pull_secret(context, hosted).map_or(lookup, Err).and_then(|wanted| {
        let too_new = ceiling.filter(|ceiling| wanted.minor_rank() > ceiling.minor_rank()).map(|ceiling| {
            Failure::new("", format!("the latest version supported is: \"{ceiling}\". Attempting to use: \"{wanted}\""))
        });
        checks::downgrade(Version::parse(pool.text("/status/version")), wanted).or(too_new).map_or(Ok(wanted), Err)
    });
    let refusal =
        |cause: Failure| Failure::new("ValidationFailed", format!("Failed to get release image: {}", cause.message));
    Some(outcome.map_err(refusal))
}

/// What the checks that should follow that of the ignition endpoint report, when they happen to run before it.
fn check_too_early(context: &Context, pool: &mut Value, hosted: &Value) {
    if hosted["status"]["kubeconfig"].is_null() {
        let message = "NodePool CPU arch, amd64, is not supported by the HostedCluster payload type, ; change either";
        report(pool, "ValidArchPlatform", Some(&Failure::new("InvalidArchPlatform", message)));
    } else {
        report(pool, "ValidMachineConfig", core_configs::shortfall(context, hosted).as_ref());
    }
}

/// The operator only reports this, and goes on.
fn skew(hosted: &Value, wanted: Version) -> Option<Failure> {
    let cluster = version::last_completed(hosted).or(version::desired(hosted))?;
    let message = if wanted > cluster {
        format!("NodePool version {wanted} cannot be higher than the HostedCluster version {cluster}")
    } else if cluster.minor_rank() - wanted.minor_rank() > 3 {
        format!("{wanted} is more than 3 minor versions behind {cluster}")
    } else {
        return None;
    };
    Some(Failure::new("UnsupportedSkew", message))
}

/// The contents of the pool's ConfigMaps. Their names and their order mean nothing, and one without the key is empty.
fn machine_configs(context: &Context, pool: &Value) -> Result<BTreeSet<String>, Failure> {
    let contents = pool.items("/spec/config").iter().map(|reference| {
        let key = CONFIG_MAP.key(pool.namespace(), reference.text("/name"));
        let found = context.cached(&key).map(|it| Value::clone(&it)).or_else(|| context.get(&key).ok().flatten());
        let missing = || Failure::new("ValidationFailed", format!("ConfigMap {:?} not found", key.name));
        found.map(|config_map| config_map.text("/data/config").to_owned()).ok_or_else(missing)
    });
    contents.filter(|content| !matches!(content.as_deref(), Ok(""))).collect()
}

/// Digests of the configuration, of that with the release, and of the machine template.
fn inputs(context: &Context, pool: &Value, hosted: &Value) -> [String; 3] {
    let from_cluster = CLUSTER_INPUTS.map(|path| hosted.pointer(path).filter(|value| *value != ""));
    let config = json!([machine_configs(context, pool).ok(), from_cluster]);
    let with_release = json!([
        config,
        GLOBAL_INPUTS.map(|path| hosted.pointer(path)),
        Version::of_image(pool.text("/spec/release/image")).map(|it| it.to_string())
    ]);
    [&config, &with_release, &pool["spec"]["platform"]].map(|input| {
        let mut hasher = DefaultHasher::new();
        input.hash(&mut hasher);
        format!("{:08x}", hasher.finish() as u32)
    })
}

fn record_inputs(context: &Context, pool: &mut Value, hosted: &Value) {
    for (annotation, digest) in [CONFIG, CONFIG_VERSION, TEMPLATE].into_iter().zip(inputs(context, pool, hosted)) {
        pool["metadata"]["annotations"][annotation] = json!(digest);
    }
}

/// Rolls the nodes if their inputs have changed. `Ready` stays true meanwhile, and the version changes at the end.
fn update(context: &Context, pool: &mut Value, hosted: &Value, wanted: Version) {
    let [config, whole, template] = inputs(context, pool, hosted);
    // In place, a new machine template is only for machines that are yet to be made.
    let is_in_place = pool.text("/spec/management/upgradeType") == "InPlace";
    if is_in_place {
        pool["metadata"]["annotations"][TEMPLATE] = json!(template);
    }
    let changes = [
        ("UpdatingVersion", Version::parse(pool.text("/status/version")).is_some_and(|running| running != wanted)),
        ("UpdatingConfig", pool.annotation(CONFIG) != config),
        ("UpdatingPlatformMachineTemplate", pool.annotation(TEMPLATE) != template),
    ];
    let is_due = changes.iter().any(|(_, changed)| *changed) || pool.annotation(CONFIG_VERSION) != whole;
    let step = match context.step(step::PAYLOAD) {
        Step::Go => {
            report(pool, "ValidGeneratedPayload", None);
            if is_due { context.slow_step(step::UPDATE, Duration::from_millis(200)) } else { Step::Go }
        }
        Step::Wait => Step::Wait,
        Step::Fail(failure) => {
            pool.set_condition("ValidGeneratedPayload", "", &failure.reason, &failure.message);
            Step::Wait
        }
    };
    for (condition, changed) in changes {
        match &step {
            Step::Fail(failure) if changed && is_in_place => {
                pool.set_condition(condition, "False", "InplaceUpgradeFailed", &failure.message);
            }
            Step::Fail(failure) => note(pool, condition, changed, &failure.message),
            _ => note(pool, condition, changed && step == Step::Wait, "Update in progress"),
        }
    }
    if step == Step::Go && is_due {
        record_inputs(context, pool, hosted);
        pool["status"]["version"] = json!(wanted.to_string());
    }
}

fn scale(context: &Context, pool: &mut Value, hosted: &Value, wanted: Version) {
    if pool.text("/spec/platform/type") == "None" {
        return;
    }
    let current = pool.number("/status/replicas");
    let target = match pool.pointer("/spec/autoScaling") {
        Some(bounds) => current.max(bounds.number("/min")).min(bounds.number("/max")),
        None => pool.number("/spec/replicas"),
    };
    let can_join = pool.is_true("ValidGeneratedPayload") && private_link::lets_nodes_join(hosted);
    let starting = Failure::new("WaitingForAvailableMachines", "Machines are starting");
    let obstacle = match context.step(step::MACHINES) {
        Step::Wait if current != target => Some(starting),
        Step::Go if current < target && !can_join => Some(starting),
        Step::Fail(failure) => Some(failure),
        _ => None,
    };
    if obstacle.is_none() {
        pool["status"]["replicas"] = json!(target);
        if pool.text("/status/version").is_empty() {
            pool["status"]["version"] = json!(wanted.to_string());
        }
    }
    // Cluster API calls a pool ready while it has some machines, even if they are too few.
    let is_growing = current > 0 && obstacle.as_ref().is_some_and(|it| it.reason == "WaitingForAvailableMachines");
    report(pool, "Ready", obstacle.as_ref().filter(|_| !is_growing));
    let detail = obstacle.or((target == 0).then(|| Failure::new("NodePoolNotFound", "No Machines are created")));
    for condition in ["AllMachinesReady", "AllNodesHealthy", "ReachedIgnitionEndpoint"] {
        report(pool, condition, detail.as_ref());
    }
}
