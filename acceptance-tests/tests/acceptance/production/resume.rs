//! A create, an update or a destroy that is cut off.

use acceptance_tests::*;
use sandbox::proxy::Fault;
use sandbox::stand_ins::hypershift::step;

use super::{assert_nothing_is_left, fingerprint};
use crate::hcl::{CLUSTER, WORKERS, cluster};

const HASTY: &str = "timeouts { create = \"3s\" }\n";

/// Applies `hcl` with the cluster's API server held back, and gives the running command once the objects exist.
fn start_stuck_create(test: &Test, hcl: String) -> Running {
    test.script(HOSTED_CLUSTER, "hc").hold(step::AVAILABLE);
    let mut apply = test.config(hcl).start_apply();
    apply.until("the pool exists", || test.exists(NODE_POOL, "hc"));
    apply
}

fn time_out(test: &Test, more: &str) -> Outcome {
    let outcome = start_stuck_create(test, cluster(&format!("{WORKERS}{HASTY}{more}"))).finish().expect_failure();
    outcome.assert_error(&["timed out"]);
    outcome
}

fn finish(test: &Test, more: &str) -> Outcome {
    test.script(HOSTED_CLUSTER, "hc").release(step::AVAILABLE);
    test.config(cluster(&format!("{WORKERS}{more}"))).apply()
}

fn two_timeouts_later_the_same_cluster_is_finished(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    let dependant = "resource \"terraform_data\" \"next\" { input = hcp_hosted_cluster.hc.id }";
    let first = start_stuck_create(&test, cluster(&format!("{WORKERS}{HASTY}")) + dependant).finish().expect_failure();
    first.assert_error(&["timed out after 3s", "HostedCluster", "Available=False"]);
    assert_eq!(test.addresses(), [CLUSTER]);
    let original = fingerprint(&test);

    time_out(&test, "").assert_warning(&["did not finish", "nothing is deleted"]);
    finish(&test, "").assert_warning(&["Resuming"]);
    assert_eq!(fingerprint(&test), original);
    assert_eq!(test.state(CLUSTER)["infra_id"], original.1);
    assert!(proxy.requests().iter().all(|request| request.method != "DELETE"));
}

fn an_interrupted_create_goes_on_in_place(cli: Cli) {
    let test = Test::new(cli);
    start_stuck_create(&test, cluster(WORKERS)).interrupt().expect_failure();
    let original = fingerprint(&test);
    assert_eq!(test.state(CLUSTER)["provisioned"], false);
    assert_eq!(test.plan().actions(), [format!("update {CLUSTER}")]);
    finish(&test, "");
    assert_eq!((fingerprint(&test), &test.state(CLUSTER)["provisioned"]), (original, &json!(true)));
}

fn a_killed_create_is_resumed_with_the_configuration_of_today(cli: Cli) {
    let test = Test::new(cli);
    let first = format!("{WORKERS}node_pool \"gpu\" {{ replicas = 1 }}\napi_dns_name = \"api.example.com\"");
    let mut apply = start_stuck_create(&test, cluster(&first));
    apply.until("both pools exist", || test.exists(NODE_POOL, "hc-gpu"));
    apply.kill().expect_failure();
    let original = fingerprint(&test);

    test.config(cluster(&format!("{WORKERS}fips = true"))).apply_fails().assert_error(&["fips", "import"]);
    finish(&test, "labels = { team = \"a\" }");
    assert_eq!((fingerprint(&test), test.names(NODE_POOL)), (original, vec!["hc".to_owned()]));
    let stored = test.get(HOSTED_CLUSTER, "hc");
    assert_eq!((stored.label("team"), stored.text("/spec/kubeAPIServerDNSName")), ("a", ""));
}

fn destroy_covers_a_create_that_timed_out_or_was_interrupted(cli: Cli) {
    let test = Test::new(cli);
    time_out(&test, "");
    test.destroy();
    assert_nothing_is_left(&test);
    start_stuck_create(&test, cluster(WORKERS)).interrupt().expect_failure();
    test.destroy();
    assert_nothing_is_left(&test);
}

