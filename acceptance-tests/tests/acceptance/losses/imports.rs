//! What an object holds beyond its configuration is kept, or named in the plan.

use acceptance_tests::*;

use super::*;
use crate::hcl::CLUSTER;

fn import(address: &str, id: &str) -> String {
    format!("import {{\n provider = hcp\n to = {address}\n id = {id:?}\n}}\n")
}

/// Generates the configuration of what `imports` names, in a workspace of its own.
fn generate(test: &Test, imports: &str) -> Test {
    let workspace = test.sibling();
    workspace.config(imports).plan_with(&["-generate-config-out=generated.tf"]);
    workspace
}

/// An import block names its provider only while the CLI generates the resource.
fn once_generated(imports: &str) -> String {
    imports.replace(" provider = hcp\n", "")
}

fn a_domain_under_passthrough_reads_back(cli: Cli) {
    let test = Test::new(cli);
    let settings = r#"
        base_domain   = "guests.example.test"
        extra_spec    = "platform: {kubevirt: {baseDomainPassthrough: true}}"
        allow_replace = true"#;
    test.config(cluster(settings)).apply();
    let original = fingerprint(&test);
    let importer = test.sibling();
    importer.config(cluster(settings)).import(CLUSTER, &format!("{}/hc", test.namespace));
    importer.apply();
    assert_eq!(fingerprint(&test), original);
}

fn generated_configuration_rebuilds_the_cluster(cli: Cli) {
    let test = Test::new(cli);
    let oauth = json!({"identityProviders": [
        {"name": "people", "type": "HTPasswd", "mappingMethod": "claim", "htpasswd": {"fileData": {"name": "users"}}},
        {"name": "gateway", "type": "RequestHeader", "requestHeader": {"headers": ["X-User"]}},
    ]});
    test.create(SECRET, "users", json!({"stringData": {"htpasswd": "admin:$2y"}}));
    let proxy = json!({"httpsProxy": "http://proxy.example.test:3128"});
    let extra = json!({"channel": "stable-4.18", "configuration": {"oauth": oauth, "proxy": proxy}});
    let pool = "node_pool \"default\" { extra_spec = \"tuningConfig: [{name: tuned}]\" }";
    test.config(cluster(&format!("extra_spec = {:?}\n{pool}", extra.to_string()))).apply();
    let with_password = json!({"httpProxy": format!("http://me:{SECRET_MARKER}@proxy.example.test")});
    test.patch(HOSTED_CLUSTER, "hc", json!({"spec": {"configuration": {"proxy": with_password}}}));
    let specs = || [HOSTED_CLUSTER, NODE_POOL].map(|kind| test.get(kind, "hc")["spec"].take());
    let (original, id) = (specs(), format!("{}/hc", test.namespace));

    let imports = import(CLUSTER, &id) + &import("hcp_node_pool.hc", &id);
    let generated = generate(&test, &imports);
    let plan = generated.config(once_generated(&imports)).plan();
    let extra_spec =
        |address| serde_json::from_str::<Value>(plan.change(address)["after"].text("/extra_spec")).unwrap();
    assert_eq!(extra_spec(CLUSTER), json!({"configuration": {"oauth": oauth}}));
    let after = &plan.change(CLUSTER)["after"];
    assert_eq!((&after["channel"], &after["proxy"]["https_proxy"]), (&extra["channel"], &proxy["httpsProxy"]));
    assert_eq!(extra_spec("hcp_node_pool.hc"), json!({"tuningConfig": [{"name": "tuned"}]}));
    assert!(!plan.warnings().iter().any(|warning| warning.mentions(&["rolls every node"])));
    generated.apply_with(&[plan.file()]);
    assert_eq!(specs(), original);

    // A configuration that sets some keys, at once or later, leaves the others alone.
    for first in ["", "extra_spec = \"channel: stable-4.18\""] {
        let importer = test.sibling();
        importer.config(cluster(first)).import(CLUSTER, &id);
        importer.apply();
        importer.config(cluster("extra_spec = \"{channel: stable-4.18, updateService: null}\"")).apply();
        assert_eq!(specs(), original);
    }
}

