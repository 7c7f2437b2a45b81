//! The life of a cluster where the real operators make it awkward, in today's release and in older ones.

use acceptance_tests::*;
use sandbox::stand_ins::hypershift::{Era, step};

use super::upgrades::{at, image, release_of, standalone_pool};
use super::{assert_nothing_is_left, fingerprint};
use crate::hcl::{CLUSTER, WORKERS, cluster};

fn in_era(cli: Cli, era: Era) -> Test {
    let test = Test::new(cli);
    era.apply_to(test.sandbox(), &test.namespace);
    test
}

fn nodes(count: u32) -> String {
    format!("node_pool \"default\" {{ replicas = {count} }}\n")
}

fn assert_pool(test: &Test, name: &str, version: &str, count: i64) {
    let pool = test.get(NODE_POOL, name);
    assert_eq!((pool.text("/status/version"), pool.number("/status/replicas")), (version, count));
}

/// In the older era, the pool's checks are False for longer than the grace period, at the start and in the upgrade.
fn install_scale_upgrade_and_destroy(test: Test) {
    test.config(cluster(WORKERS)).apply();
    let original = fingerprint(&test);
    test.config(cluster(&nodes(3))).apply();
    assert_pool(&test, "hc", "4.18.28", 3);

    test.config(at("4.19.999", &nodes(3))).apply_fails().assert_error(&["Stopped waiting", "manifest unknown"]);
    test.script(HOSTED_CLUSTER, "hc").delay(step::UPGRADE, std::time::Duration::from_secs(2));
    let mirrors = "image_mirrors = { \"quay.io\" = [\"mirror.example.com\"] }";
    test.config(at("4.19.3", &(nodes(3) + mirrors))).apply();
    assert_pool(&test, "hc", "4.19.3", 3);
    assert_eq!((&test.state(CLUSTER)["version"], fingerprint(&test)), (&json!("4.19.3"), original));

    test.destroy();
    assert_nothing_is_left(&test);
}

fn a_cluster_lives_under_the_current_operator(cli: Cli) {
    install_scale_upgrade_and_destroy(in_era(cli, Era::Current));
}

fn a_cluster_lives_under_an_older_operator(cli: Cli) {
    install_scale_upgrade_and_destroy(in_era(cli, Era::Older));
}

/// The password comes well after `Available`, and the history completes nothing without nodes.
fn a_cluster_that_never_had_nodes_is_upgraded_and_then_gets_some(cli: Cli) {
    let test = in_era(cli, Era::Older);
    let password = r#"
        ephemeral "hcp_kubeconfig" "admin" {
          hosted_cluster_id = hcp_hosted_cluster.hc.id
          lifecycle {
            postcondition {
              condition     = self.kubeadmin_password != null
              error_message = "There is no password."
            }
          }
        }"#;
    test.config(cluster(&nodes(0)) + password).apply();
    assert_eq!(test.state(CLUSTER)["version"], "4.18.28");

    test.config(at("4.19.3", &nodes(0))).apply();
    assert_eq!((&test.state(CLUSTER)["version"], release_of(&test, "hc")), (&json!("4.19.3"), image("4.18.28")));
    test.config(at("4.19.3", &nodes(2))).apply();
    assert_pool(&test, "hc", "4.19.3", 2);
}

fn a_pool_that_was_moved_too_early_is_brought_back(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster(WORKERS)).apply();
    test.config(at("4.19.3", &nodes(0))).apply();
    test.patch(NODE_POOL, "hc", json!({"spec": {"release": {"image": image("4.19.3")}}}));
    test.wait_for(NODE_POOL, "hc", |pool| !pool.is_true("ValidReleaseImage"));
    test.config(at("4.19.3", &nodes(2))).apply();
    assert_pool(&test, "hc", "4.19.3", 2);
}

fn an_empty_standalone_pool_grows_before_it_follows_its_cluster(cli: Cli) {
    let test = Test::new(cli);
    let empty = |version| standalone_pool(version).replace("replicas      = 1", "replicas = 0");
    test.config(cluster("") + &empty("4.18.28")).apply();
    test.config(at("4.19.3", "") + &empty("4.19.3")).apply_fails().assert_error(&["has no nodes", "4.18.28"]);
    assert_eq!(release_of(&test, "team"), image("4.18.28"));
    test.config(at("4.19.3", "") + &standalone_pool("4.19.3")).apply();
    assert_pool(&test, "team", "4.19.3", 1);
}

fn another_image_of_the_same_version_is_waited_for_and_rolls_no_node(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster(WORKERS)).apply();
    let repository = RELEASE_IMAGE.rsplit_once(':').unwrap().0;
    let tagged = |tag| cluster(WORKERS).replace("local.release_image", &format!("\"{repository}:{tag}\""));
    let history = || test.get(HOSTED_CLUSTER, "hc").items("/status/version/history").to_vec();
    test.config(tagged("4.18.28_approved")).apply();
    assert_eq!(history().len(), 1, "another tag of the same image adds no entry");

    test.config(tagged("4.18.28-multi")).apply();
    test.script(HOSTED_CLUSTER, "hc").delay(step::UPGRADE, std::time::Duration::from_secs(2));
    assert!(test.config(tagged("4.18.28-x86_64")).plan().warnings().is_empty());
    test.apply();
    assert_eq!(Vec::from_iter(history().iter().map(|entry| entry.text("/state"))), ["Completed"; 2]);
}

fn a_secret_that_the_configuration_names_must_exist_and_outlives_the_cluster(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("")).apply();
    let outcome = test.config(cluster("ssh_key_secret_name = \"absent\"")).apply_fails();
    outcome.assert_error_at("ssh_key_secret_name", &["absent", "does not exist"]);
    assert_eq!(test.get(HOSTED_CLUSTER, "hc").text("/spec/sshKey/name"), "");

    test.wait_for(SECRET, "hc-pull-secret", |secret| !secret.items("/metadata/ownerReferences").is_empty());
    test.config(cluster("").replace("pull_secret_wo = var.pull_secret", "pull_secret_name = \"hc-pull-secret\""))
        .apply();
    test.destroy();
    eventually("only the named Secret is left", || test.names(SECRET) == ["hc-pull-secret"]);
    assert!(test.get(SECRET, "hc-pull-secret").items("/metadata/ownerReferences").is_empty());
}

on_both_clis!(
    a_cluster_lives_under_the_current_operator,
    a_cluster_lives_under_an_older_operator,
    a_cluster_that_never_had_nodes_is_upgraded_and_then_gets_some,
    a_pool_that_was_moved_too_early_is_brought_back,
    an_empty_standalone_pool_grows_before_it_follows_its_cluster,
    another_image_of_the_same_version_is_waited_for_and_rolls_no_node,
    a_secret_that_the_configuration_names_must_exist_and_outlives_the_cluster,
);
