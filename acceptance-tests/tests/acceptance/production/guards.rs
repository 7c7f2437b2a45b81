//! No sequence deletes a cluster that nobody asked to delete.

use acceptance_tests::*;
use sandbox::proxy::Fault;

use super::{assert_nothing_is_left, fingerprint};
use crate::hcl::{CLUSTER, WORKERS, cluster};

fn a_replacement_needs_permission_however_it_comes_about(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("")).apply();
    let original = fingerprint(&test);
    let replace = format!("-replace={CLUSTER}");

    test.config(cluster("fips = true")).plan_fails().assert_error_at("fips", &["allow_replace"]);
    test.config(cluster("")).apply_fails_with(&[&replace]).assert_error(&["allow_replace"]);
    test.taint(CLUSTER);
    test.apply_fails().assert_error(&["allow_replace", "untaint"]);
    let early = cluster("lifecycle { create_before_destroy = true }");
    test.config(early).apply_fails().assert_error(&["already exists"]);
    assert_eq!((fingerprint(&test), test.addresses()), (original.clone(), vec![CLUSTER.to_owned()]));

    test.config(cluster("allow_replace = true")).apply();
    assert_ne!(fingerprint(&test).0, original.0);
}

fn an_unknown_immutable_input_plans_an_update_and_is_checked_at_apply(cli: Cli) {
    let test = Test::new(cli);
    let from_elsewhere = |class: &str, revision: u8| {
        let source = format!(
            "resource \"terraform_data\" \"class\" {{\n input = \"{class}\"\n triggers_replace = {revision}\n}}"
        );
        source + &cluster("etcd { storage_class = terraform_data.class.output }")
    };
    test.config(from_elsewhere("fast", 1)).apply();
    let original = fingerprint(&test);
    assert!(test.config(from_elsewhere("fast", 2)).plan().actions().contains(&format!("update {CLUSTER}")));
    test.apply();
    test.config(from_elsewhere("slow", 3)).apply_fails().assert_error(&["etcd.storage_class", "allow_replace"]);
    assert_eq!(fingerprint(&test), original);
}

fn a_change_to_a_pool_never_replaces_its_cluster(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster(WORKERS)).apply();
    let in_place = cluster("allow_replace = true\nnode_pool \"default\" { upgrade_type = \"InPlace\" }");
    test.config(in_place).plan_fails().assert_error(&["upgrade_type", "new label"]);
}

fn deletion_protection_holds_until_it_is_lifted(cli: Cli) {
    let test = Test::new(cli);
    let protected = "allow_replace = true\ndeletion_protection = true\n";
    test.config(cluster(protected)).apply();
    let original = fingerprint(&test);
    test.plan_fails_with(&["-destroy"]).assert_error(&["deletion_protection"]);
    test.apply_fails_with(&[&format!("-replace={CLUSTER}")]).assert_error(&["deletion_protection"]);
    test.config(cluster(&format!("{protected}fips = true"))).plan_fails().assert_error(&["deletion_protection"]);
    test.config("").plan_fails().assert_error(&["deletion_protection"]);
    assert_eq!(fingerprint(&test), original);

    // Lifting it does not wait, so it works for a cluster that is broken.
    test.script(HOSTED_CLUSTER, "hc").report("Available", "False", "Broken", "etcd has lost its quorum");
    test.wait_for(HOSTED_CLUSTER, "hc", |cluster| !cluster.is_true("Available"));
    test.config(cluster("")).apply();
    test.destroy();
    assert_nothing_is_left(&test);
}

fn what_others_made_is_neither_adopted_nor_deleted(cli: Cli) {
    let test = Test::new(cli);
    test.create(SECRET, "hc-pull-secret", json!({"stringData": {"theirs": "1"}}));
    test.config(cluster("")).apply_fails().assert_error(&["hc-pull-secret", "not made by this resource"]);
    assert_eq!(test.names(SECRET), ["hc-pull-secret"]);
    test.delete(SECRET, "hc-pull-secret");
    test.apply();

    let (other, original) = (test.sibling(), fingerprint(&test));
    other.config(cluster("")).apply_fails().assert_error(&["already exists", &format!("{}/hc", test.namespace)]);
    other.destroy();
    assert_eq!(fingerprint(&test), original);

    // Once the name is another workspace's, the first one's state must not reach it.
    test.delete(HOSTED_CLUSTER, "hc");
    assert_nothing_is_left(&test);
    other.apply();
    let successor = fingerprint(&test);
    test.run(&["destroy", "-json", "-auto-approve", "-refresh=false"])
        .expect_success()
        .assert_warning(&["no longer ours"]);
    assert_eq!(fingerprint(&test), successor);
}