fn an_import_holds_the_labels_that_people_set_and_removes_none(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("networking { host_prefix = 24 }")).apply();
    let labels = json!({"team": "a", "tier": "gold", "zone": "b"});
    let annotations = json!({"note": "ours", "kubectl.kubernetes.io/last-applied-configuration": SECRET_MARKER});
    test.patch(HOSTED_CLUSTER, "hc", json!({"metadata": {"labels": labels, "annotations": annotations}}));
    let live = || ["team", "tier", "zone"].map(|key| test.get(HOSTED_CLUSTER, "hc").label(key).to_owned());
    let id = format!("{}/hc", test.namespace);

    let generated = generate(&test, &import(CLUSTER, &id));
    let plan = generated.config(once_generated(&import(CLUSTER, &id))).plan();
    let after = &plan.change(CLUSTER)["after"];
    assert_eq!((&after["labels"], &after["annotations"]), (&labels, &json!({"note": "ours"})));
    assert!(generated.read("generated.tf").contains("\"gold\""));
    assert_eq!(after["networking"]["host_prefix"], 24);

    let importer = test.sibling();
    importer.config(cluster("")).import(CLUSTER, &id);
    // The label's value is unknown in the plan, and turns out to be the one that the object has.
    let team = "resource \"terraform_data\" \"team\" { input = \"a\" }";
    importer.config(cluster("labels = { team = terraform_data.team.output }") + team);
    importer.apply().assert_warning(&["`labels` and `annotations`", "The object keeps them"]);
    test.patch(HOSTED_CLUSTER, "hc", json!({"metadata": {"labels": {"zone": "c"}}}));
    importer.plan().assert_empty();
    importer.config(cluster("labels = { team = \"b\" }")).apply();
    assert_eq!(live(), ["b", "gold", "c"]);
    // A key that is claimed later is written, even with the value that the import found.
    importer.config(cluster("labels = { team = \"b\", zone = \"b\" }")).apply();
    assert_eq!(live(), ["b", "gold", "b"]);
    importer.config(cluster("")).apply();
    assert_eq!(live(), ["", "gold", ""]);
    assert_eq!(test.get(HOSTED_CLUSTER, "hc").annotation("note"), "ours");
}

fn writing_down_an_immutable_value_that_the_object_has_replaces_nothing(cli: Cli) {
    let with_prefix = |prefix| cluster(&format!("wait_for = \"none\"\nnetworking {{ host_prefix = {prefix} }}"));
    for (created_with, prefix) in [("null", "23"), ("24", "24")] {
        let test = Test::new(cli);
        test.config(with_prefix(created_with)).apply();
        let original = test.get(HOSTED_CLUSTER, "hc");
        // Release 0.1.0 had no such attribute.
        let mut state: Value = serde_json::from_str(&test.state_text()).unwrap();
        state["resources"][0]["instances"][0]["attributes"]["networking"]["host_prefix"].take();
        test.write("terraform.tfstate", state.to_string());

        test.config(with_prefix("25")).plan_fails().assert_error(&["host_prefix", "cannot change in place"]);
        test.config(with_prefix(prefix)).apply();
        let now = test.get(HOSTED_CLUSTER, "hc");
        assert_eq!((now.uid(), &now["spec"]["networking"]), (original.uid(), &original["spec"]["networking"]));
    }
}

fn adopting_a_pool_shows_the_nodes_that_go(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("wait_for = \"none\"\nnode_pool \"default\" { replicas = 12 }")).apply();
    let importer = test.sibling();
    importer.config(cluster(crate::hcl::WORKERS)).import(CLUSTER, &format!("{}/hc", test.namespace));
    let plan = importer.plan();
    plan.assert_warning(&["takes over an object", "replicas, from 12 to 2"]);

    // By the time that these saved plans are applied, there is no pool to adopt, and no Secret to compare.
    test.config(cluster("wait_for = \"none\"\nlabels = { team = \"a\" }"));
    let owners_plan = test.plan();
    test.delete(HOSTED_CLUSTER, "hc");
    test.wait_until_gone(SECRET, super::PULL_SECRET);
    for (workspace, plan) in [(&importer, plan), (&test, owners_plan)] {
        workspace.apply_fails_with(&[plan.file()]).assert_error(&["deleted or replaced since the plan"]);
    }
}

