use acceptance_tests::*;
use sandbox::stand_ins::hypershift::step;

use super::{address_of, balanced_service};

/// `@` in a range stands for the test's subnet.
fn pool(name: &str, range: &str, settings: &str) -> String {
    let range = range.replace('@', "${local.subnet}");
    format!(
        r#"resource "metallb_pool" "{name}" {{
             provider  = hcp
             name      = "{name}"
             namespace = local.namespace
             addresses = ["{range}"]
             {settings}
           }}
        "#
    )
}

fn a_range_is_refused_only_for_what_it_really_holds(cli: Cli) {
    let test = Test::new(cli);
    let (node, subnet) = (&test.namespace, &test.subnet);
    let status = json!({"addresses": [{"type": "InternalIP", "address": format!("{subnet}.2")}]});
    test.create(NODE, node, json!({"status": status}));
    test.create(IP_ADDRESS_POOL, "live", json!({"spec": {"addresses": [format!("{subnet}.64/28")]}}));

    let malformed =
        test.config(pool("a", "192.0.2.9-192.0.2.5", "") + &pool("b", "192.0.2.9-::9", "")).validate_fails();
    malformed.assert_error_at("addresses", &["reversed"]).assert_error_at("addresses", &["IPv4", "IPv6"]);
    let planned = test.config(pool("node", "@.2-@.9", "") + &pool("overlap", "@.70-@.90", "")).plan_fails();
    planned.assert_error_at("addresses", &[&format!("Node {node}"), &format!("{subnet}.2")]);
    planned.assert_warning(&["overlaps", &format!("IPAddressPool {node}/live")]);

    // The twins are created at once. Each passes the plan, and only one may win.
    let pools = [("beside", "@.5-@.37"), ("single", "@.48-@.48"), ("overlap", "@.70-@.90")];
    let twins = [("twin-a", "@.128/28"), ("twin-b", "@.130")];
    let pools: String = pools.iter().chain(&twins).map(|(name, range)| pool(name, range, "")).collect();
    let outcome = test.config(pools).apply_fails();
    outcome.assert_error_at("addresses", &["overlaps", "/live"]).assert_error_at("addresses", &["overlaps", "/twin-"]);
    let names = test.names(IP_ADDRESS_POOL);
    assert!(names.len() == 4 && names[..3] == ["beside", "live", "single"], "{names:?}");
    test.delete(NODE, node);
}

fn no_change_takes_an_address_from_a_service(cli: Cli) {
    let test = Test::new(cli);
    let subnet = &test.subnet;
    test.config(pool("api", "@.0/30", "")).apply();
    let address = balanced_service(&test, "shop");
    assert_eq!(address, format!("{subnet}.0"));

    for (range, settings) in [
        ("@.1-@.3", ""),
        ("@.0/30", "avoid_buggy_ips = true"),
        ("@.0/30", "service_allocation { namespaces = [\"elsewhere\"] }"),
        ("@.0/30", "advertise = []"),
    ] {
        test.config(pool("api", range, settings)).plan_fails().assert_error(&["in use", "shop", &address]);
    }
    test.destroy_fails().assert_error(&["in use", "shop", &address]);

    let allocation = r#"service_allocation {
        namespace_selector = { "kubernetes.io/metadata.name" = local.namespace }
        priority           = 5
    }"#;
    let lookup = r#"data "metallb_pool" "api" {
        provider   = hcp
        name       = "api"
        namespace  = local.namespace
        depends_on = [metallb_pool.api]
    }"#;
    test.config(pool("api", "@.0-@.2\", \"2001:db8::/32", allocation) + lookup).apply();
    assert_eq!(address_of(&test.get(SERVICE, "shop")), address);
    let spec = &test.get(IP_ADDRESS_POOL, "api")["spec"];
    assert_eq!(
        spec.text("/serviceAllocation/namespaceSelectors/0/matchLabels/kubernetes.io~1metadata.name"),
        test.namespace
    );
    let usage = test.state("data.metallb_pool.api");
    assert_eq!(usage["assigned"], json!({&address: [format!("{}/shop", test.namespace)]}));
    assert_eq!(
        usage.items("/free_addresses")[..3],
        [format!("{subnet}.1"), format!("{subnet}.2"), "2001:db8::".into()]
    );
    assert_eq!(usage.items("/free_addresses").len(), 2 + 256);

    test.config(pool("api", "@.2", "force_destroy = true")).apply();
    assert!(test.get(IP_ADDRESS_POOL, "api")["spec"]["serviceAllocation"].is_null());
    test.wait_for(SERVICE, "shop", |service| address_of(service) == format!("{subnet}.2"));
    test.destroy();
}

