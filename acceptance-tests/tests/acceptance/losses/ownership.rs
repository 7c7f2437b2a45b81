//! A name is no proof, and a state remembers what it holds.

use acceptance_tests::*;
use sandbox::proxy::Fault;
use sandbox::stand_ins::hypershift::step;

use super::*;
use crate::hcl::{CLUSTER, WORKERS};

const GPU: &str = "node_pool \"gpu\" { replicas = 1 }\n";
/// Gives a running create all the time that the provider allows for objecting to a claim.
const PATIENT: &str = "provider \"hcp\" {\n kubernetes { config_path = local.kubeconfig }\n}";

fn is_post_of_cluster(request: &sandbox::proxy::Request) -> bool {
    request.method == "POST" && request.is_write() && request.path.contains("/hostedclusters")
}

fn a_create_that_a_state_holds_cannot_be_taken_over(cli: Cli) {
    let test = Test::new(cli);
    leave_tainted(&test, GPU);
    let (original, secret) = (fingerprint(&test), stored_pull_secret(&test));

    let other = test.sibling();
    change_pull_secret(&other);
    other.config(cluster(WORKERS)).plan().assert_warning(&["a state holds"]);
    other.apply_fails().assert_error(&["already exists", "a state holds"]);
    other.destroy();
    assert_eq!((fingerprint(&test), stored_pull_secret(&test)), (original.clone(), secret));
    assert_eq!(test.names(NODE_POOL), ["hc-gpu"]);

    test.config(cluster(GPU)).apply();
    assert_eq!(fingerprint(&test), original);
}

fn a_create_that_is_running_cannot_be_taken_over(cli: Cli) {
    let test = Test::new(cli);
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::AVAILABLE);
    let mut apply = test.config(cluster(GPU)).start_apply();
    apply.until("the pool exists", || test.exists(NODE_POOL, "hc-gpu"));

    let other = test.sibling();
    other.config(cluster("") + PATIENT).apply_fails().assert_error(&["Another run is creating"]);
    assert_eq!(other.addresses(), [""; 0]);
    operator.release(step::AVAILABLE);
    test.finish_apply(apply);
    assert_eq!(test.names(NODE_POOL), ["hc-gpu"]);
}

fn the_plan_says_that_it_resumes_a_killed_create(cli: Cli) {
    let test = Test::new(cli);
    test.script(HOSTED_CLUSTER, "hc").hold(step::AVAILABLE);
    let mut apply = test.config(cluster(GPU)).start_apply();
    apply.until("the pool exists", || test.exists(NODE_POOL, "hc-gpu"));
    apply.kill();
    let other = test.sibling();
    other.config(cluster("")).plan().assert_warning(&["resumes an unfinished object", "node pools"]);
    // The name is all that the plan has to know.
    let unknown = cluster("labels = { run = terraform_data.run.id }") + "resource \"terraform_data\" \"run\" {}";
    other.config(unknown).plan().assert_warning(&["resumes an unfinished object"]);
}

fn a_refused_create_leaves_the_parts_that_it_found(cli: Cli) {
    let test = Test::new(cli);
    // As release 0.1.0 marked its parts, and as a restore brings them back.
    let owner = format!("HostedCluster {}/hc", test.namespace);
    let marked = json!({"annotations": {"terraform-provider-hcp/owner": owner}});
    let key = test.create(SECRET, ETCD_KEY, json!({"metadata": marked, "stringData": {"key": "restored"}}));
    let proxy = test.proxy();
    proxy.inject(Fault::Status(403), 1, is_post_of_cluster);
    test.config(cluster("")).apply_fails().assert_error(&["create HostedCluster", "403"]);
    assert_eq!((test.names(SECRET), test.addresses().len()), (vec![ETCD_KEY.to_owned()], 0));
    assert_eq!(test.get(SECRET, ETCD_KEY), key);

    test.apply();
    assert_eq!(test.get(SECRET, ETCD_KEY).secret_data("key"), b"restored");
}

fn the_winner_of_a_race_has_its_own_pull_secret(cli: Cli) {
    let loser = Test::new(cli);
    let proxy = loser.proxy();
    proxy.inject(Fault::Status(503), usize::MAX, is_post_of_cluster);
    let mut apply = loser.config(cluster("")).start_apply();
    apply.until("the loser has made its Secrets", || proxy.requests().iter().any(is_post_of_cluster));

    let winner = loser.sibling();
    change_pull_secret(&winner);
    winner.config(cluster("")).apply();
    let original = fingerprint(&winner);
    proxy.clear_faults();
    apply.finish().expect_failure().assert_error(&["already exists"]);
    assert_eq!(loser.addresses(), [""; 0]);
    winner.plan().assert_empty();
    assert_eq!(fingerprint(&winner), original);
}

fn a_resumed_create_that_fails_at_once_stays_in_the_state(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    leave_tainted(&test, "");
    // The delete hands the cluster on with one patch. Every request after that is the create's.
    let handed_on = std::sync::atomic::AtomicBool::new(false);
    proxy.inject(Fault::Status(401), usize::MAX, move |request| {
        handed_on.fetch_or(request.method == "PATCH", std::sync::atomic::Ordering::Relaxed)
    });
    test.config(cluster("")).apply_fails().assert_error(&["credentials"]);
    assert_eq!(test.addresses(), [CLUSTER]);
    proxy.clear_faults();
    test.destroy();
    assert_nothing_is_left(&test);
}

fn a_state_that_was_saved_while_tainted_rebuilds_nothing(cli: Cli) {
    let test = Test::new(cli);
    leave_tainted(&test, "allow_replace = true");
    let (original, old_state) = (fingerprint(&test), test.state_text());
    test.run(&["untaint", CLUSTER]).expect_success();
    test.config(cluster("allow_replace = true")).apply();

    test.write("terraform.tfstate", old_state);
    test.apply().assert_warning(&["nothing is deleted"]);
    assert_eq!(fingerprint(&test), original);
}

fn a_damaged_ownership_owns_nothing(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("")).apply();
    let mut state: Value = serde_json::from_str(&test.state_text()).unwrap();
    state["resources"][0]["instances"][0]["attributes"]["ownership"]["pending"] = json!("nonsense");
    test.write("terraform.tfstate", state.to_string());
    test.destroy_fails().assert_error(&["state is damaged", "import"]);
    assert!(!test.get(HOSTED_CLUSTER, "hc").is_terminating());
}

fn a_plan_that_was_saved_before_the_kill_resumes_nothing(cli: Cli) {
    let test = Test::new(cli);
    let other = test.sibling();
    let plan = other.config(cluster("")).plan();
    test.script(HOSTED_CLUSTER, "hc").hold(step::AVAILABLE);
    let mut apply = test.config(cluster(GPU)).start_apply();
    apply.until("the pool exists", || test.exists(NODE_POOL, "hc-gpu"));
    apply.kill();
    other.apply_fails_with(&[plan.file()]).assert_warning(&["a plan that did not say so"]);
    assert!(!test.get(NODE_POOL, "hc-gpu").is_terminating());
}

on_both_clis!(
    a_plan_that_was_saved_before_the_kill_resumes_nothing,
    a_create_that_a_state_holds_cannot_be_taken_over,
    a_create_that_is_running_cannot_be_taken_over,
    the_plan_says_that_it_resumes_a_killed_create,
    a_refused_create_leaves_the_parts_that_it_found,
    the_winner_of_a_race_has_its_own_pull_secret,
    a_resumed_create_that_fails_at_once_stays_in_the_state,
    a_state_that_was_saved_while_tainted_rebuilds_nothing,
    a_damaged_ownership_owns_nothing,
);
