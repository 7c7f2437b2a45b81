//! Under `create_before_destroy`, the delete comes last, and the CLI calls it a plain destroy.

use acceptance_tests::*;
use sandbox::stand_ins::ingress;

use super::*;
use crate::hcl::{CLUSTER, named_cluster};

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

fn a_plan_that_has_only_an_old_plans_proof_says_that_it_resumes(cli: Cli) {
    let (test, resumes) = (Test::new(cli), ["resumes an unfinished object"]);
    leave_tainted(&test, CREATE_FIRST);
    assert!(!test.plan().warnings().iter().any(|warning| warning.mentions(&resumes)));
    // The state is rolled back to before the create, and the plan's file in `.terraform` stays.
    test.write("terraform.tfstate", "");
    test.plan().assert_warning(&resumes);
}

fn a_neighbour_cannot_let_a_deposed_cluster_go(cli: Cli) {
    let test = Test::new(cli);
    let renamed = |more: &str| cluster(&format!("{CREATE_FIRST}{more}")).replace("= \"hc\"", "= \"renamed\"");
    let refusal = ["deposed", &format!("on hcp_hosted_cluster {}/renamed, and apply", test.namespace)];
    test.config(cluster(CREATE_FIRST)).apply();
    test.taint(CLUSTER);
    test.config(renamed("") + &named_cluster("neighbour", "allow_replace = true")).apply_fails().assert_error(&refusal);
    // Nor can its destroy, in a later run.
    test.config(renamed("")).apply_fails().assert_error(&refusal);
    assert_eq!(test.names(HOSTED_CLUSTER), ["hc", "renamed"]);
    test.destroy();
    assert_nothing_is_left(&test);
}

fn a_permitted_replacement_goes_on_wherever_it_was_cut_off(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster(&format!("{CREATE_FIRST}timeouts {{ delete = \"8s\" }}"))).apply();
    test.script(HOSTED_CLUSTER, "hc").hold(step::TEARDOWN);
    let successor = test.script(HOSTED_CLUSTER, "renamed");
    successor.hold(step::AVAILABLE);
    test.config(cluster(&format!("{CREATE_FIRST}allow_replace = true")).replace("= \"hc\"", "= \"renamed\""));
    let mut apply = test.start_apply();
    apply.until("the successor exists", || test.exists(HOSTED_CLUSTER, "renamed"));
    apply.interrupt().expect_failure();
    successor.release(step::AVAILABLE);

    test.apply_fails().assert_error(&["delete timed out"]);
    test.script(HOSTED_CLUSTER, "hc").release(step::TEARDOWN);
    test.apply();
    assert_eq!(test.names(HOSTED_CLUSTER), ["renamed"]);
}

fn a_tainted_cluster_is_not_handed_on_to_a_name_that_is_unknown(cli: Cli) {
    let test = Test::new(cli);
    leave_tainted(&test, "");
    let name = "resource \"terraform_data\" \"name\" { input = \"renamed\" }";
    test.config(cluster("").replace("= \"hc\"", "= terraform_data.name.output") + name);
    test.apply_fails().assert_error(&["allow_replace"]);
    test.destroy();
    assert_nothing_is_left(&test);
}

on_both_clis!(
    renaming_a_tainted_cluster_needs_permission,
    a_protected_cluster_is_resumed,
    a_plan_that_has_only_an_old_plans_proof_says_that_it_resumes,
    a_neighbour_cannot_let_a_deposed_cluster_go,
    a_permitted_replacement_goes_on_wherever_it_was_cut_off,
    a_tainted_cluster_is_not_handed_on_to_a_name_that_is_unknown,
);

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
