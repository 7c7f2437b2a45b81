//! What depends on the release of a product's operator, with OLM installing and upgrading that operator.

use acceptance_tests::*;
use sandbox::stand_ins::{garbage_collector, namespaces, olm};

use super::sandbox_with;

#[test]
fn products_follow_their_pinned_operators() {
    let test = Test::on(Cli::Tofu, sandbox_with(&[garbage_collector::STAND_IN, namespaces::STAND_IN, olm::STAND_IN]));
    a_pinned_acm_gets_the_engine_that_it_requires(&test);
    device_classes_shrink_only_from_lvm_storage_4_21(&test.sibling());
}

fn a_pinned_acm_gets_the_engine_that_it_requires(test: &Test) {
    for (release, engine) in [("2.15", "multicluster-engine.v2.10.0"), ("2.16", "multicluster-engine.v2.11.0")] {
        let hcl = format!(
            r#"
            resource "hcp_operator" "acm" {{
              package = "advanced-cluster-management"
              channel = "release-{release}"
              version = "{release}.0"
              timeouts {{ update = "2m" }}
            }}
            resource "hcp_multicluster_hub" "this" {{
              namespace = hcp_operator.acm.namespace
              timeouts {{ create = "2m" }}
            }}"#
        );
        test.config(hcl).apply();
        let get = |key| test.sandbox().get(&key).unwrap().unwrap();
        let subscription = get(SUBSCRIPTION.key("multicluster-engine", "multicluster-engine"));
        assert_eq!(subscription.text("/spec/installPlanApproval"), "Manual");
        assert_eq!(subscription.text("/status/installedCSV"), engine);
        let hub = get(MULTI_CLUSTER_HUB.key("open-cluster-management", "multiclusterhub"));
        assert_eq!(hub.text("/status/currentVersion"), format!("{release}.0"));
    }
}

fn device_classes_shrink_only_from_lvm_storage_4_21(test: &Test) {
    let storage = |channel: &str, version: &str, classes: &str| {
        test.config(format!(
            r#"
            resource "hcp_operator" "lvms" {{
              package = "lvms-operator"
              channel = "{channel}"
              version = "{version}"
            }}
            resource "hcp_lvm_cluster" "this" {{
              namespace = hcp_operator.lvms.namespace
              {classes}
            }}"#
        ))
    };
    let vg1 = |disks: &str| format!("device_class \"vg1\" {{\ndefault = true\n{disks}\n}}\n");
    let vg2 = r#"device_class "vg2" { paths = ["/dev/sdd"] }"#;
    storage("stable-4.20", "4.20.1", &(vg1(r#"paths = ["/dev/sdb", "/dev/sdc"]"#) + vg2)).apply();
    storage("stable-4.20", "4.20.1", vg2).plan_fails().assert_error(&["cannot remove vg1, the default device class"]);

    let shrunk = vg1("paths = [\"/dev/sdb\"]\noptional_paths = [\"/dev/sde\"]");
    storage("stable-4.20", "4.20.1", &shrunk)
        .apply_fails()
        .assert_warning(&["too old", "The apply will fail here"])
        .assert_error(&["lvms-operator.v4.20.1 cannot remove the device class vg2", "4.21"])
        .assert_error(&["take /dev/sdc out of `paths`"])
        .assert_error(&["add `optional_paths`"]);

    storage("stable-4.21", "4.21.0", &shrunk).apply();
    let cluster = test.sandbox().get(&LVM_CLUSTER.key("openshift-lvm-storage", "lvmcluster")).unwrap().unwrap();
    let disks = Vec::from_iter(cluster.items("/spec/storage/deviceClasses").iter().map(|it| &it["deviceSelector"]));
    assert_eq!(disks, [&json!({"paths": ["/dev/sdb"], "optionalPaths": ["/dev/sde"]})]);
}
