//! The stand-in for the provisioner operator, held against a recording of the real one.

use acceptance_tests::*;

use super::{provision_by_hand, with_dpf};
use crate::replay::recording::{self, Event};
use crate::replay::stand_ins::await_agreement;

/// The conditions by which the provider ends a wait.
const CONDITIONS: [&str; 9] = [
    "BlueFieldOCPLayerImageFound",
    "ClusterTypeValid",
    "DPUClusterInUse",
    "DPUClusterMissing",
    "HostedClusterUpgrading",
    "IgnitionConfigured",
    "KubeConfigInjected",
    "Ready",
    "SecretsValid",
];

fn outline(provisioner: &Value) -> Value {
    let conditions = CONDITIONS.iter().filter_map(|name| {
        let condition = provisioner.condition(name)?;
        Some(format!("{name}={} has_generation={}", condition["status"], condition["observedGeneration"].is_i64()))
    });
    json!({"phase": provisioner["status"]["phase"], "conditions": Vec::from_iter(conditions)})
}

#[test]
#[ignore = "needs upstream/recordings"]
fn a_mistyped_release_and_its_correction_are_played_as_recorded() {
    let test = with_dpf(Cli::Terraform);
    test.script(HOSTED_CLUSTER, "dpu").report("ClusterVersionProgressing", "False", "AsExpected", "DPUs have joined");
    provision_by_hand(&test, "dpu");
    let lines = recording::read("main/dpf-bad-upgrade");
    for (number, release) in [(46, "4.18.28"), (59, "4.18.999"), (87, "4.18.28")] {
        let Event::Modified { object: real } = &lines[number - 1].event else { panic!("line {number} has no object") };
        let image = RELEASE_IMAGE.replace("4.18.28", release);
        test.patch(DPF_PROVISIONER, "dpu", json!({"spec": {"ocpReleaseImage": image}}));
        await_agreement(outline, || test.get(DPF_PROVISIONER, "dpu"), real, &format!("line {number}"));
    }
}
