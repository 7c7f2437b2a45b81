//! Two clusters never share a name that each derives from its own.

use acceptance_tests::*;

use crate::hcl::named_cluster;

const SHARED: &str = "Two clusters would share a name";

fn two_control_planes_do_not_share_a_namespace(cli: Cli) {
    let test = Test::new(cli);
    let beside = |suffix: &str, name| {
        named_cluster(name, "").replace("local.namespace", &format!("\"${{local.namespace}}-{suffix}\""))
    };
    let (first, namespace) = (named_cluster("a-b", ""), format!("namespace {}-a-b", test.namespace));
    test.config(first.clone() + &beside("a", "b")).plan().assert_warning(&[SHARED, &namespace]);
    test.config(first).apply();
    let other = test.sibling();
    other.config(beside("a", "b")).apply_fails().assert_error_at("name", &[SHARED, &namespace]);
    // Destroying the first would delete the namespace that this one lives in.
    other.config(beside("a-b", "c")).apply_fails().assert_error_at("name", &[SHARED, &namespace]);
    assert_eq!(other.addresses(), [""; 0]);
}

fn two_clusters_do_not_share_a_pool(cli: Cli) {
    let test = Test::new(cli);
    let (first, second) = (named_cluster("a", "node_pool \"b-c\" {}"), named_cluster("a-b", "node_pool \"c\" {}"));
    test.config(first.clone() + &second).plan().assert_warning(&[SHARED, "a-b-c"]);
    test.config(first).apply();
    test.sibling().config(second).apply_fails().assert_error(&[SHARED, "a-b-c"]);
    assert_eq!(test.names(HOSTED_CLUSTER), ["a"]);
}

fn a_domain_that_another_cluster_has_draws_a_warning(cli: Cli) {
    let test = Test::new(cli);
    let domain = format!("{}.example.com", test.namespace);
    let first = named_cluster("web", &format!("base_domain = {domain:?}"));
    test.config(&first).apply();
    let second = first.replace("local.namespace", "\"${local.namespace}-other\"");
    test.sibling().config(second).plan().assert_warning(&[SHARED, &format!("web.{domain}")]);
}

on_both_clis!(
    a_domain_that_another_cluster_has_draws_a_warning,
    two_control_planes_do_not_share_a_namespace,
    two_clusters_do_not_share_a_pool
);