fn a_lost_etcd_key_is_never_generated_again(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("wait_for = \"none\"")).apply();
    test.delete(SECRET, "hc-etcd-encryption-key");
    test.config(cluster("wait_for = \"none\"\nlabels = { a = \"b\" }"))
        .apply()
        .assert_warning(&["hc-etcd-encryption-key", "backup"]);
    assert!(!test.exists(SECRET, "hc-etcd-encryption-key"));
}

#[test]
fn state_is_not_refreshed_against_another_cluster() {
    let elsewhere = Sandbox::bare().unwrap();
    for cli in [Cli::Terraform, Cli::Tofu] {
        let test = Test::new(cli);
        test.config(cluster("")).apply();
        test.connect(elsewhere.admin());
        test.plan_fails().assert_error(&["another cluster", "allow_cluster_change"]);
        test.run(&["destroy", "-json", "-auto-approve", "-refresh=false"])
            .expect_failure()
            .assert_error(&["another cluster"]);
        assert_eq!(test.addresses(), [CLUSTER]);
        let lifted =
            "provider \"hcp\" {\n allow_cluster_change = true\n kubernetes { config_path = local.kubeconfig }\n}";
        assert_eq!(test.config(cluster("") + lifted).plan().actions(), [format!("create {CLUSTER}")]);
    }
}

#[test]
fn only_the_api_servers_own_not_found_means_gone() {
    let test = Test::on(Cli::Terraform, Sandbox::bare().unwrap());
    let path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    let version = |name| {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        json!({"name": name, "served": true, "storage": name == "v2", "schema": schema})
    };
    let names = json!({"kind": "HostedCluster", "plural": "hostedclusters"});
    let spec = json!({"group": HOSTED_CLUSTER.group(), "names": names, "scope": "Namespaced", "versions": [version("v1beta1"), version("v2")]});
    let name = format!("hostedclusters.{}", HOSTED_CLUSTER.group());
    test.sandbox().request("POST".parse().unwrap(), path, &json!({"metadata": {"name": name}, "spec": spec})).unwrap();
    let proxy = test.proxy();
    test.config(cluster("wait_for = \"none\"")).apply();

    proxy.inject(Fault::Status(404), usize::MAX, |request| request.path.contains("/hostedclusters/"));
    test.plan_fails().assert_error(&["read HostedCluster", "404"]);
    proxy.clear_faults();

    let later = json!({"spec": {"versions": [version("v2")]}});
    test.sandbox().request("PATCH".parse().unwrap(), &format!("{path}/{name}"), &later).unwrap();
    eventually("the old version is withdrawn", || !test.exists(HOSTED_CLUSTER, "hc"));
    test.plan_fails().assert_error(&["hypershift.openshift.io/v2", "needs hypershift.openshift.io/v1beta1"]);
}

on_both_clis!(
    a_replacement_needs_permission_however_it_comes_about,
    an_unknown_immutable_input_plans_an_update_and_is_checked_at_apply,
    a_change_to_a_pool_never_replaces_its_cluster,
    deletion_protection_holds_until_it_is_lifted,
    what_others_made_is_neither_adopted_nor_deleted,
    a_lost_etcd_key_is_never_generated_again,
);

#[test]
fn the_plan_refuses_an_extra_spec_that_would_change_an_immutable_field() {
    let test = Test::new(Cli::Tofu);
    test.config(cluster("")).apply();
    let with_id = |id: &str| test.config(cluster(&format!("extra_spec = \"clusterID: {id}\"")));
    with_id("11111111-2222-4333-8444-555555555555").plan_fails().assert_error_at("extra_spec", &["spec.clusterID"]);
    with_id(test.get(HOSTED_CLUSTER, "hc").text("/spec/clusterID")).apply();
}