fn an_immutable_edit_after_a_timeout_deletes_nothing_unless_allowed(cli: Cli) {
    let test = Test::new(cli);
    time_out(&test, "");
    let original = fingerprint(&test);
    test.config(cluster(&format!("{WORKERS}fips = true"))).apply_fails().assert_error(&["allow_replace"]);
    assert_eq!(fingerprint(&test), original);
    finish(&test, "fips = true\nallow_replace = true");
    assert_ne!(fingerprint(&test).0, original.0);
}

fn create_before_destroy_resumes_too(cli: Cli) {
    let test = Test::new(cli);
    let order = "lifecycle { create_before_destroy = true }";
    time_out(&test, order);
    let original = fingerprint(&test);
    finish(&test, order);
    assert_eq!(fingerprint(&test), original);
}

fn a_workspace_whose_create_was_taken_over_deletes_nothing(cli: Cli) {
    let test = Test::new(cli);
    time_out(&test, "");
    // As when the run could not reach the cluster to mark the object as held.
    test.patch(
        HOSTED_CLUSTER,
        "hc",
        json!({"metadata": {"annotations": {"terraform-provider-hcp/unfinished": "true"}}}),
    );
    let original = fingerprint(&test);
    let other = test.sibling();
    finish(&other, "");
    test.plan().assert_warning(&["no longer ours"]);
    test.destroy();
    assert_eq!(fingerprint(&test), original);
}

fn a_refused_or_half_heard_create_leaves_no_orphan(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    proxy.inject(Fault::Status(403), 1, |request| {
        request.is_write() && request.method == "POST" && request.path.contains("/hostedclusters")
    });
    test.config(cluster(WORKERS)).apply_fails().assert_error(&["create HostedCluster", "403"]);
    assert_eq!((test.addresses().len(), test.names(SECRET).len()), (0, 0));

    proxy.inject(Fault::DropReply, 4, |request| request.is_write() && request.method == "POST");
    assert!(test.apply().warnings().is_empty());
    assert_eq!(test.names(NODE_POOL), ["hc"]);
}

fn a_killed_update_is_waited_for_again(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster(WORKERS)).apply();
    let machines = test.script(NODE_POOL, "hc");
    machines.hold(step::MACHINES);
    let mut apply = test.config(cluster("node_pool \"default\" { replicas = 3 }")).start_apply();
    apply.until("the pool is scaled", || test.get(NODE_POOL, "hc").number("/spec/replicas") == 3);
    apply.kill();

    let hasty = cluster("node_pool \"default\" { replicas = 3 }\ntimeouts { update = \"3s\" }");
    test.config(hasty).apply_fails().assert_error(&["timed out", "2 available node(s), and should have 3"]);
    assert!(!test.is_tainted(CLUSTER));
    machines.release(step::MACHINES);
    test.config(cluster("node_pool \"default\" { replicas = 3 }")).apply();
}

fn an_interrupted_destroy_needs_no_client_and_the_next_removes_the_secrets(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster(WORKERS)).apply();
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::TEARDOWN);
    let mut destroy = test.start_destroy();
    destroy.until("the delete has begun", || test.get(HOSTED_CLUSTER, "hc").is_terminating());
    destroy.interrupt().expect_failure();
    test.apply_fails().assert_error(&["being deleted", "hypershift.openshift.io/finalizer"]);

    // With an owner that stays, the garbage collector leaves this one to the provider.
    let keeper = test.create(CONFIG_MAP, "keeper", json!({}));
    test.patch(SECRET, "hc-pull-secret", json!({"metadata": {"ownerReferences": [keeper.owner_reference()]}}));
    operator.release(step::TEARDOWN);
    test.wait_until_gone(HOSTED_CLUSTER, "hc");
    assert!(test.exists(SECRET, "hc-pull-secret"));
    test.destroy();
    assert_nothing_is_left(&test);
}

on_both_clis!(
    two_timeouts_later_the_same_cluster_is_finished,
    an_interrupted_create_goes_on_in_place,
    a_killed_create_is_resumed_with_the_configuration_of_today,
    destroy_covers_a_create_that_timed_out_or_was_interrupted,
    an_immutable_edit_after_a_timeout_deletes_nothing_unless_allowed,
    create_before_destroy_resumes_too,
    a_workspace_whose_create_was_taken_over_deletes_nothing,
    a_refused_or_half_heard_create_leaves_no_orphan,
    a_killed_update_is_waited_for_again,
    an_interrupted_destroy_needs_no_client_and_the_next_removes_the_secrets,
);
