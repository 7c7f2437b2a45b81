//! A Secret is rewritten only if the plan said so.

use acceptance_tests::*;

use super::*;
use crate::hcl::CLUSTER;

fn only_a_plan_that_shows_a_rotation_makes_one(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("")).apply();
    let secret = stored_pull_secret(&test);
    let labelling = test.config(cluster("labels = { team = \"a\" }")).plan();
    assert!(!labelling.unknown(CLUSTER).contains(&"secrets_revision".to_owned()));
    assert!(labelling.warnings().is_empty());

    change_pull_secret(&test);
    test.apply_fails_with(&[labelling.file()]).assert_warning(&["saved plan", "nothing is written"]);
    assert_eq!(stored_pull_secret(&test), secret);

    let rotation = test.plan();
    rotation.assert_warning(&["rewrites a Secret", PULL_SECRET]);
    assert!(rotation.unknown(CLUSTER).contains(&"secrets_revision".to_owned()));
    test.apply_with(&[rotation.file()]);
    assert_ne!(stored_pull_secret(&test), secret);
}

fn a_resumed_create_rewrites_a_secret_only_if_its_plan_said_so(cli: Cli) {
    for order in ["", "lifecycle { create_before_destroy = true }"] {
        let test = Test::new(cli);
        leave_tainted(&test, order);
        let (original, secret) = (fingerprint(&test), stored_pull_secret(&test));
        let resume = test.config(cluster(order)).plan();

        change_pull_secret(&test);
        test.apply_fails_with(&[resume.file()]).assert_error(&["has changed since the plan"]);
        assert_eq!((stored_pull_secret(&test), test.addresses()), (secret.clone(), vec![CLUSTER.to_owned()]));

        let rotation = test.plan();
        rotation.assert_warning(&["rewrites a Secret", PULL_SECRET]);
        test.apply_with(&[rotation.file()]);
        assert_ne!(stored_pull_secret(&test), secret);
        assert_eq!(fingerprint(&test), original);
    }
}

on_both_clis!(only_a_plan_that_shows_a_rotation_makes_one, a_resumed_create_rewrites_a_secret_only_if_its_plan_said_so);
