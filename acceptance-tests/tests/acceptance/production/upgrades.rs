//! Day 2: scaling, pools that come and go, and upgrades.

use std::time::Duration;

use acceptance_tests::*;
use sandbox::stand_ins::hypershift::step;

use super::fingerprint;
use crate::hcl::{CLUSTER, WORKERS, cluster};

pub fn image(version: &str) -> String {
    RELEASE_IMAGE.replace("4.18.28", version)
}

pub fn at(version: &str, more: &str) -> String {
    cluster(more).replace("local.release_image", &format!("{:?}", image(version)))
}

pub fn release_of(test: &Test, pool: &str) -> String {
    test.get(NODE_POOL, pool).text("/spec/release/image").to_owned()
}

pub fn standalone_pool(version: &str) -> String {
    format!(
        r#"
        resource "hcp_node_pool" "team" {{
          name          = "team"
          namespace     = hcp_hosted_cluster.hc.namespace
          cluster_name  = hcp_hosted_cluster.hc.name
          release_image = "{}"
          replicas      = 1
        }}"#,
        image(version)
    )
}

fn a_pool_moves_between_a_fixed_size_and_a_range(cli: Cli) {
    let test = Test::new(cli);
    let pool = |size: &str| cluster(&format!("node_pool \"default\" {{\n{size}\n}}"));
    let range = |min, max| format!("autoscaling {{\n min = {min}\n max = {max}\n}}");
    test.config(pool(&format!("replicas = 2\n{}", range(2, 5))))
        .validate_fails()
        .assert_error(&["replicas", "autoscaling"]);
    test.config(pool(&range(6, 5))).validate_fails().assert_error(&["min", "max"]);
    test.config(pool(&range(0, 5))).validate_fails().assert_error(&["min", "zero"]);

    test.config(pool("replicas = 2")).apply();
    test.config(pool(&range(2, 5))).apply();
    let spec = test.get(NODE_POOL, "hc")["spec"].clone();
    assert_eq!((&spec["replicas"], &spec["autoScaling"]), (&Value::Null, &json!({"min": 2, "max": 5})));
    test.patch_status(NODE_POOL, "hc", json!({"replicas": 4}));
    test.plan().assert_empty();
    test.config(pool("replicas = 2")).apply();
    let stored = test.get(NODE_POOL, "hc");
    assert_eq!((stored.number("/status/replicas"), &stored["spec"]["autoScaling"]), (2, &Value::Null));
}

fn pools_come_and_go_and_unlisted_ones_are_left_alone(cli: Cli) {
    let test = Test::new(cli);
    let (team, gpu) = (standalone_pool("4.18.28"), "node_pool \"gpu\" { replicas = 1 }\n");
    test.config(cluster(WORKERS) + &team).apply();
    let original = fingerprint(&test);
    let plan = test.config(cluster(gpu) + &team).plan();
    assert_eq!(
        (plan.actions(), plan.unknown(CLUSTER)),
        (vec![format!("update {CLUSTER}")], vec!["available_updates".into(), "ready".into()])
    );
    test.apply();
    assert_eq!((test.names(NODE_POOL), fingerprint(&test)), (vec!["hc-gpu".to_owned(), "team".to_owned()], original));

    let greedy = format!("{gpu}node_pool \"other\" {{ name = \"team\" }}");
    test.config(cluster(&greedy) + &team).apply_fails().assert_error(&[
        "NodePool",
        "team",
        "not made by this resource",
    ]);
    test.config(cluster(gpu) + &team).apply();
    assert_eq!(test.get(NODE_POOL, "team").number("/spec/replicas"), 1);
}

fn the_control_plane_upgrades_first_even_across_an_interrupt(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster(WORKERS) + &standalone_pool("4.18.28")).apply();
    let (operator, machines) = (test.script(HOSTED_CLUSTER, "hc"), test.script(NODE_POOL, "hc"));
    operator.hold(step::UPGRADE).hold(step::ROLLOUT);
    machines.hold(step::UPDATE);
    test.config(at("4.19.3", WORKERS) + &standalone_pool("4.19.3"));
    test.plan().assert_warning(&["rolls every node of hc", "release_image"]);

    // The old release's entry is still on top of the history, and Completed.
    let mut apply = test.start_apply();
    apply.until("the operator sees the upgrade", || operator.has_reached(step::UPGRADE));
    apply.assert_runs_for(Duration::from_millis(300));
    apply.interrupt().expect_failure();
    let mut apply = test.start_apply();
    operator.release(step::UPGRADE);
    apply.until("the rollout has begun", || operator.has_reached(step::ROLLOUT));
    apply.assert_runs_for(Duration::from_millis(500));
    assert_eq!(release_of(&test, "hc"), RELEASE_IMAGE);

    operator.release(step::ROLLOUT);
    apply.until("the pool follows", || machines.has_reached(step::UPDATE));
    apply.assert_runs_for(Duration::from_millis(300));
    assert_eq!((release_of(&test, "hc"), release_of(&test, "team")), (image("4.19.3"), RELEASE_IMAGE.to_owned()));
    machines.release(step::UPDATE);
    test.finish_apply(apply);
    assert_eq!([CLUSTER, "hcp_node_pool.team"].map(|address| test.state(address)["version"].clone()), ["4.19.3"; 2]);
    assert_eq!(test.get(NODE_POOL, "hc").text("/status/version"), "4.19.3");
}

