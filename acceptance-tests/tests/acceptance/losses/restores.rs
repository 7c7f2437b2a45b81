//! A restore from a backup brings the objects back one by one, with new UIDs, and perhaps on another hub.

use acceptance_tests::*;

use super::*;
use crate::hcl::CLUSTER;

fn a_cluster_that_is_missing_keeps_its_key_and_is_ours_again_when_restored(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("allow_replace = true\ndeletion_protection = true")).apply();
    let key = fingerprint(&test).2;
    let backup = lose_main_object(&test);

    let plan = test.plan();
    assert_eq!(plan.actions(), [format!("update {CLUSTER}")]);
    plan.assert_warning(&["is missing", "backup"]);
    test.apply_fails().assert_error(&["is missing", "backup"]);
    test.destroy_fails().assert_error(&["deletion_protection"]);
    test.run(&["apply", "-refresh-only", "-auto-approve"]).expect_success();
    test.sibling().config(cluster("")).apply_fails().assert_error(&["Parts of an earlier object"]);

    restore(&test, HOSTED_CLUSTER, &backup);
    test.wait_for(HOSTED_CLUSTER, "hc", |cluster| cluster.is_true("Available"));
    test.apply();
    assert_eq!(fingerprint(&test).2, key);
}

fn a_missing_cluster_is_made_anew_only_when_that_is_allowed(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("deletion_protection = true")).apply();
    let key = fingerprint(&test).2;
    lose_main_object(&test);
    test.config(cluster("")).run(&["apply", "-json", "-auto-approve"]).expect_success().assert_warning(&["is missing"]);
    test.apply_fails().assert_error(&["allow_replace"]);
    assert_eq!(test.get(SECRET, ETCD_KEY).secret_data("key"), key);

    assert_eq!(test.config(cluster("allow_replace = true")).plan().actions(), [format!("replace {CLUSTER}")]);
    test.apply();
    assert_ne!(fingerprint(&test).2, key);
}

fn an_allow_replace_that_was_set_all_along_deletes_no_key(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("allow_replace = true")).apply();
    let key = fingerprint(&test).2;
    lose_main_object(&test);
    test.apply_fails().assert_error(&["is missing", "use `-replace`"]);
    assert_eq!(test.get(SECRET, ETCD_KEY).secret_data("key"), key);
    test.apply_with(&[&format!("-replace={CLUSTER}")]);
    assert_ne!(fingerprint(&test).2, key);
}

fn a_saved_plan_to_start_afresh_spares_a_cluster_that_is_restored_first(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("")).apply();
    let (key, backup) = (fingerprint(&test).2, lose_main_object(&test));
    let plan = test.config(cluster("allow_replace = true")).plan();
    restore(&test, HOSTED_CLUSTER, &backup);
    test.apply_fails_with(&[plan.file()]).assert_error(&["exists again", "nothing was deleted"]);
    assert_eq!(fingerprint(&test).2, key);
}

fn an_imported_cluster_is_ours_again_when_restored(cli: Cli) {
    let maker = Test::new(cli);
    maker.config(cluster("")).apply();
    maker.patch(HOSTED_CLUSTER, "hc", json!({"metadata": {"annotations": {"terraform-provider-hcp/attempt": null}}}));
    let test = maker.sibling();
    test.config(cluster("")).import(CLUSTER, &format!("{}/hc", test.namespace));
    test.apply();

    restore(&test, HOSTED_CLUSTER, &lose_main_object(&test));
    test.wait_for(HOSTED_CLUSTER, "hc", |cluster| cluster.is_true("Available"));
    test.plan().assert_empty();
}

on_both_clis!(
    a_cluster_that_is_missing_keeps_its_key_and_is_ours_again_when_restored,
    a_missing_cluster_is_made_anew_only_when_that_is_allowed,
    an_allow_replace_that_was_set_all_along_deletes_no_key,
    a_saved_plan_to_start_afresh_spares_a_cluster_that_is_restored_first,
    an_imported_cluster_is_ours_again_when_restored,
);

#[test]
fn on_another_hub_only_the_restored_object_is_ours() {
    let other_hub = std::sync::Arc::new(Sandbox::bare().unwrap());
    other_hub.install_crds(&[HOSTED_CLUSTER]).unwrap();
    let moved = "provider \"hcp\" {\n allow_cluster_change = true\n kubernetes { config_path = local.kubeconfig }\n}";
    for cli in Cli::BOTH {
        let test = Test::new(cli);
        test.config(cluster("wait_for = \"none\"") + moved).apply();
        let (backup, key) = (test.get(HOSTED_CLUSTER, "hc"), test.key(HOSTED_CLUSTER, "hc"));
        other_hub.create(&NAMESPACE.key("", &test.namespace).object(json!({}))).unwrap();
        other_hub.create(&key.object(json!({"spec": backup["spec"]}))).unwrap();
        test.connect(other_hub.admin());

        let state = test.state_text();
        test.plan().assert_warning(&["no longer ours"]);
        test.destroy();
        assert!(other_hub.get(&key).unwrap().is_some());

        test.write("terraform.tfstate", state);
        other_hub.patch(&key, &json!({"metadata": {"annotations": backup["metadata"]["annotations"]}})).unwrap();
        test.destroy();
        assert_eq!(other_hub.get(&key).unwrap(), None);
    }
}
