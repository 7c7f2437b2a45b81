//! Ways in for clusters that exist already.

use acceptance_tests::*;

use super::{assert_nothing_is_left, fingerprint};
use crate::hcl::{CLUSTER, POOL, WORKERS, cluster, pool};

/// Makes a cluster whose settings differ from the defaults, and an address pool, and forgets that the provider did.
fn make_by_hand(test: &Test) {
    let settings = r#"
        etcd { storage_size = "16Gi" }
        infrastructure_availability = "HighlyAvailable"
        control_plane { node_selector = { role = "hosting" } }
        extra_spec = "channel: stable-4.18"
        node_pool "default" {
          replicas    = 2
          auto_repair = true
          kubevirt { memory = "12Gi" }
        }
        node_pool "unlisted" { replicas = 1 }"#;
    test.sibling().config(cluster(settings) + &pool("auto_assign = false")).apply();
    let unmarked = json!({"metadata": {"annotations": {"terraform-provider-hcp/owner": null, "terraform-provider-hcp/attempt": null}}});
    for kind in [HOSTED_CLUSTER, NODE_POOL, SECRET, IP_ADDRESS_POOL, L2_ADVERTISEMENT] {
        test.names(kind).iter().for_each(|name| drop(test.patch(kind, name, unmarked.clone())));
    }
}

fn generations(test: &Test) -> [i64; 3] {
    [(HOSTED_CLUSTER, "hc"), (NODE_POOL, "hc"), (IP_ADDRESS_POOL, "api")]
        .map(|(kind, name)| test.get(kind, name).generation())
}

fn what_the_configuration_never_set_is_kept(cli: Cli) {
    let test = Test::new(cli);
    make_by_hand(&test);
    let (original, before) = (fingerprint(&test), generations(&test));
    test.config(cluster(WORKERS) + &pool(""));
    test.import(CLUSTER, &format!("{}/hc", test.namespace));
    test.import(POOL, &format!("{}/api", test.namespace));
    test.apply();
    assert_eq!((fingerprint(&test), generations(&test)), (original, before));

    // Naming a setting claims it, even at the value that it has. From then on, leaving it out removes it.
    let claimed = "node_pool \"default\" {\n replicas = 3\n auto_repair = true\n}";
    test.config(cluster(claimed) + &pool("")).apply();
    test.config(cluster(WORKERS) + &pool("")).apply();
    let (hosted, nodes) = (test.get(HOSTED_CLUSTER, "hc"), test.get(NODE_POOL, "hc"));
    assert_eq!(nodes["spec"]["management"]["autoRepair"], false);
    assert_eq!(nodes.text("/spec/platform/kubevirt/compute/memory"), "12Gi");
    assert_eq!([hosted.text("/spec/channel"), hosted.text("/spec/nodeSelector/role")], ["stable-4.18", "hosting"]);
    assert_eq!(test.names(NODE_POOL), ["hc", "hc-unlisted"]);

    // A refused replacement forgets none of it.
    test.taint(CLUSTER);
    test.apply_fails();
    test.run(&["untaint", CLUSTER]).expect_success();
    test.plan().assert_empty();
    test.destroy();
    assert_nothing_is_left(&test);
    assert!(!test.exists(L2_ADVERTISEMENT, "api"));
}

fn a_bad_import_says_what_is_wrong(cli: Cli) {
    let test = Test::new(cli);
    let import = |id: &str| cluster("") + &format!("import {{\n to = {CLUSTER}\n id = {id:?}\n}}");
    test.config(import("hc")).plan_fails().assert_error(&["namespace/name"]);
    test.config(import(&format!("{}/hc", test.namespace))).plan_fails().assert_error(&["does not exist"]);
}

fn manifests_move_to_typed_resources(cli: Cli) {
    let test = Test::new(cli);
    make_by_hand(&test);
    let before = generations(&test);
    let moves =
        [(HOSTED_CLUSTER, "hc", CLUSTER), (NODE_POOL, "hc", "hcp_node_pool.hc"), (IP_ADDRESS_POOL, "api", POOL)];
    let registry = if cli == Cli::Tofu { "registry.opentofu.org" } else { "registry.terraform.io" };
    // As that provider stores them: dynamic values, with their types. A real run would cost ten seconds.
    let resources = moves.iter().enumerate().map(|(index, (kind, name, _))| {
        let object = test.get(*kind, name);
        let manifest = json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "spec": object["spec"],
            "metadata": {"name": name, "namespace": test.namespace}});
        let typed = json!({"type": type_of(&manifest), "value": manifest});
        json!({"mode": "managed", "type": "kubernetes_manifest", "name": format!("m{index}"),
            "provider": format!("provider[\"{registry}/hashicorp/kubernetes\"]"),
            "instances": [{"schema_version": 1, "attributes": {"manifest": typed, "object": typed}}]})
    });
    let state = json!({"version": 4, "terraform_version": "1.11.0", "serial": 1, "lineage": "a", "resources": Vec::from_iter(resources)});
    test.write("terraform.tfstate", state.to_string());

    let blocks = moves
        .iter()
        .enumerate()
        .map(|(index, (.., to))| format!("moved {{\n from = kubernetes_manifest.m{index}\n to = {to}\n}}\n"));
    let nodes = "resource \"hcp_node_pool\" \"hc\" {\n name = \"hc\"\n namespace = local.namespace\n cluster_name = \"hc\"\n release_image = local.release_image\n}\n";
    test.require_provider("kubernetes").config(cluster("") + &pool("") + nodes + &String::from_iter(blocks)).apply();
    assert_eq!(generations(&test), before);
    assert_eq!(test.addresses(), [CLUSTER, "hcp_node_pool.hc", POOL]);
}

fn type_of(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            json!(["object", members.iter().map(|(name, member)| (name.clone(), type_of(member))).collect::<Value>()])
        }
        Value::Array(items) => json!(["tuple", items.iter().map(type_of).collect::<Value>()]),
        Value::Bool(_) => json!("bool"),
        Value::Number(_) => json!("number"),
        Value::String(_) | Value::Null => json!("string"),
    }
}

/// OpenTofu has neither queries nor identities.
#[test]
fn a_query_finds_a_fleet_and_writes_its_imports_by_identity() {
    let test = Test::new(Cli::Terraform);
    make_by_hand(&test);
    let before = generations(&test);
    let list = |kind| {
        format!("list \"{kind}\" \"all\" {{\n provider = hcp\n config {{ namespace = {:?} }}\n}}\n", test.namespace)
    };
    let found = test.config("").query(&["hcp_hosted_cluster", "hcp_node_pool", "metallb_pool"].map(list).concat());
    let mut names: Vec<_> = found.iter().map(|result| result.text("/identity/name")).collect();
    names.sort_unstable();
    assert_eq!(names, ["api", "hc", "hc", "hc-unlisted"]);

    test.run(&["query", "-generate-config-out=generated.tf"]).expect_success();
    assert!(test.read("generated.tf").contains("identity"));
    test.apply();
    assert_eq!((test.addresses().len(), generations(&test)), (4, before));
}

on_both_clis!(
    what_the_configuration_never_set_is_kept,
    a_bad_import_says_what_is_wrong,
    manifests_move_to_typed_resources
);
