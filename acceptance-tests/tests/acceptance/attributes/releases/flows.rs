//! Real applies on the oldest CRDs that each platform is supported on.

use std::sync::Arc;

use acceptance_tests::*;

use crate::azure::flows::example;
use crate::hcl::{WORKERS, cluster};
use crate::production::pools::inline_configuration;
use crate::production::settings::configure_everything;

const SSH_KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g";

pub fn a_kubevirt_cluster_lives(sandbox: &Arc<Sandbox>) {
    let test = Test::on(Cli::Tofu, Arc::clone(sandbox));
    test.config(cluster(&format!("ssh_public_key = {SSH_KEY:?}\n{WORKERS}"))).apply();
    test.config(cluster(&WORKERS.replace('2', "3"))).apply();
    assert_eq!(test.get(NODE_POOL, "hc")["status"]["replicas"], 3);
    let too_new = test.config(cluster(&format!("api_dns_name = \"api.example.test\"\n{WORKERS}"))).plan_fails();
    too_new.assert_error_at("api_dns_name", &["MCE 2.9"]);
    test.config(cluster(WORKERS)).destroy();
}

/// The plan sends them as a strict dry run.
pub fn the_settings_that_the_sweep_leaves_out_are_accepted(sandbox: &Arc<Sandbox>) {
    let test = Test::on(Cli::Tofu, Arc::clone(sandbox));
    let proxy = test.proxy();
    let pool = format!("node_pool \"a\" {{\n{}max_surge = \"50%\"\nmax_unavailable = 1\n}}", inline_configuration(500));
    configure_everything(&test, &pool).plan();
    assert!(proxy.requests().iter().any(|it| it.path.contains("/hostedclusters") && it.status == Some(201)));
}

/// The cluster's `azure` block is unknown in this plan.
pub fn the_azure_example_is_refused_before_anything_is_built(sandbox: &Arc<Sandbox>) {
    let (test, _azure) = example("azure-public", Cli::Tofu, sandbox);
    test.plan_fails().assert_error(&["azure", "MCE 2.11"]);
}

pub fn the_public_azure_example_lives_and_private_link_is_refused(sandbox: &Arc<Sandbox>) {
    let (test, _azure) = example("azure-public", Cli::Terraform, sandbox);
    test.apply();
    let created = test.get(HOSTED_CLUSTER, "demo");
    assert!(created.is_true("Available") && test.get(NODE_POOL, "demo").is_true("Ready"));

    let other = test.sibling();
    let import =
        format!("import {{\n to = hcp_hosted_cluster.demo\n id = \"{}/demo\"\n provider = hcp\n}}", test.namespace);
    other.config(import).plan_with(&["-generate-config-out=generated.tf"]);
    test.destroy();

    let versions = json!({"versions": ["4.21", "4.20", "4.19"]}).to_string();
    let published = CONFIG_MAP.key("hypershift", "supported-versions");
    sandbox.create_if_absent(&NAMESPACE.key("", "hypershift").object(json!({}))).unwrap();
    sandbox.create(&published.object(json!({"data": {"supported-versions": versions}}))).unwrap();
    let hub = test.sibling();
    hub.config("resource \"hcp_hypershift_config\" \"this\" {\n private_link { secret_name = \"azure\" }\n}");
    hub.plan_fails().assert_error(&["private_link", "MCE 2.17", "4.21"]);
    sandbox.patch(&published, &json!({"data": {"supported-versions": versions.replace("4.19", "4.22")}})).unwrap();
    assert_eq!(hub.plan().actions().len(), 1);
}
