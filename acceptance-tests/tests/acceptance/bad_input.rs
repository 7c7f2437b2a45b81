//! Bad input is an error at its attribute, before anything is written.

use acceptance_tests::*;

use crate::hcl::{cluster, named_cluster, named_pool, pool};

/// A resource, the attribute or block that its error must point at, and words that the error must hold.
type Case = (String, &'static str, &'static [&'static str]);

/// Validates all the cases at once. Each resource is named `case`, and is given a name of its own here.
#[track_caller]
fn assert_all_refused(cli: Cli, cases: &[Case]) {
    let test = Test::offline(cli);
    let numbered =
        cases.iter().enumerate().map(|(index, (hcl, ..))| hcl.replace("\"case\"", &format!("\"case{index}\"")));
    let outcome = test.config(numbered.collect::<String>()).validate_fails();
    test.assert_no_secrets("the errors", &format!("{:?}", outcome.errors()));
    for (index, (hcl, attribute, words)) in cases.iter().enumerate() {
        let errors: Vec<_> =
            outcome.errors().into_iter().filter(|it| it.address.ends_with(&format!(".case{index}"))).collect();
        let is_expected = |error: &Diagnostic| error.attribute == *attribute && error.mentions(words);
        assert!(errors.iter().any(is_expected), "expected {words:?} at {attribute} for {hcl}\nbut got {errors:#?}");
    }
}

fn bad_addresses_fail_validation(cli: Cli) {
    let addresses = |list, words: &'static [&str]| (named_pool("case", list, ""), "addresses", words);
    assert_all_refused(
        cli,
        &[
            addresses(r#"["192.0.2.9-192.0.2.5"]"#, &["reversed"]),
            addresses(r#"["2001:db8::9-2001:db8::5"]"#, &["reversed"]),
            addresses(r#"["192.0.2.1-2001:db8::5"]"#, &["IPv4", "IPv6"]),
            addresses(r#"["192.0.2.5-20"]"#, &["expected"]),
            addresses(r#"["192.0.2.0/33"]"#, &["expected"]),
            addresses(r#"["192.0.2.0/28", "192.0.2.8-192.0.2.40"]"#, &["192.0.2.0/28", "192.0.2.8-192.0.2.40"]),
            addresses("[]", &[]),
            (named_pool("case", r#"["192.0.2.0/28"]"#, r#"advertise = ["layer2"]"#), "advertise", &["layer2", "l2"]),
        ],
    );
}

fn overlapping_networks_fail_validation_and_are_both_named(cli: Cli) {
    let networking = |settings: &str| named_cluster("case", &format!("networking {{\n{settings}\n}}"));
    assert_all_refused(
        cli,
        &[
            (networking(r#"machine_cidrs = ["10.132.8.0/24"]"#), "machine_cidrs", &["10.132.8.0/24", "10.132.0.0/14"]),
            (networking(r#"machine_cidrs = ["172.16.0.0/12"]"#), "machine_cidrs", &["172.16.0.0/12", "172.31.0.0/16"]),
            (networking(r#"service_cidrs = ["10.133.0.0/16"]"#), "service_cidrs", &["10.133.0.0/16", "10.132.0.0/14"]),
            (networking(r#"cluster_cidrs = ["172.28.0.0/14"]"#), "cluster_cidrs", &["172.28.0.0/14", "172.31.0.0/16"]),
            (networking(r#"machine_cidrs = ["fd00::/48", "fd00::/64"]"#), "machine_cidrs", &["fd00::/48", "fd00::/64"]),
            (networking(r#"cluster_cidrs = ["10.132.0.1/14"]"#), "cluster_cidrs", &["host bits"]),
        ],
    );
}

fn bad_cluster_settings_fail_validation(cli: Cli) {
    let with = |more| named_cluster("case", more);
    let replacing = |old, new| with("").replace(old, new);
    assert_all_refused(
        cli,
        &[
            (replacing("local.release_image", "\"4.18.28\""), "release_image", &["tag"]),
            (replacing("local.namespace", "\"My_Clusters\""), "namespace", &[]),
            (replacing("kubevirt {}", ""), "resource", &["kubevirt"]),
            (replacing("pull_secret_wo = var.pull_secret", ""), "resource", &["pull_secret_wo", "pull_secret_name"]),
            (with("wait_for = \"ready\""), "wait_for", &["completed", "available"]),
            (with("etcd {\nstorage_size = \"8 gigs\"\n}"), "storage_size", &[]),
            (with("timeouts {\ncreate = \"soon\"\n}"), "create", &[]),
            (with("node_pool \"a\" {\nreplicas = -1\n}"), "replicas", &[]),
        ],
    );
}

fn a_bad_pull_secret_is_refused_unquoted_before_any_write(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    test.config(cluster("") + &pool(""));
    for (secret, cause) in [
        (format!("{SECRET_MARKER}.txt"), "JSON"),
        (pull_secret("cut")[..60].to_owned(), "JSON"),
        (json!({"registry.example.test": SECRET_MARKER}).to_string(), "auths"),
        (json!({"auths": {"registry.example.test": {"auth": format!("me:{SECRET_MARKER}")}}}).to_string(), "base64"),
    ] {
        test.env("TF_VAR_pull_secret", secret);
        test.apply_fails().assert_error_at("pull_secret_wo", &[cause]);
    }
    assert!(!proxy.requests().iter().any(|request| request.is_write()));
}

fn a_value_that_is_unknown_at_plan_is_checked_before_the_first_write(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    let later = r#"resource "terraform_data" "later" { input = ["192.0.2.9-192.0.2.5", "10.132.8.0/24"] }"#;
    let cluster = cluster("networking {\nmachine_cidrs = [terraform_data.later.output[1]]\n}");
    test.config(named_pool("api", "[terraform_data.later.output[0]]", "") + &cluster + later);
    assert_eq!(test.plan().actions().len(), 3);
    test.apply_fails().assert_error_at("addresses", &["reversed"]).assert_error_at("machine_cidrs", &["10.132.0.0/14"]);
    assert!(!proxy.requests().iter().any(|request| request.is_write()));
}

fn a_network_that_collides_with_the_management_cluster_is_refused(cli: Cli) {
    let test = Test::on(cli, Sandbox::bare().unwrap());
    test.sandbox().install_crds(&[NETWORK, HOSTED_CLUSTER, NODE_POOL]).unwrap();
    let networks =
        json!({"clusterNetwork": [{"cidr": "10.132.0.0/14", "hostPrefix": 23}], "serviceNetwork": ["172.30.0.0/16"]});
    test.create(NETWORK, "cluster", json!({"spec": networks, "status": networks}));
    let default = json!({"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}});
    test.create(STORAGE_CLASS, "standard", json!({"metadata": default, "provisioner": "topolvm.io"}));
    let proxy = test.proxy();
    let networking = |settings| cluster(&format!("wait_for = \"none\"\nnetworking {{\n{settings}\n}}"));

    test.config(cluster("wait_for = \"none\"")).apply_fails().assert_error(&["10.132.0.0/14", "management"]);
    let services = "cluster_cidrs = [\"10.136.0.0/14\"]\nservice_cidrs = [\"172.30.128.0/17\"]";
    test.config(networking(services))
        .apply_fails()
        .assert_error_at("service_cidrs", &["172.30.128.0/17", "172.30.0.0/16"]);
    assert!(!proxy.requests().iter().any(|request| request.is_write()));
    test.config(networking("cluster_cidrs = [\"10.136.0.0/14\"]")).apply();
}

on_both_clis!(
    bad_addresses_fail_validation,
    overlapping_networks_fail_validation_and_are_both_named,
    bad_cluster_settings_fail_validation,
    a_bad_pull_secret_is_refused_unquoted_before_any_write,
    a_value_that_is_unknown_at_plan_is_checked_before_the_first_write,
    a_network_that_collides_with_the_management_cluster_is_refused,
);
