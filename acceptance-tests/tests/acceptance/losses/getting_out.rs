//! A destroy can always run.

use acceptance_tests::azure::*;
use acceptance_tests::*;
use sandbox::stand_ins::hypershift::step;

use super::*;
use crate::azure::fixtures::{ISSUER_URL, NOTHING, iam, infra};
use crate::hcl::{CLUSTER, WORKERS};

fn an_upgrade_from_outside_does_not_block_a_destroy(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster(WORKERS)).apply();
    // A destroy that fails must not make the state forget what was applied.
    let proxy = test.proxy();
    proxy.inject(sandbox::proxy::Fault::Status(403), usize::MAX, |request| request.is_write());
    test.destroy_fails().assert_error(&["403"]);
    proxy.clear_faults();
    let later = RELEASE_IMAGE.replace("4.18.28", "4.19.5");
    test.patch(HOSTED_CLUSTER, "hc", json!({"spec": {"release": {"image": later}}}));
    test.wait_for(HOSTED_CLUSTER, "hc", |cluster| {
        let newest = &cluster["status"]["version"]["history"][0];
        newest["version"] == "4.19.5" && newest["state"] == "Completed"
    });

    test.plan().assert_warning(&["downgrade", "apply will fail"]);
    test.apply_fails().assert_error(&["downgrade"]);
    assert_eq!(test.get(HOSTED_CLUSTER, "hc").text("/spec/release/image"), later);
    test.destroy();
    assert_nothing_is_left(&test);
}

fn a_plan_error_says_how_to_destroy_regardless(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("")).apply();
    test.config(cluster("fips = true")).destroy_fails().assert_error(&["destroy -refresh=false"]);
    test.run(&["destroy", "-auto-approve", "-refresh=false"]).expect_success();
    assert_nothing_is_left(&test);
}

fn protection_is_lifted_from_a_cluster_whose_update_is_stuck(cli: Cli) {
    let test = Test::new(cli);
    let scaled = "node_pool \"default\" { replicas = 3 }\n";
    test.config(cluster(&format!("{WORKERS}deletion_protection = true"))).apply();
    test.script(NODE_POOL, "hc").hold(step::MACHINES);
    test.config(cluster(&format!("{scaled}deletion_protection = true\ntimeouts {{ update = \"2s\" }}"))).apply_fails();

    let lifting = test.config(cluster(scaled)).run(&["apply", "-json", "-auto-approve"]).expect_success();
    lifting.assert_warning(&["still unfinished"]);
    assert_eq!(test.state(CLUSTER)["provisioned"], false);
    test.destroy();
}

fn protection_is_lifted_from_a_cluster_that_never_came_up(cli: Cli) {
    let test = Test::new(cli);
    leave_tainted(&test, "deletion_protection = true");
    test.script(NODE_POOL, "hc").hold(step::MACHINES);
    test.config(cluster(WORKERS)).apply_fails().assert_error(&["still unfinished", "destroy"]);
    test.destroy();
    assert_nothing_is_left(&test);
}

fn a_name_that_clashes_with_its_zone_is_refused_before_anything_is_built(cli: Cli) {
    let test = Test::new(cli);
    let azure = test.azure_with(Settings::instant());
    seed_base_domain(&azure, "Fleet-DNS");
    let before = azure.snapshot();
    let foundations = iam("demo", "common", "") + &infra("demo", "");
    let clashing = format!(
        r#"
        resource "hcp_hosted_cluster" "demo" {{
          name                = "demo"
          namespace           = local.namespace
          release_image       = local.release_image
          pull_secret_wo      = var.pull_secret
          external_dns_domain = "demo.example.com"
          azure {{
            infra              = hcp_azure_infra.demo.infra
            identities         = hcp_azure_iam.demo.identities
            oidc_issuer_url    = "{ISSUER_URL}"
            signing_key_secret = {{ namespace = local.namespace, name = "signing-key" }}
          }}
        }}{foundations}"#
    );
    test.config(&clashing).apply_fails().assert_error(&["shadow"]);
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);

    test.config(foundations).apply();
    test.config(&clashing).destroy_fails().assert_error(&["shadow", "destroy -refresh=false"]);
    test.run(&["destroy", "-auto-approve", "-refresh=false"]).expect_success();
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);
}

on_both_clis!(
    a_name_that_clashes_with_its_zone_is_refused_before_anything_is_built,
    an_upgrade_from_outside_does_not_block_a_destroy,
    a_plan_error_says_how_to_destroy_regardless,
    protection_is_lifted_from_a_cluster_whose_update_is_stuck,
    protection_is_lifted_from_a_cluster_that_never_came_up,
);
