//! `hcp_virtualization`.

use acceptance_tests::*;
use sandbox::stand_ins::virtualization::{self, DEPLOY};

use super::{import_again, sandbox_with};

const NAME: &str = "kubevirt-hyperconverged";
const VIRTUALIZATION: &str = r#"
    resource "hcp_virtualization" "this" {
      namespace = local.namespace
      labels    = { team = "a" }
    }"#;

fn virtualization_is_never_removed_under_a_machine(cli: Cli) {
    let test = Test::on(cli, sandbox_with(&[virtualization::STAND_IN]));
    let script = test.script(HYPER_CONVERGED, NAME);
    script.fail(DEPLOY, "KubeVirtDegraded", "virt-handler is not running");
    test.config(VIRTUALIZATION).apply_fails().assert_error(&["degraded", "virt-handler"]);
    script.release(DEPLOY);
    test.apply();

    // With this, the operator's own guard is off.
    let spec = json!({"deployment": {"uninstallStrategy": "RemoveWorkloads"}});
    let spec = test.patch(HYPER_CONVERGED, NAME, json!({"spec": spec}))["spec"].clone();
    import_again(&test, &VIRTUALIZATION.replace("\"a\"", "\"b\""), &["hcp_virtualization.this"]);
    assert_eq!(test.get(HYPER_CONVERGED, NAME)["spec"], spec);

    test.create(VIRTUAL_MACHINE, "database", json!({}));
    test.destroy_fails().assert_error(&["in use", "VirtualMachine", "database"]);
    assert!(test.exists(VIRTUAL_MACHINE, "database"));
    test.delete(VIRTUAL_MACHINE, "database");
    test.destroy();
    assert!(!test.exists(HYPER_CONVERGED, NAME));
}

on_both_clis!(virtualization_is_never_removed_under_a_machine);

/// No other test has this kind on the shared sandbox.
#[test]
fn a_release_that_serves_only_v1beta1_is_supported() {
    let test = Test::new(Cli::Terraform);
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let crd = json!({"spec": {
        "group": "hco.kubevirt.io", "scope": "Namespaced", "names": {"kind": "HyperConverged", "plural": "hyperconvergeds"},
        "versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}}],
    }});
    test.create(CRD, "hyperconvergeds.hco.kubevirt.io", crd);
    let kind = sandbox::Kind { api_version: "hco.kubevirt.io/v1beta1", ..HYPER_CONVERGED };
    let mut apply = test.config(VIRTUALIZATION).start_apply();
    apply.until("the object exists", || test.exists(kind, NAME));
    let conditions = ["Available", "ReconcileComplete"].map(|name| json!({"type": name, "status": "True"}));
    test.patch_status(kind, NAME, json!({"observedGeneration": 1, "conditions": conditions}));
    test.finish_apply(apply);
    test.destroy();
    assert!(!test.exists(kind, NAME));
}
