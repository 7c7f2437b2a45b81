//! Reconciles a HostedCluster.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::release::Version;
use super::{
    CLUSTER_ANNOTATION, Era, FINALIZER, canonical, checks, configuration, note, pools_of, private_link, report,
    secrets, step, version,
};
use crate::kinds::NAMESPACE;
use crate::stand_ins::namespaces;
use crate::{Context, Failure, Key, Object, Step};

/// The apps domain of the make-believe cluster that runs the VMs.
const APPS_DOMAIN: &str = "apps.sandbox.test";
const HAS_BEEN_AVAILABLE: &str = "hypershift.openshift.io/HasBeenAvailable";

/// Conditions that are copied from the control plane. They take each new generation, however old their content.
const COPIED: [&str; 10] = [
    "Available",
    "Degraded",
    "EtcdAvailable",
    "KubeAPIServerAvailable",
    "InfrastructureReady",
    "IgnitionEndpointAvailable",
    "ClusterVersionSucceeding",
    "ClusterVersionProgressing",
    "ClusterVersionAvailable",
    "ClusterVersionUpgradeable",
];

pub fn reconcile(context: &Context, mut hosted: Value) -> Result<()> {
    if hosted.is_terminating() {
        return tear_down(context, hosted);
    }
    let scripted = match context.step(step::ACCEPT) {
        Step::Wait => return Ok(()),
        Step::Fail(failure) => Some(failure),
        Step::Go => None,
    };
    write_back(context, &mut hosted)?;
    // A trial of the checks tells whether the annotation can share a write with the other fields.
    let availability =
        check(context, &mut hosted.clone(), scripted.clone()).ok().map(|_| availability(context, &hosted));
    if availability == Some(Step::Go) {
        hosted["metadata"]["annotations"][HAS_BEEN_AVAILABLE] = json!("true");
    }
    context.save(&mut hosted)?;

    let outcome = check(context, &mut hosted, scripted);
    if let (Ok(wanted), Some(availability)) = (&outcome, availability) {
        create_control_plane_namespace(context, &hosted)?;
        secrets::claim(context, &hosted)?;
        let has_components = run_control_plane(context, &mut hosted, availability)?;
        private_link::report(context, &mut hosted);
        version::advance(context, &mut hosted, *wanted, has_components);
    }
    context.save_status(&mut hosted)?;

    // The outcome of the pass is a write of its own, after the checks.
    match outcome {
        Err(Stop::Held) => return Ok(()),
        Err(Stop::Error(error)) => {
            report(&mut hosted, "ReconciliationSucceeded", Some(&Failure::new("ReconciliationError", error)))
        }
        Ok(_) | Err(Stop::Quietly) => report(&mut hosted, "ReconciliationSucceeded", None),
    };
    context.save_status(&mut hosted)
}

/// Why a pass does not go on to the control plane.
enum Stop {
    /// A test holds it.
    Held,
    /// A check has said why, and the pass counts as a success.
    Quietly,
    Error(String),
}

/// What the operator, and the webhook that comes with it, add to the object.
fn write_back(context: &Context, hosted: &mut Value) -> Result<()> {
    hosted.add_to_metadata("finalizers", json!(FINALIZER));
    hosted["metadata"]["annotations"]["hypershift.openshift.io/management-platform"] = json!("BareMetal");
    canonical::respell(hosted, &["/spec/etcd/managed/storage/persistentVolume/size"], canonical::quantity);
    let random = uuid::Uuid::new_v4().to_string();
    let infra_id = format!("{}-{}", hosted.name(), &random[..5]);
    let spec = &mut hosted["spec"];
    default(&mut spec["clusterID"], &random);
    default(&mut spec["infraID"], &infra_id);
    default(&mut spec["networking"]["allocateNodeCIDRs"], "Disabled");
    if spec.text("/platform/type") == "KubeVirt" {
        default(&mut spec["platform"]["kubevirt"]["generateID"], &random[26..]);
        if spec["platform"]["kubevirt"]["baseDomainPassthrough"] == true {
            default(&mut spec["dns"]["baseDomain"], APPS_DOMAIN);
        }
        secrets::default_encryption(context, hosted)?;
    }
    Ok(())
}

fn default(field: &mut Value, value: &str) {
    if field.as_str().unwrap_or_default().is_empty() {
        *field = json!(value);
    }
}

fn refresh_copies(hosted: &mut Value) {
    for name in COPIED {
        match hosted.condition(name).cloned() {
            Some(old) => hosted.set_condition(name, old.text("/status"), old.text("/reason"), old.text("/message")),
            None => hosted.set_condition(name, "Unknown", "StatusUnknown", "The hosted control plane is not found"),
        };
    }
}

