//! A cluster moves only between releases that OpenShift supports moving between.

use acceptance_tests::*;

use crate::dpf::{dpu_cluster, provisioner, with_dpf};
use crate::hcl::{CLUSTER, WORKERS, cluster};
use crate::production::upgrades::{at, image};

const ALLOWED: &str = "allow_unsupported_upgrade = true";

fn upgrade_from_outside(test: &Test, version: &str) {
    test.patch(HOSTED_CLUSTER, "hc", json!({"spec": {"release": {"image": image(version)}}}));
    test.wait_for(HOSTED_CLUSTER, "hc", |cluster| {
        let newest = &cluster["status"]["version"]["history"][0];
        newest["version"] == version && newest["state"] == "Completed"
    });
}

fn a_skipped_minor_and_an_earlier_patch_need_permission(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster(WORKERS)).apply();
    test.config(at("4.21.0", WORKERS)).plan_fails().assert_error_at("release_image", &["skip a minor version"]);
    let pinned = format!("node_pool \"default\" {{ release_image = {:?} }}", image("4.17.9"));
    test.config(cluster(&pinned)).plan_fails().assert_error(&["NodePool", "cannot be downgraded"]);

    let first_digest = test.get(HOSTED_CLUSTER, "hc")["status"]["version"]["history"][0]["image"].to_string();
    let saved = test.config(cluster(&format!("{WORKERS}labels = {{ team = \"a\" }}"))).plan();
    upgrade_from_outside(&test, "4.18.30");
    let words = ["4.18.30 is running", "downgrade to 4.18.28", "allow_unsupported_upgrade"];
    test.apply_fails_with(&[saved.file()]).assert_error(&words);
    // The configuration is unchanged, so the plan only warns, and a destroy can still be planned.
    test.config(cluster(WORKERS)).plan().assert_warning(&words);
    test.apply_fails().assert_error(&words);
    test.config(cluster(WORKERS).replace("local.release_image", &first_digest)).plan_fails().assert_error(&words);
    assert_eq!(test.get(HOSTED_CLUSTER, "hc").text("/spec/release/image"), image("4.18.30"));

    test.config(cluster(&[WORKERS, ALLOWED].concat())).apply();
    assert_eq!(test.state(CLUSTER)["version"], "4.18.28");
    test.config(at("4.20.0", &[WORKERS, ALLOWED].concat())).apply();
    assert_eq!(test.state(CLUSTER)["version"], "4.20.0");
}

fn a_provisioner_has_the_same_rules(cli: Cli) {
    let test = with_dpf(cli);
    let with = |version, more| {
        let release = format!("release_image = {:?}", image(version));
        test.config(dpu_cluster("dpu") + &provisioner("dpu", &[&release, "depends_on = [dpf_cluster.dpu]", more]))
    };
    with("4.18.28", "").apply();
    with("4.20.0", "").plan_fails().assert_error_at("release_image", &["skip a minor version"]);
    with("4.18.27", "").plan_fails().assert_error_at("release_image", &["downgrade to 4.18.27"]);
    assert_eq!(with("4.20.0", ALLOWED).plan().actions(), ["update dpf_provisioner.dpu"]);
}

on_both_clis!(a_skipped_minor_and_an_earlier_patch_need_permission, a_provisioner_has_the_same_rules);