fn an_import_takes_nothing_from_other_pools_or_from_an_operator(cli: Cli) {
    let test = Test::new(cli);
    let addresses = |last: u8| json!({"addresses": [format!("{}.{last}/32", test.subnet)]});
    let labels = json!({"labels": {"dpfhcpprovisioner.dpu.hcp.io/name": "dpu"}});
    test.create(IP_ADDRESS_POOL, "dpu", json!({"metadata": labels, "spec": addresses(1)}));
    test.create(IP_ADDRESS_POOL, "api", json!({"spec": addresses(2)}));
    test.create(L2_ADVERTISEMENT, "api", json!({"spec": {"ipAddressPools": ["api", "dpu"]}}));
    let imported = |name: &str, range, settings| {
        let id = format!("{}/{name}", test.namespace);
        pool(name, range, settings) + &format!("import {{\nprovider = hcp\nto = metallb_pool.{name}\nid = {id:?}\n}}\n")
    };
    let outcome =
        test.config(imported("dpu", "@.1", "") + &imported("api", "@.2", "advertise = [\"l2\"]")).plan_fails();
    outcome.assert_error(&["DPF provisioner dpu"]).assert_warning(&["L2Advertisement", "selects other pools"]);
    test.config(imported("api", "@.2", "")).apply();
    test.destroy();
    assert_eq!(test.get(L2_ADVERTISEMENT, "api")["spec"]["ipAddressPools"], json!(["api", "dpu"]));
}

/// Nothing orders the two deletions, and the Service goes only at the end of the cluster's.
#[test]
fn a_destroy_waits_for_the_api_service_of_a_cluster_that_is_being_deleted() {
    let test = Test::new(Cli::Terraform);
    let cluster = r#"resource "hcp_hosted_cluster" "hc" {
        name           = "hc"
        namespace      = local.namespace
        release_image  = local.release_image
        pull_secret_wo = var.pull_secret
        kubevirt {}
    }"#;
    test.config(pool("api", "@.8", "") + cluster).apply();
    let (sandbox, api) = (test.sandbox(), SERVICE.key(&format!("{}-hc", test.namespace), "kube-apiserver"));
    sandbox.create(&api.object(json!({"spec": {"type": "LoadBalancer", "ports": [{"port": 6443}]}}))).unwrap();
    eventually("the API has an address", || !address_of(&sandbox.get(&api).unwrap().unwrap()).is_empty());

    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::TEARDOWN);
    test.delete(HOSTED_CLUSTER, "hc");
    let mut run = test.start_destroy();
    eventually("the pool's deletion begins", || run.stdout().contains("metallb_pool.api: Destroying"));
    // Longer than the grace period, after which a Service that stays would have ended the run.
    run.assert_runs_for(std::time::Duration::from_secs(2));
    assert!(test.exists(IP_ADDRESS_POOL, "api"));
    operator.release(step::TEARDOWN);
    run.finish().expect_success();
    assert!(!test.exists(IP_ADDRESS_POOL, "api"));
}

on_both_clis!(
    a_range_is_refused_only_for_what_it_really_holds,
    no_change_takes_an_address_from_a_service,
    an_import_takes_nothing_from_other_pools_or_from_an_operator,
);
