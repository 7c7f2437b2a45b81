//! Under `create_before_destroy`, the delete comes last, and the CLI calls it a plain destroy.

use acceptance_tests::*;
use sandbox::stand_ins::ingress;

use super::*;

const CREATE_FIRST: &str = "lifecycle { create_before_destroy = true }\n";

fn renaming_a_tainted_cluster_needs_permission(cli: Cli) {
    let test = Test::new(cli);
    // The setting spreads from a dependent to the cluster.
    let dependent =
        format!("resource \"terraform_data\" \"next\" {{\n input = hcp_hosted_cluster.hc.id\n{CREATE_FIRST}}}");
    let renamed = |more| cluster(more).replace("= \"hc\"", "= \"renamed\"") + &dependent;
    leave_tainted(&test, "");
    let original = fingerprint(&test);
    test.config(renamed("")).apply_fails().assert_error(&["create_before_destroy", "allow_replace"]);
    assert_eq!(fingerprint(&test), original);

    test.config(renamed("allow_replace = true")).apply();
    assert_eq!(test.names(HOSTED_CLUSTER), ["renamed"]);
}

fn a_protected_cluster_is_resumed(cli: Cli) {
    let test = Test::new(cli);
    let settings = format!("deletion_protection = true\n{CREATE_FIRST}");
    leave_tainted(&test, &settings);
    let original = fingerprint(&test);
    let plan = test.config(cluster(&settings)).plan();
    let outcome = test.apply_with(&[plan.file()]);
    assert!(!outcome.warnings().iter().any(|it| it.mentions(&["no longer ours"])), "{outcome}");
    assert_eq!(fingerprint(&test), original);
}

on_both_clis!(renaming_a_tainted_cluster_needs_permission, a_protected_cluster_is_resumed);

#[test]
fn the_delete_of_a_replaced_policy_does_not_undo_its_successor() {
    let sandbox = std::sync::Arc::new(Sandbox::with(&[ingress::STAND_IN]).unwrap());
    for cli in Cli::BOTH {
        let test = Test::on(cli, sandbox.clone());
        test.config(format!(
            "resource \"hcp_ingress_policy\" \"default\" {{\n allow_wildcards = true\n{CREATE_FIRST}}}"
        ));
        test.apply();
        test.apply_with(&["-replace=hcp_ingress_policy.default"]);
        test.destroy();
        let controller = sandbox.get(&ingress::default_controller()).unwrap().unwrap();
        assert_eq!(controller.text("/spec/routeAdmission/wildcardPolicy"), "");
    }
}
