//! Whether a provisioner is ready for its present spec. Its phase can lag, and no phase is final, so its conditions
//! decide.

use engine::Readiness;
use engine::kubernetes::{Condition, Object, Query, Snapshot};

use super::changes::Changes;
use super::preflight::NO_CONFIG;
use super::settings::WaitFor;
use super::{Provisioner, services};
use crate::dpf::{CONFIG, CONFIG_NAME};
use crate::hosted::{self, Rollout};

/// The conditions that need a person's attention: each with the status that means failure, and with advice.
const FAILURES: [(&str, bool, &str); 8] = [
    ("DPUClusterMissing", true, "Declare it as a dpf_cluster, and refer to that in `dpu_cluster`."),
    ("ClusterTypeValid", false, "The DPUCluster must have the type static."),
    ("DPUClusterInUse", true, "Remove the other provisioner, or give each its own dpf_cluster."),
    ("SecretsValid", false, "Restore the Secret that it names."),
    (
        "BlueFieldOCPLayerImageFound",
        false,
        "Check that the pull secret opens the layer image's repository, and that this has the release's version. \
         Or set `machine_os_url`.",
    ),
    (
        "MetalLBConfigured",
        false,
        "The operator's pool needs MetalLB in openshift-operators, and an address that is in no other pool. Or set \
         `disable_metallb` in a dpf_provisioner_config, and declare a metallb_pool.",
    ),
    ("KubeConfigInjected", false, "If the DPUCluster names another kubeconfig, remove its `spec.kubeconfig`."),
    ("IgnitionConfigured", false, "Ignition needs the DPUDeployment, its DPUFlavor, and the one DPFOperatorConfig."),
];

/// The conditions that explain a wait: each with the status at which it is shown.
const STAGES: [(&str, bool); 8] = [
    ("Ready", false),
    ("BlueFieldOCPLayerImageFound", false),
    ("MetalLBConfigured", false),
    ("HostedClusterAvailable", false),
    ("HostedClusterDegraded", true),
    ("KubeConfigInjected", false),
    ("IgnitionConfigured", false),
    ("HostedClusterUpgrading", true),
];

pub fn queries(provisioner: &Provisioner) -> Vec<Query> {
    let own = [CONFIG.named(CONFIG_NAME), provisioner.dpu_cluster()].map(Query::from).into_iter();
    match provisioner.wait_for {
        WaitFor::Nothing => Vec::new(),
        WaitFor::Ready => own.collect(),
        WaitFor::Services => own.chain(services::queries(&provisioner.dpu_deployment())).collect(),
    }
}

pub fn of(provisioner: &Provisioner, main: &Object, live: &Snapshot) -> Readiness {
    let changes = Changes::noted(main);
    if let Some(ignition) = changes.outdated_ignition(provisioner, live) {
        return Readiness::Pending(format!("{} still has the old credentials.", ignition.key));
    }
    if provisioner.wait_for == WaitFor::Nothing {
        return Readiness::Ready;
    }
    if live.get(&CONFIG.named(CONFIG_NAME)).is_none() {
        return Readiness::Failed(NO_CONFIG.to_owned());
    }
    // Read the HostedCluster itself, because the provisioner's copies of its conditions are not updated during an
    // upgrade.
    let hosted = provisioner.made(&provisioner.hosted_cluster(), live);
    let hosted = hosted.filter(|hosted| hosted.text("spec.release.image") == Some(&provisioner.release_image));
    if let Some((condition, advice)) = failure(main) {
        return Readiness::Failed(format!("{}: {condition}\n{advice} Then apply again.", main.key));
    }
    if let Some(blocker) = hosted.and_then(|hosted| hosted::blocker(hosted).or_else(|| too_old(hosted))) {
        return Readiness::Failed(blocker);
    }
    // The phase `Ready` has no `observedGeneration`, so just after a change it is still about the earlier spec.
    let is_upgrading = main.condition("HostedClusterUpgrading").is_some_and(|condition| condition.is_true());
    if main.text("status.phase") != Some("Ready") || !main.is("IgnitionConfigured") || is_upgrading || hosted.is_none()
    {
        return Readiness::Pending(progress(main, hosted.filter(|_| is_upgrading)));
    }
    if changes.awaits_ignition(provisioner, live) {
        return Readiness::Pending(format!("{} has yet to make its ignition with the new credentials.", main.key));
    }
    let release = &provisioner.release_image;
    if let Some((hosted, baseline)) = hosted.zip(changes.baseline) {
        let has_begun = Rollout::of_release(hosted, release, Some(&baseline)).is_some();
        if !has_begun || Rollout::of_control_plane(hosted).is_some_and(|rollout| !rollout.is_completed()) {
            return Readiness::Pending(format!("{} is rolling out {release}.", hosted.key));
        }
    }
    let key = provisioner.dpu_cluster();
    match live.get(&key).and_then(|cluster| cluster.text("status.phase")) {
        Some("Ready") if provisioner.wait_for == WaitFor::Services => {
            services::readiness(&provisioner.dpu_deployment(), live)
        }
        Some("Ready") => Readiness::Ready,
        phase => Readiness::Pending(format!(
            "{} is ready, but {key} is {}. The DPF operator must be able to reach the hosted cluster's API.",
            main.key,
            phase.unwrap_or("without a status")
        )),
    }
}