fn a_standalone_pool_waits_for_an_upgrade_that_its_cluster_does_not(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("") + &standalone_pool("4.18.28")).apply();
    test.wait_for(HOSTED_CLUSTER, "hc", |cluster| cluster.text("/status/version/history/0/state") == "Completed");
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::ROLLOUT);
    let mut apply = test.config(at("4.19.3", "") + &standalone_pool("4.19.3")).start_apply();
    apply.until("the rollout has begun", || operator.has_reached(step::ROLLOUT));
    apply.assert_runs_for(Duration::from_secs(1));
    assert_eq!(release_of(&test, "team"), RELEASE_IMAGE);
    operator.release(step::ROLLOUT);
    test.finish_apply(apply);
    assert_eq!(test.get(NODE_POOL, "team").text("/status/version"), "4.19.3");
}

fn the_plan_refuses_a_downgrade_and_unsupported_skew(cli: Cli) {
    let test = Test::new(cli);
    let pinned = |version| format!("node_pool \"old\" {{ release_image = {:?} }}", image(version));
    test.config(at("4.18.28", &pinned("4.18.29"))).validate_fails().assert_error(&["newer than its control plane"]);
    test.config(at("4.18.28", &pinned("4.14.9"))).validate_fails().assert_error(&["more than 3 minor versions"]);

    test.config(cluster(WORKERS) + &standalone_pool("4.15.9")).apply();
    test.config(at("4.17.9", WORKERS)).plan_fails().assert_error_at("release_image", &["downgraded"]);
    let stranding = at("4.19.3", WORKERS) + &standalone_pool("4.15.9");
    test.config(stranding).plan_fails().assert_error_at("release_image", &["NodePool", "team", "behind"]);
    test.config(cluster(WORKERS) + &standalone_pool("4.19.3"))
        .apply_fails()
        .assert_error(&["Upgrade the cluster first"]);
}

fn a_release_that_the_operator_refuses_can_be_taken_back(cli: Cli) {
    let test = Test::new(cli);
    let impatient =
        "provider \"hcp\" {\n failure_grace_period = \"0s\"\n kubernetes { config_path = local.kubeconfig }\n}";
    test.config(cluster(WORKERS)).apply();
    test.config(at("9.1.0", &format!("{WORKERS}allow_unsupported_upgrade = true")) + impatient)
        .apply_fails()
        .assert_error(&["ValidReleaseImage=False", "not supported"]);
    assert_eq!(release_of(&test, "hc"), RELEASE_IMAGE);
    test.config(cluster(WORKERS)).apply();
}

fn the_plan_warns_only_of_changes_that_roll_every_node(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster(WORKERS)).apply();
    let bigger = "node_pool \"default\" {\n replicas = 2\n kubevirt { memory = \"16Gi\" }\n}";
    test.config(cluster(bigger)).plan().assert_warning(&["Every node", "replaced", "kubevirt"]);
    let mirrored = format!("{WORKERS}image_mirrors = {{ \"quay.io\" = [\"mirror.example.com\"] }}");
    test.config(cluster(&mirrored)).plan().assert_warning(&["Every node", "image_mirrors"]);
    assert!(test.config(cluster("node_pool \"default\" { replicas = 5 }")).plan().warnings().is_empty());
}

on_both_clis!(
    a_pool_moves_between_a_fixed_size_and_a_range,
    pools_come_and_go_and_unlisted_ones_are_left_alone,
    the_control_plane_upgrades_first_even_across_an_interrupt,
    a_standalone_pool_waits_for_an_upgrade_that_its_cluster_does_not,
    the_plan_refuses_a_downgrade_and_unsupported_skew,
    a_release_that_the_operator_refuses_can_be_taken_back,
    the_plan_warns_only_of_changes_that_roll_every_node,
);
