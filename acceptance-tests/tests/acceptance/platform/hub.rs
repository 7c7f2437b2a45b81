//! `hcp_multicluster_engine`, `hcp_multicluster_hub` and `hcp_managed_cluster`.

use acceptance_tests::*;
use sandbox::stand_ins::multicluster::{engine, hub, registration};
use sandbox::stand_ins::{garbage_collector, namespaces};

use super::{import_again, sandbox_with};

const ENGINE: &str = "multiclusterengine";
const HUB: &str = r#"
    resource "hcp_multicluster_hub" "this" {
      namespace  = local.namespace
      components = { search = false }
    }"#;
const EDGE: &str = r#"
    variable "edge" { ephemeral = true }
    resource "hcp_managed_cluster" "edge" {
      name              = "edge"
      kubeconfig_wo     = var.edge
      detach_on_destroy = true
      depends_on        = [hcp_multicluster_hub.this]
    }"#;

fn engine(settings: &str) -> String {
    format!("resource \"hcp_multicluster_engine\" \"this\" {{\n{settings}\n}}\n")
}

fn an_engine_hosts_clusters_and_becomes_a_hub(cli: Cli) {
    let test = Test::on(cli, sandbox_with(&[garbage_collector::STAND_IN, namespaces::STAND_IN, engine::STAND_IN]));
    the_engine_is_ready_only_with_hypershift(&test);
    components_are_edited_by_name(&test);
    the_engine_is_never_removed_under_a_hosted_cluster(&test);
    a_hub_imports_and_detaches_a_cluster(&test);
    the_cluster_api_displaces_all_of_hypershift(&test);
}

fn the_engine_is_ready_only_with_hypershift(test: &Test) {
    let script = test.script(MULTI_CLUSTER_ENGINE, ENGINE);
    script.hold(engine::HYPERSHIFT);
    let mut apply = test.config(engine("components = { hive = false }")).start_apply();
    apply.until("the engine is available", || script.has_reached(engine::HYPERSHIFT));
    apply.assert_runs_for(std::time::Duration::from_secs(1));
    script.release(engine::HYPERSHIFT);
    apply.finish().expect_success();
    assert!(test.sandbox().get(&DEPLOYMENT.key("hypershift", "operator")).unwrap().unwrap().is_true("Available"));
}

fn components_are_edited_by_name(test: &Test) {
    let mut spec = test.get(MULTI_CLUSTER_ENGINE, ENGINE)["spec"].clone();
    let mut turn_off = |name: &str| {
        let components = spec["overrides"]["components"].as_array_mut().unwrap();
        components.iter_mut().find(|it| it["name"] == name).unwrap()["enabled"] = json!(false);
        spec.clone()
    };
    test.patch(MULTI_CLUSTER_ENGINE, ENGINE, json!({"spec": turn_off("discovery")}));
    test.plan().assert_empty();
    import_again(
        test,
        &engine("components = { hive = false, console-mce = false }"),
        &["hcp_multicluster_engine.this"],
    );
    assert_eq!(test.get(MULTI_CLUSTER_ENGINE, ENGINE)["spec"], turn_off("console-mce"));
}

fn the_engine_is_never_removed_under_a_hosted_cluster(test: &Test) {
    let tenant = test.sibling();
    let hosted = r#"
        resource "hcp_hosted_cluster" "hc" {
          name           = "hc"
          release_image  = local.release_image
          pull_secret_wo = var.pull_secret
          kubevirt {}
        }
        resource "hcp_managed_cluster" "hc" {
          name   = hcp_hosted_cluster.hc.name
          labels = { environment = "test" }
        }"#;
    tenant.config(hosted).apply();
    let entry = test.get(MANAGED_CLUSTER, "hc");
    assert_eq!(
        [entry.label("environment"), entry.label("cluster.open-cluster-management.io/clusterset")],
        ["test", "default"]
    );

    test.config(engine("components = { hypershift = false }"))
        .plan_fails()
        .assert_error(&["HostedCluster clusters/hc"]);
    test.config(engine("")).destroy_fails().assert_error(&["in use", "HostedCluster clusters/hc"]);
    assert!(!test.get(MULTI_CLUSTER_ENGINE, ENGINE).is_terminating());
    tenant.destroy();
}

fn a_hub_imports_and_detaches_a_cluster(test: &Test) {
    test.sandbox().install(&hub::STAND_IN).unwrap();
    let (acm, admin) = (test.sibling(), test.sandbox().admin());
    let script = test.script(MANAGED_CLUSTER, "edge");
    script.fail(registration::JOIN, "", "connection refused");
    acm.plant_secret(test.sandbox().admin_token()).env("TF_VAR_edge", admin.kubeconfig());
    acm.config(format!("{HUB}{EDGE}"))
        .apply_fails()
        .assert_error(&["ManagedClusterImportFailed", "connection refused"]);
    script.release(registration::JOIN);
    acm.apply();
    import_again(&acm, &format!("{HUB}{EDGE}"), &["hcp_multicluster_hub.this", "hcp_managed_cluster.edge"]);

    let second = test.sibling();
    second.config(engine(r#"name = "second""#)).plan_fails().assert_error(&["ACM manages the engine"]);
    acm.destroy();
    assert_eq!(test.names(MANAGED_CLUSTER), [registration::LOCAL]);
    test.destroy();
    assert_eq!(test.names(MULTI_CLUSTER_ENGINE), [""; 0]);
}

fn the_cluster_api_displaces_all_of_hypershift(test: &Test) {
    test.config(engine("components = { cluster-api = true, hypershift = false }\ntimeouts { create = \"1m\" }"))
        .apply();
    let components = test.get(MULTI_CLUSTER_ENGINE, ENGINE)["spec"]["overrides"]["components"].take();
    assert!(components.items("").contains(&json!({"name": "hypershift-local-hosting", "enabled": false})));
}

on_both_clis!(an_engine_hosts_clusters_and_becomes_a_hub);