fn a_storage_class_keeps_its_topologies_or_the_plan_names_them(cli: Cli) {
    // A class that is not the default would stop the clusters of the shared sandbox.
    let test = Test::on(cli, Sandbox::bare().unwrap());
    let (name, address) = (&test.namespace, "hcp_storage_class.zonal");
    let zones = json!([{"matchLabelExpressions": [{"key": "topology.kubernetes.io/zone", "values": ["a", "b"]}]}]);
    let class =
        json!({"metadata": {"labels": {"tier": "gold"}}, "provisioner": "disks.test", "allowedTopologies": zones});
    test.create(STORAGE_CLASS, name, class);
    let with = |more: &str| {
        let settings = format!("name = {name:?}\nstorage_provisioner = \"disks.test\"\n{more}");
        test.config(format!("resource \"hcp_storage_class\" \"zonal\" {{\n{settings}\n}}"))
    };
    with("").import(address, name);
    test.apply();
    with("reclaim_policy = \"Retain\"").plan().assert_warning(&["loses", "allowed_topology", "metadata.labels.tier"]);

    let generated = generate(&test, &import(address, name));
    generated.write("generated.tf", generated.read("generated.tf").replace("\"Delete\"", "\"Retain\""));
    generated.config(once_generated(&import(address, name))).apply();
    let class = test.get(STORAGE_CLASS, name);
    assert_eq!((&class["reclaimPolicy"], &class["allowedTopologies"]), (&json!("Retain"), &zones));
}

fn a_peer_keeps_all_of_its_selectors(cli: Cli) {
    let test = Test::new(cli);
    let selectors = json!([
        {"matchLabels": {"rack": "a"}},
        {"matchExpressions": [{"key": "rack", "operator": "In", "values": ["b", "c"]}]},
    ]);
    let spec = json!({"myASN": 64500, "peerASN": 64501, "peerAddress": "192.0.2.1", "nodeSelectors": selectors});
    test.create(BGP_PEER, "router", json!({"spec": spec}));
    let imports = import("metallb_bgp_peer.router", &format!("{}/router", test.namespace));
    let generated = generate(&test, &imports);
    test.delete(BGP_PEER, "router");
    generated.config("").apply();
    assert_eq!(test.get(BGP_PEER, "router")["spec"]["nodeSelectors"], selectors);
}

fn a_pool_keeps_the_selectors_of_its_advertisement_or_the_plan_names_them(cli: Cli) {
    let test = Test::new(cli);
    let on_rack =
        |rack: &str, more: &str| crate::hcl::pool(&format!("l2 {{ node_selector = {{ rack = {rack:?} }} }}\n{more}"));
    test.config(on_rack("a", "")).apply();
    let selectors = json!([{"matchLabels": {"rack": "a"}}, {"matchLabels": {"rack": "spare"}}]);
    test.patch(L2_ADVERTISEMENT, "api", json!({"spec": {"nodeSelectors": selectors}}));
    test.config(on_rack("b", "")).plan().assert_warning(&["replaces selectors", "spare"]);
    test.config(on_rack("a", "auto_assign = false")).apply();
    assert_eq!(test.get(L2_ADVERTISEMENT, "api")["spec"]["nodeSelectors"], selectors);
}

on_both_clis!(
    a_pool_keeps_the_selectors_of_its_advertisement_or_the_plan_names_them,
    a_domain_under_passthrough_reads_back,
    generated_configuration_rebuilds_the_cluster,
    an_import_holds_the_labels_that_people_set_and_removes_none,
    writing_down_an_immutable_value_that_the_object_has_replaces_nothing,
    adopting_a_pool_shows_the_nodes_that_go,
    a_storage_class_keeps_its_topologies_or_the_plan_names_them,
    a_peer_keeps_all_of_its_selectors,
);