/// Says so if the cluster's release is too old for the operator, which waits for `status.controlPlaneVersion`. A
/// release that has this field writes it long before `status.version`, so it will not appear later.
fn too_old(hosted: &Object) -> Option<String> {
    let reports_version = Rollout::newest(hosted).is_some_and(|rollout| rollout.version().is_some());
    (reports_version && Rollout::of_control_plane(hosted).is_none()).then(|| {
        format!(
            "{} runs, but has no `status.controlPlaneVersion`, without which the provisioner never becomes ready. \
             Use a `release_image` and a HyperShift operator that report it, as those of OpenShift 4.22 do.",
            hosted.key
        )
    })
}

fn failure(main: &Object) -> Option<(Condition<'_>, &'static str)> {
    FAILURES.iter().find_map(|(name, bad, advice)| {
        let condition = main.current(name).filter(|it| has_status(it, *bad) && !may_clear(it))?;
        Some((condition, *advice))
    })
}

fn has_status(condition: &Condition, status: bool) -> bool {
    if status { condition.is_true() } else { condition.is_false() }
}

/// Whether the operator's retries may be enough.
fn may_clear(condition: &Condition) -> bool {
    let mentions = |words: &[&str]| words.iter().any(|word| condition.message().contains(word));
    match condition.name() {
        "BlueFieldOCPLayerImageFound" => condition.reason() == "RegistryAccessError",
        "MetalLBConfigured" => mentions(&["failed calling webhook"]),
        "KubeConfigInjected" => condition.reason() != "InjectionFailed",
        // Generation also fails while the new cluster's ignition server does not answer yet, and that clears by itself.
        "IgnitionConfigured" => {
            condition.reason() != "IgnitionGenerationFailed"
                || !mentions(&["DPUDeployment", "DPUFlavor", "DPFOperatorConfig"])
        }
        _ => false,
    }
}

fn progress(main: &Object, upgrading: Option<&Object>) -> String {
    let Some(phase) = main.text("status.phase") else {
        return format!(
            "{} has no status yet. If this lasts, check that the provisioner operator is running.",
            main.key
        );
    };
    if phase == "Ready" && upgrading.is_none() {
        return format!("The operator has not answered the change to {} yet.", main.key);
    }
    let stages = STAGES.iter().filter_map(|(name, status)| main.condition(name).filter(|it| has_status(it, *status)));
    let mut text = format!("{} is in the phase {phase}.", main.key);
    text.extend(stages.map(|stage| format!("\n  {stage}")));
    if let Some(rollout) = upgrading.and_then(|it| it.condition("ClusterVersionProgressing")).filter(Condition::is_true)
    {
        text += &format!("\n  {rollout}\nThe upgrade ends with the cluster's operators, which need DPUs to run on.");
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::dpf::PROVISIONER;

    #[test]
    fn only_a_current_failure_that_no_retry_mends_ends_the_wait() {
        let fails = |name: &str, status: &str, reason: &str, message: &str, generation: i64| {
            let condition = json!({ "type": name, "status": status, "reason": reason, "message": message, "observedGeneration": generation });
            let main = json!({ "metadata": { "generation": 2 }, "status": { "conditions": [condition] } });
            failure(&Object::new(PROVISIONER, main)).is_some()
        };
        assert!(fails("DPUClusterMissing", "True", "DPUClusterNotFound", "", 2));
        assert!(!fails("DPUClusterMissing", "False", "DPUClusterFound", "", 2));
        assert!(fails("BlueFieldOCPLayerImageFound", "False", "VersionNotFound", "", 2));
        assert!(!fails("BlueFieldOCPLayerImageFound", "False", "VersionNotFound", "", 1));
        assert!(!fails("BlueFieldOCPLayerImageFound", "False", "RegistryAccessError", "", 2));
        assert!(fails("MetalLBConfigured", "False", "CreatingIPAddressPool", "denied the request", 2));
        assert!(!fails("MetalLBConfigured", "False", "CreatingIPAddressPool", "failed calling webhook", 2));
        assert!(fails("IgnitionConfigured", "False", "IgnitionGenerationFailed", "failed to get DPUFlavor", 2));
        assert!(!fails("IgnitionConfigured", "False", "IgnitionGenerationFailed", "connection refused", 2));
        assert!(!fails("KubeConfigInjected", "False", "KubeconfigPending", "", 2));
        assert!(!fails("HostedClusterDegraded", "True", "UnavailableReplicas", "", 2));
    }
}
