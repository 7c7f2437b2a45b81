//! `hcp_ingress_policy`, and the preflight of a KubeVirt cluster that asks for it.

use acceptance_tests::*;
use sandbox::stand_ins::ingress::{self, default_controller};
use sandbox::stand_ins::network;

use super::{import_again, sandbox_with};

const POLICY: &str = r#"resource "hcp_ingress_policy" "default" { allow_wildcards = true }"#;
const CLASS: &str = r#"
    resource "hcp_storage_class" "fast" {
      name                = "fast"
      storage_provisioner = "example.com/fast"
    }"#;

fn hosted_cluster(pods: &str) -> String {
    format!(
        r#"
        resource "hcp_hosted_cluster" "hc" {{
          name           = "hc"
          namespace      = "unwritten"
          release_image  = local.release_image
          pull_secret_wo = var.pull_secret
          etcd {{ storage_class = "fast" }}
          networking {{ cluster_cidrs = ["{pods}"] }}
          kubevirt {{}}
        }}
        "#
    )
}

fn what_a_kubevirt_cluster_lacks_is_reported_and_then_supplied(cli: Cli) {
    let test = Test::on(cli, sandbox_with(&[ingress::STAND_IN, network::STAND_IN]));
    preflight_reports_before_any_write(&test);
    the_policy_touches_one_field(&test);
}

fn preflight_reports_before_any_write(test: &Test) {
    let proxy = test.proxy();
    test.config(hosted_cluster("10.128.0.0/16")).plan_fails().assert_error(&["cluster_cidrs", "10.128.0.0/14"]);
    test.config(hosted_cluster("10.132.0.0/14"))
        .apply_fails()
        .assert_error(&["no storage class fast"])
        .assert_error(&["Wildcard routes", "hcp_ingress_policy"]);
    assert!(proxy.requests().iter().all(|request| !request.is_write()));
    assert!(!test.exists(NAMESPACE, "unwritten"));
    assert_eq!(test.config(hosted_cluster("10.132.0.0/14") + POLICY + CLASS).plan().actions().len(), 3);
    test.connect(test.sandbox().admin());
}

fn the_policy_touches_one_field(test: &Test) {
    let (cluster, key) = (test.sandbox(), default_controller());
    let spec = || cluster.get(&key).unwrap().unwrap()["spec"].clone();
    cluster.patch(&key, &json!({"spec": {"routeAdmission": {"namespaceOwnership": "InterNamespaceAllowed"}}})).unwrap();
    let original = spec();
    let mut allowed = original.clone();
    allowed["routeAdmission"]["wildcardPolicy"] = json!("WildcardsAllowed");

    test.config(POLICY).apply();
    assert_eq!(spec(), allowed);
    let route = json!({"spec": {"wildcardPolicy": "Subdomain"}, "status": {"ingress": [{"routerName": "default"}]}});
    test.create(ROUTE, "guest-apps", route);
    test.config(POLICY.replace("true", "false")).plan_fails().assert_error(&["in use", "guest-apps"]);
    test.sibling().config(POLICY.replace("true", "false")).apply_fails().assert_error(&["in use", "guest-apps"]);
    test.delete(ROUTE, "guest-apps");
    test.destroy();
    assert_eq!(spec(), original);

    // What was allowed before, or is imported, stays allowed.
    cluster.patch(&key, &json!({"spec": allowed})).unwrap();
    test.config(POLICY).apply();
    assert_eq!(test.state("hcp_ingress_policy.default")["allow_wildcards_after_destroy"], true);
    import_again(test, POLICY, &["hcp_ingress_policy.default"]);
    test.destroy();
    assert_eq!(spec(), allowed);
}

on_both_clis!(what_a_kubevirt_cluster_lacks_is_reported_and_then_supplied);
