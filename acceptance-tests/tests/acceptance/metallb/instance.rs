use acceptance_tests::*;
use sandbox::stand_ins::metallb::ACCEPT;

use super::balanced_service;

fn instance(settings: &str) -> String {
    format!("resource \"metallb_instance\" \"this\" {{\nprovider = hcp\nnamespace = local.namespace\n{settings}\n}}")
}

fn an_instance_waits_for_the_operator_and_is_kept_under_a_service(cli: Cli) {
    let test = Test::on(cli, sandbox_without_clusters());
    test.config(instance("")).apply();
    assert!(test.get(METALLB, "metallb").is_true("Available"));

    // The old Available=True stays in the status, and names no generation.
    let operator = test.script(METALLB, "metallb");
    operator.hold(ACCEPT);
    let mut conditions = test.get(METALLB, "metallb").items("/status/conditions").to_vec();
    conditions.iter_mut().for_each(|condition| condition["lastTransitionTime"] = json!("2020-01-01T00:00:00Z"));
    test.patch_status(METALLB, "metallb", json!({"conditions": conditions}));
    test.config(instance("bgp_backend = \"native\"\nnode_selector = { rack = local.namespace }"));
    let mut run = test.start_apply();
    run.until("the operator sees the change", || test.get(METALLB, "metallb").generation() == 2);
    operator.release(ACCEPT);
    let outcome = run.finish().expect_failure();
    outcome.assert_error(&["MetalLB", "Degraded=True", "unsupported BGP backend"]).assert_warning(&["matches no node"]);

    let importer = test.sibling();
    test.patch(METALLB, "metallb", json!({"spec": {"bgpBackend": "frr"}}));
    let import = "import {\nprovider = hcp\nto = metallb_instance.this\nid = \"${local.namespace}/metallb\"\n}";
    importer.config(format!("{}\n{import}", instance(""))).apply();
    assert_eq!(test.get(METALLB, "metallb").generation(), 3, "an import changes no spec");

    test.create(IP_ADDRESS_POOL, "theirs", json!({"spec": {"addresses": [format!("{}.8/32", test.subnet)]}}));
    let address = balanced_service(&test, "shop");
    importer.destroy_fails().assert_error(&["in use", "shop", &address]);
    test.delete(SERVICE, "shop");
    importer.destroy();
    assert!(!test.exists(METALLB, "metallb") && test.exists(IP_ADDRESS_POOL, "theirs"));
}

on_both_clis!(an_instance_waits_for_the_operator_and_is_kept_under_a_service);