/// Reports on the operator's own checks, and returns the release to run if none of them stops it.
fn check(context: &Context, hosted: &mut Value, scripted: Option<Failure>) -> Result<Version, Stop> {
    let running = version::desired(hosted);
    let lookup = checks::release(context, hosted).ok_or(Stop::Held)?;
    let lookup = checks::missing_pull_secret(context, hosted).map_or(lookup, Err);
    if let Err(Failure { reason, message }) = &lookup
        && Era::of(context, hosted) == Era::Older
        && [checks::NOT_IN_REGISTRY, "SecretNotFound"].contains(&reason.as_str())
    {
        return Err(Stop::Error(message.clone()));
    }
    refresh_copies(hosted);
    let release = lookup.and_then(|wanted| checks::downgrade(running, wanted).map_or(Ok(wanted), Err));
    let configuration = scripted.or_else(|| checks::configuration(context, hosted));
    let pause = checks::pause(context, hosted);
    report(hosted, "SupportedHostedCluster", None);
    report(hosted, "ValidConfiguration", configuration.as_ref());
    report(hosted, "ValidReleaseImage", release.as_ref().err());
    report(hosted, "ReconciliationActive", pause.as_ref());

    let held = release.as_ref().ok().and_then(|&wanted| checks::held_upgrade(hosted, running, wanted));
    let blocker = configuration.clone().or(release.clone().err()).or(pause).or(held);
    match &blocker {
        Some(blocker) => _ = hosted.set_condition("Progressing", "False", "Blocked", &blocker.message),
        None => version::note_progress(hosted),
    }
    let invalid = configuration.map(|failure| format!("configuration is invalid: {}", failure.message));
    match invalid.or_else(|| checks::missing_secret(context, hosted)) {
        Some(error) => Err(Stop::Error(error)),
        None => release.ok().filter(|_| blocker.is_none()).ok_or(Stop::Quietly),
    }
}

fn availability(context: &Context, hosted: &Value) -> Step {
    match context.step(step::AVAILABLE) {
        Step::Wait if hosted.is_true("Available") => Step::Go,
        step => step,
    }
}

/// Says whether the components that need the API server run.
fn run_control_plane(context: &Context, hosted: &mut Value, availability: Step) -> Result<bool> {
    let obstacle = match availability {
        Step::Go => None,
        Step::Wait => Some(Failure::new("WaitingForAvailable", "Waiting for the hosted control plane to be healthy")),
        Step::Fail(failure) => Some(failure),
    };
    for name in ["Available", "EtcdAvailable", "KubeAPIServerAvailable"] {
        report(hosted, name, obstacle.as_ref());
    }
    report(hosted, "InfrastructureReady", None);
    note(hosted, "Degraded", obstacle.is_some(), "kube-apiserver deployment has 1 unavailable replicas");
    let has_components = obstacle.is_none() && start_components(context, hosted);
    if obstacle.is_none() {
        configuration::report_on_logins(context, hosted);
        hosted["status"]["controlPlaneEndpoint"] = secrets::endpoint(context, hosted);
        if context.step(step::KUBECONFIG) == Step::Go {
            secrets::publish(context, hosted, has_components)?;
        }
    }
    let no_ignition = Failure::new("NotFound", "Ignition server deployment not found");
    report(hosted, "IgnitionEndpointAvailable", (!has_components).then_some(&no_ignition));
    Ok(has_components)
}

fn start_components(context: &Context, hosted: &Value) -> bool {
    Era::of(context, hosted) == Era::Current
        || hosted.is_true("IgnitionEndpointAvailable")
        || context.slow_step(step::COMPONENTS, Duration::from_secs(2)) == Step::Go
}

fn control_plane_namespace(hosted: &Value) -> Key {
    NAMESPACE.key("", &format!("{}-{}", hosted.namespace(), hosted.name().replace('.', "-")))
}

fn create_control_plane_namespace(context: &Context, hosted: &Value) -> Result<()> {
    let key = control_plane_namespace(hosted);
    if context.cached(&key).is_some() {
        return Ok(());
    }
    let owner = format!("{}/{}", hosted.namespace(), hosted.name());
    context.create_if_absent(&key.object(json!({"metadata": {"annotations": {CLUSTER_ANNOTATION: owner}}})))
}

/// Every pool of the cluster goes, then the control plane's namespace, then the finalizer.
fn tear_down(context: &Context, mut hosted: Value) -> Result<()> {
    let pools = pools_of(context, &hosted);
    if !pools.is_empty() {
        return pools.iter().filter(|pool| !pool.is_terminating()).try_for_each(|pool| context.delete(&pool.key()));
    }
    let remaining = match context.step(step::TEARDOWN) {
        Step::Go => None,
        Step::Wait => Some(Failure::new("RemainingCloudResources", "Remaining resources: persistent-volumes")),
        Step::Fail(failure) => Some(failure),
    };
    if remaining.is_some() {
        report(&mut hosted, "CloudResourcesDestroyed", remaining.as_ref());
        return context.save_status(&mut hosted);
    }
    if let Some(namespace) = context.cached(&control_plane_namespace(&hosted)) {
        if !namespace.is_terminating() {
            context.delete(&namespace.key())?;
        }
        if context.has(&namespaces::STAND_IN) {
            return Ok(());
        }
    }
    hosted.remove_finalizer(FINALIZER);
    context.save(&mut hosted)
}
