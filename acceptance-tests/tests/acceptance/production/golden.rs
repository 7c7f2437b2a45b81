//! What `hcp create cluster` writes: HCL reproduces it, and it imports with no change to its spec.

use acceptance_tests::golden::Golden;
use acceptance_tests::*;

use super::azure_cluster::{azure_cluster, in_own_domain};

const SSH_KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g admin\n";

struct Case {
    file: &'static str,
    hcl: fn(&Test) -> String,
}

const CASES: [Case; 6] = [
    Case { file: "kubevirt-runbook", hcl: |_| crate::kubevirt_cluster::RUNBOOK.to_owned() },
    Case { file: "kubevirt-external-infra", hcl: external_infra },
    Case { file: "kubevirt-disconnected", hcl: disconnected },
    Case { file: "agent-minimal", hcl: agent },
    Case { file: "azure-public", hcl: azure_public },
    Case { file: "azure-private", hcl: azure_private },
];

fn resource(name: &str, body: &str) -> String {
    crate::hcl::named_cluster(name, body).replace("kubevirt {}", "")
}

fn external_infra(_: &Test) -> String {
    resource(
        "hc1",
        r#"
        kubevirt {
          infra_kubeconfig_wo = file(local.kubeconfig)
          infra_namespace     = "hc1-vms"
          storage_class_mapping {
            infra_storage_class = "ceph-rbd"
            guest_storage_class = "fast"
            group               = "ceph"
          }
          volume_snapshot_class_mapping {
            infra_snapshot_class = "ceph-snap"
            guest_snapshot_class = "snap"
            group                = "ceph"
          }
        }
        node_pool "default" { replicas = 3 }"#,
    )
}

fn disconnected(test: &Test) -> String {
    test.write("ca.pem", test.sandbox().authority().certificate());
    let settings = r#"
        infra_id                     = "hc1-fixed"
        additional_trust_bundle      = file("ca.pem")
        additional_trust_bundle_name = "user-ca-bundle"
        image_mirrors                = { "quay.io/openshift-release-dev/ocp-release" = ["mirror.example.com/ocp-release"] }
        fips                         = true
        disabled_capabilities        = ["openshift-samples", "Insights"]
        control_plane_availability   = "SingleReplica"
        extra_spec = yamlencode({
          olmCatalogPlacement = "guest"
          configuration       = { operatorhub = { disableAllDefaultSources = true } }
        })
        etcd { storage_size = "16Gi" }
        kubevirt { }
        node_pool "default" { replicas = 1 }"#;
    resource("hc1", &format!("ssh_public_key = {SSH_KEY:?}\n{settings}"))
}

fn agent(_: &Test) -> String {
    let agent = "agent {\n namespace = local.namespace\n api_address = \"api.example.com\"\n}";
    resource("example", &format!("control_plane_availability = \"SingleReplica\"\n{agent}\nnode_pool \"default\" {{}}"))
}

fn on_azure(test: &Test, pool: &str, azure: &str) -> String {
    let more = format!(
        "ssh_public_key = {SSH_KEY:?}\nexternal_dns_domain = \"hcp.example.com\"\nnode_pool \"default\" {{\n replicas = 2\n{pool}\n}}"
    );
    azure_cluster(test, &more, azure)
}

fn azure_public(test: &Test) -> String {
    on_azure(test, "azure {\n diagnostics { storage_account_type = \"Managed\" }\n}", "")
}

fn azure_private(test: &Test) -> String {
    let network =
        "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/mgmt-rg/providers/Microsoft.Network";
    on_azure(
        test,
        "",
        &format!(
            "endpoint_access = \"Private\"\nnat_subnet_id = \"{network}/virtualNetworks/mgmt-vnet/subnets/pls-nat\""
        ),
    )
}

/// The case's objects, with real values in place of the placeholders that the CRD or the operator would refuse.
fn load(test: &Test, case: &Case) -> Golden {
    let mut golden = Golden::load(test, case.file);
    for object in &mut golden.objects {
        *object = serde_json::from_str(&object.to_string().replace("fakeAddress", "api.example.com")).unwrap();
        if case.file.starts_with("azure") {
            *object = serde_json::from_str(&in_own_domain(test, &object.to_string())).unwrap();
        }
        for (path, value) in
            [("/spec/release/image", RELEASE_IMAGE), ("/spec/platform/agent/agentNamespace", &test.namespace)]
        {
            if let Some(placeholder) = object.pointer_mut(path).filter(|placeholder| **placeholder == "") {
                *placeholder = json!(value);
            }
        }
        if object.name().ends_with("-ssh-key") {
            object.merge(&json!({"data": null, "stringData": {"id_rsa.pub": SSH_KEY}}));
        }
    }
    golden
}

fn specs(test: &Test) -> Vec<Value> {
    let objects =
        [HOSTED_CLUSTER, NODE_POOL].into_iter().flat_map(|kind| test.sandbox().list(kind, &test.namespace).unwrap());
    objects.map(|object| json!([object.uid(), object.generation(), object["spec"]])).collect()
}

fn hcl_reproduces_every_file(cli: Cli) {
    for case in &CASES {
        let test = Test::new(cli);
        let golden = load(&test, case);
        golden.assert_reproduced_by(test.config((case.hcl)(&test)));
    }
}

fn every_file_imports_as_it_is(cli: Cli) {
    for case in &CASES {
        let test = Test::new(cli);
        let golden = load(&test, case);
        let name = golden.create(&test);
        let before = specs(&test);
        let import = format!(
            "import {{\n to = hcp_hosted_cluster.{name}\n id = \"{}/{name}\"\n provider = hcp\n}}\n",
            test.namespace
        );

        let generated = test.sibling();
        generated.config(&import).plan_with(&["-generate-config-out=generated.tf"]);
        let import = import.replace(" provider = hcp\n", "");
        generated.config(&import).apply();
        assert_eq!(specs(&test), before, "{}, from generated configuration", case.file);

        test.config(import + &(case.hcl)(&test)).apply();
        assert_eq!(specs(&test), before, "{}", case.file);
    }
}

on_both_clis!(
    #[ignore = "needs upstream/golden"]
    hcl_reproduces_every_file,
    #[ignore = "needs upstream/golden"]
    every_file_imports_as_it_is,
);
