//! Reconciles a DPFHCPProvisioner.

use anyhow::Result;
use serde_json::{Value, json};

use super::{FINALIZER, hosted, referenced, step, validation};
use crate::kinds::{DPF_PROVISIONER_CONFIG, DPU_DEPLOYMENT};
use crate::stand_ins::hypershift::release::Version;
use crate::{Context, Failure, Object, Step};

const IGNITION: &str = "IgnitionConfigured";
const UPGRADING: &str = "HostedClusterUpgrading";

const COPIED: [(&str, &str); 4] = [
    ("Available", "HostedClusterAvailable"),
    ("Progressing", "HostedClusterProgressing"),
    ("Degraded", "HostedClusterDegraded"),
    ("ValidReleaseImage", "ValidReleaseImage"),
];

pub fn reconcile(context: &Context, mut provisioner: Value) -> Result<()> {
    // Without its Config the operator does nothing at all, not even for a deletion.
    let Some(config) = context.cached(&DPF_PROVISIONER_CONFIG.key("", "default")) else { return Ok(()) };
    if provisioner.is_terminating() {
        provisioner["status"]["phase"] = json!("Deleting");
        context.save_status(&mut provisioner)?;
        if context.step(step::TEARDOWN) == Step::Go && hosted::tear_down(context, &provisioner)? {
            provisioner.remove_finalizer(FINALIZER);
        }
        return context.save(&mut provisioner);
    }
    if context.step(step::ACCEPT) != Step::Go {
        return Ok(());
    }
    provisioner.add_to_metadata("finalizers", json!(FINALIZER));
    context.save(&mut provisioner)?;
    validation::validate(context, &mut provisioner, &config);
    if !validation::has_failed(&provisioner) && expose(context, &mut provisioner, &config) {
        hosted::make_cluster(context, &provisioner)?;
        if let Some(cluster) = hosted::cluster(context, &provisioner) {
            follow(context, &mut provisioner, &cluster)?;
        }
    }
    provisioner["status"]["phase"] = json!(phase(&provisioner));
    context.save_status(&mut provisioner)
}

/// Sets a condition that is true unless there is a failure, and says whether it is true.
fn report(provisioner: &mut Value, condition: &str, outcome: Result<&str, Failure>) -> bool {
    match &outcome {
        Ok(reason) => provisioner.set_condition(condition, "True", reason, ""),
        Err(Failure { reason, message }) => provisioner.set_condition(condition, "False", reason, message),
    };
    outcome.is_ok()
}

/// Says whether the operator may go on.
fn expose(context: &Context, provisioner: &mut Value, config: &Value) -> bool {
    let outcome = match provisioner.text("/spec/virtualIP") {
        "" => return true,
        _ if config["spec"]["disableMetalLB"] == true => Ok("MetalLBDisabled"),
        _ if provisioner.is_true("MetalLBConfigured") => Ok("MetalLBReady"),
        _ => hosted::make_pool(context, provisioner).map(|()| "MetalLBReady"),
    };
    report(provisioner, "MetalLBConfigured", outcome)
}

fn follow(context: &Context, provisioner: &mut Value, cluster: &Value) -> Result<()> {
    let reference = json!({"apiVersion": cluster["apiVersion"], "kind": "HostedCluster", "name": cluster.name(), "namespace": cluster.namespace()});
    provisioner["status"]["hostedClusterRef"] = reference;
    let wanted = provisioner.text("/spec/ocpReleaseImage").to_owned();
    let latest = &cluster["status"]["controlPlaneVersion"]["history"][0];
    // A tag is compared by its version, so another image of the running version passes for done at once.
    let is_release = if wanted.contains('@') {
        latest["image"] == wanted
    } else {
        Version::parse(latest.text("/version")) == Version::of_image(&wanted)
    };
    let is_at_release = latest["state"] == "Completed" && is_release;
    // An upgrade in progress takes no further change of release, and leaves the copied conditions as they were.
    if provisioner.is_true(UPGRADING) {
        if !is_at_release || cluster.is_true("ClusterVersionProgressing") {
            return Ok(());
        }
        provisioner.set_condition(UPGRADING, "False", "UpgradeComplete", &format!("Upgrade to {wanted} complete"));
    } else if cluster.text("/spec/release/image") != wanted {
        hosted::set_release(context, provisioner)?;
        provisioner.set_condition(UPGRADING, "True", "UpgradeInProgress", &format!("Upgrading to {wanted}"));
        report(provisioner, IGNITION, Err(Failure::new("ReleaseImageUpdated", "Ignition invalidated by the upgrade")));
        conclude(provisioner, false);
        return Ok(());
    }
    for (condition, copy) in COPIED.iter().filter_map(|(name, copy)| Some((cluster.condition(name)?, copy))) {
        provisioner.set_condition(
            copy,
            condition.text("/status"),
            condition.text("/reason"),
            condition.text("/message"),
        );
    }
    let injected = hosted::inject_kubeconfig(context, provisioner);
    if let Ok(name) = &injected {
        provisioner["status"]["kubeConfigSecretRef"] = json!({"name": name});
    }
    if report(provisioner, "KubeConfigInjected", injected.map(|_| "Injected")) && cluster.is_true("Available") {
        let key = referenced(provisioner, "dpuDeploymentRef", DPU_DEPLOYMENT);
        let missing = || Failure::new("IgnitionGenerationFailed", format!("failed to get {key}: not found"));
        let outcome = context.cached(&key).map(|_| "IgnitionGenerated").ok_or_else(missing);
        if outcome.is_ok() {
            hosted::generate_ignition(context, provisioner)?;
        }
        report(provisioner, IGNITION, outcome);
    }
    conclude(provisioner, is_at_release);
    Ok(())
}

/// `Ready` names no generation.
fn conclude(provisioner: &mut Value, is_at_release: bool) {
    let stages = [
        (provisioner.is_true("HostedClusterAvailable"), "HostedClusterNotReady"),
        (provisioner.is_true("KubeConfigInjected"), "KubeConfigNotInjected"),
        (provisioner.is_true(IGNITION), "IgnitionNotConfigured"),
        (is_at_release, "ControlPlaneProgressing"),
    ];
    let ready = match stages.into_iter().find(|(done, _)| !done) {
        Some((_, reason)) => provisioner.set_condition("Ready", "False", reason, "Waiting for the hosted cluster"),
        None => provisioner.set_condition("Ready", "True", "AllComponentsOperational", ""),
    };
    ready.merge(&json!({"observedGeneration": null}));
}

fn phase(provisioner: &Value) -> &'static str {
    let has_reason =
        |condition, reason: &str| provisioner.condition(condition).is_some_and(|it| it["reason"] == reason);
    let is_connected = provisioner.is_true("HostedClusterAvailable") && provisioner.is_true("KubeConfigInjected");
    let phases = [
        (validation::has_failed(provisioner) || has_reason(IGNITION, "IgnitionGenerationFailed"), "Failed"),
        (provisioner.is_true("HostedClusterDegraded") || has_reason("HostedClusterProgressing", "Blocked"), "Error"),
        (provisioner.is_true("Ready"), "Ready"),
        (provisioner.is_true(IGNITION), "ClusterVersionProgressing"),
        (is_connected && !provisioner.is_true(UPGRADING), "GeneratingIgnition"),
        (provisioner["status"]["hostedClusterRef"].is_object(), "WaitingForControlPlane"),
    ];
    phases.into_iter().find(|(applies, _)| *applies).map_or("Pending", |(_, phase)| phase)
}
