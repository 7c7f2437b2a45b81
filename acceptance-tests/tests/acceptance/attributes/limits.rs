//! What the CRDs accept and the operator or the provider cannot act on.

use acceptance_tests::*;

use super::catalogue::{CLUSTER, PROVIDER};
use super::scenarios::bare_cluster;
use crate::hcl::{WORKERS, cluster};
use crate::production::azure_cluster::azure_cluster;

/// What validation says of a bare cluster of `platform`, with `patch` merged into its configuration.
pub fn offline_errors(platform: &str, patch: &Value) -> Vec<String> {
    let mut config = bare_cluster(platform, "clusters").first_config();
    config.merge(patch);
    let found = PROVIDER.resources[CLUSTER].schema().validate(&(&config).into());
    found.into_iter().map(|diagnostic| diagnostic.message()).collect()
}

#[test]
fn settings_that_the_operator_would_refuse_fail_validation() {
    let pool = |settings| json!({"node_pool": {"default": settings}});
    let hsm = |version: &str| {
        let key = "https://demo.managedhsm.azure.net/keys/etcd/1";
        let kms = json!({"kms": {"client_id": "33333333-3333-3333-3333-333333333333"}});
        let release = format!("registry.example.test/release:{version}-multi");
        json!({"release_image": release, "azure": {"encryption_key_id": key, "identities": kms}})
    };
    let no_identity = json!({"azure": {"identities": {"control_plane_operator": null}}});
    let cases = [
        ("KubeVirt", json!({"networking": {"type": "OpenShiftSDN"}}), Some("networking.type: ")),
        ("KubeVirt", pool(json!({"arch": "ppc64le"})), Some("arch: KubeVirt pools cannot be ppc64le")),
        ("Azure", pool(json!({"arch": "ppc64le"})), Some("arch: Azure pools cannot be ppc64le")),
        ("Agent", pool(json!({"arch": "ppc64le"})), None),
        ("Azure", hsm("4.21.9"), Some("encryption_key_id: a key in a Managed HSM needs OpenShift 4.22")),
        ("Azure", hsm("4.22.0-rc.1"), None),
        ("Azure", no_identity, Some("needs `identities.control_plane_operator`")),
    ];
    for (platform, patch, expected) in cases {
        let messages = offline_errors(platform, &patch);
        let is_as_expected = match expected {
            Some(words) => matches!(&messages[..], [only] if only.contains(words)),
            None => messages.is_empty(),
        };
        assert!(is_as_expected, "{platform} with {patch}: {messages:?}");
    }
}

#[test]
fn a_new_azure_pool_before_4_20_needs_an_image() {
    let test = Test::new(Cli::Tofu);
    let with = |pool: &str| {
        test.config(azure_cluster(&test, &format!("node_pool \"a\" {{\n{pool}\n}}"), "").replace("4.20.0", "4.19.5"))
    };
    with("").plan_fails().assert_error(&["node_pool[\"a\"].azure.image", "4.19.5"]);
    with(
        "azure {\n image {\n publisher = \"redhat\"\n offer = \"rhcos\"\n sku = \"gen2\"\n version = \"419.6.1\"\n}\n}",
    )
    .plan();
}

#[test]
fn the_plan_says_that_an_in_place_pool_keeps_its_machines() {
    let test = Test::new(Cli::Terraform);
    let with = |memory: &str| {
        let pool = format!("replicas = 1\n upgrade_type = \"InPlace\"\n kubevirt {{ memory = {memory:?} }}");
        test.config(cluster(&format!("node_pool \"a\" {{\n{pool}\n}}")))
    };
    with("8Gi").apply();
    let outcome = with("16Gi").run(&["plan", "-json"]).expect_success();
    let warnings = outcome.assert_warning(&["`kubevirt` reaches only machines that are made from now on"]).warnings();
    assert!(!warnings.iter().any(|warning| warning.mentions(&["rebooted"])), "{outcome}");
}

#[test]
fn objects_of_another_platform_are_listed_and_not_imported() {
    let test = Test::new(Cli::Terraform);
    test.config(cluster(WORKERS)).apply();
    for (kind, platform) in [(HOSTED_CLUSTER, "None"), (NODE_POOL, "AWS")] {
        let mut spec = test.get(kind, "hc")["spec"].take();
        spec["platform"] = json!({"type": platform});
        spec["pausedUntil"] = json!("true");
        test.create(kind, "foreign", json!({"spec": spec}));
    }
    let other = test.sibling();
    let import = |resource| {
        format!("import {{\n to = {resource}.a\n id = \"{}/foreign\"\n provider = hcp\n}}\n", test.namespace)
    };
    other.config(import("hcp_hosted_cluster") + &import("hcp_node_pool"));
    let refusals = other.plan_fails_with(&["-generate-config-out=generated.tf"]);
    refusals.assert_error(&["HostedCluster", "platform None"]).assert_error(&["NodePool", "platform AWS"]);

    let list = |kind| {
        format!("list \"{kind}\" \"all\" {{\n provider = hcp\n config {{ namespace = {:?} }}\n}}\n", test.namespace)
    };
    let found = test.sibling().config("").query(&["hcp_hosted_cluster", "hcp_node_pool"].map(list).concat());
    assert_eq!(found.iter().filter(|result| result.text("/identity/name") == "foreign").count(), 2);
}

#[test]
fn defaults_that_earlier_versions_wrote_are_no_drift_and_stay() {
    let test = Test::new(Cli::Tofu);
    let with = |workers: &str| {
        test.config(azure_cluster(&test, workers, "encryption_key_id = \"https://demo.vault.azure.net/keys/etcd/1\""))
    };
    with(WORKERS).apply();
    let encryption = json!({"kms": {"azure": {"keyVaultType": "KeyVault"}}});
    let written = json!({"platform": {"azure": {"topology": "Public"}}, "secretEncryption": encryption});
    let cluster = test.patch(HOSTED_CLUSTER, "demo", json!({"spec": written}));
    let mut pool = test.patch(NODE_POOL, "demo", json!({"spec": {"nodeVolumeDetachTimeout": "0s"}}));
    test.plan().assert_empty();

    with(&WORKERS.replace('2', "3")).apply();
    pool["spec"]["replicas"] = json!(3);
    assert_eq!(test.get(HOSTED_CLUSTER, "demo")["spec"], cluster["spec"]);
    assert_eq!(test.get(NODE_POOL, "demo")["spec"], pool["spec"]);
}
