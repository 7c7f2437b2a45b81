//! What a user-provisioned cluster depends on outlives a default, and a change that nobody permitted.

use acceptance_tests::*;
use sandbox::stand_ins::upi::{installation, kubelet, registry};

const POOL: Kind = PREPROVISIONED_INVENTORY;

fn konvoy(cluster: &str, pool: &str, block: &str, more: &str) -> String {
    format!(
        r#"resource "upi_inventory" "demo" {{
          provider     = hcp
          cluster_name = "{cluster}"
          hosts = {{
            cp = {{ role = "control-plane", address = "127.0.20.11" }}
            w  = {{ role = "worker", address = "127.0.20.21", pool = "{pool}" }}
          }}
          konvoy {{
            namespace = local.namespace
            {block}
          }}
          {more}
        }}"#
    )
}

fn konvoys_inventories_are_deleted_only_with_permission(cli: Cli) {
    let test = Test::new(cli);
    test.sandbox().install_crds(&[POOL]).unwrap();
    let protected = "deletion_protection = true";
    test.config(konvoy("a", "b-c", "", protected)).apply();
    test.config(konvoy("a", "other", "", protected));
    test.plan_fails().assert_error(&["Deletion protection", "a-b-c, which lists 127.0.20.21"]);
    test.sibling().config(konvoy("a-b", "c", "", "")).apply_fails().assert_error(&["a-b-c is a pool of the cluster a"]);

    test.config(konvoy("a", "b-c", "", "")).apply();
    test.config(konvoy("a", "b-c", "render_only = true", "")).plan_fails().assert_error(&["allow_replace"]);
    test.config(konvoy("renamed", "b-c", "", "")).plan_fails().assert_error_at("cluster_name", &["allow_replace"]);
    test.config(konvoy("a", "b-c", "", "")).apply_fails_with(&["-replace=upi_inventory.demo"]);
    assert_eq!(test.names(POOL), ["a-b-c", "a-control-plane"]);

    let plan = test.config(konvoy("a", "b-c", "render_only = true", "allow_replace = true")).plan();
    plan.assert_warning(&["Replacing", "a-control-plane, which lists 127.0.20.11"]);
    test.apply_with(&[plan.file()]);
    assert_eq!(test.names(POOL), [""; 0]);
    // With no objects, there is nothing to guard.
    test.config(konvoy("renamed", "b-c", "render_only = true", "")).apply();
}

fn the_modules_defaults_undo_nothing(cli: Cli) {
    let test = Test::on(cli, Sandbox::with(&[registry::STAND_IN]).unwrap());
    let sandbox = test.sandbox();
    for milestone in [installation::finish_bootstrap, installation::remove_bootstrap_member, installation::complete] {
        milestone(sandbox).unwrap();
    }
    for node in ["cp-1", "cp-2", "cp-3"] {
        kubelet::register(sandbox, node).unwrap();
    }
    test.require_provider("helm").copy_configuration(&sandbox::paths::repository().join("examples/upi"));
    test.provide_installer();
    test.env("STAND_IN_KUBECONFIG", test.path("kubeconfig")).env("TF_VAR_workers", "{}");
    test.env("TF_VAR_phase", "installed");
    test.apply();
    let spec = || test.get(IMAGE_REGISTRY_CONFIG, "cluster")["spec"].take();
    assert_eq!(spec()["storage"]["emptyDir"], json!({}));

    test.env("TF_VAR_phase", "bootstrap");
    test.plan().assert_warning(&["bootstrap host returns"]);
    test.unset_env("TF_VAR_phase");
    test.plan().assert_empty();
    for elsewhere in [
        json!({"rolloutStrategy": "Recreate", "storage": {"emptyDir": null, "pvc": {"claim": "images"}}}),
        json!({"replicas": 2, "storage": {"pvc": null, "s3": {"bucket": "images"}}}),
    ] {
        test.patch(IMAGE_REGISTRY_CONFIG, "cluster", json!({"spec": elsewhere}));
        test.plan().assert_empty();
    }

    // A registry that is there before the module gets to it is left as it is, too.
    let on_s3 = spec();
    test.run(&["state", "rm", "module.okd.upi_image_registry.this[0]"]).expect_success();
    test.apply();
    assert_eq!(spec(), on_s3);
}

on_both_clis!(konvoys_inventories_are_deleted_only_with_permission, the_modules_defaults_undo_nothing);
