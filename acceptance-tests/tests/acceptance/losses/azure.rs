//! Azure's objects have no UID and no watch, and are known by their tags alone.

use acceptance_tests::azure::*;
use acceptance_tests::*;

use crate::azure::fixtures::*;

const CREDENTIALS: &str = "/federatedIdentityCredentials/";

/// Two workspaces with no cluster, on one subscription.
fn rivals(cli: Cli) -> (Test, Test, Azure) {
    let (first, second) = (Test::offline(cli), Test::offline(cli));
    let azure = first.azure_with(Settings::instant());
    azure.connect(&second);
    (first, second, azure)
}

fn an_azure_create_that_is_running_cannot_be_taken_over(cli: Cli) {
    let (test, other, azure) = rivals(cli);
    let held = azure.inject(Match::put(CREDENTIALS), Fault::hold());
    let mut apply = test.config(iam("demo", "common", "kms = true")).start_apply();
    apply.until("the identities exist", || held.hits() == 1 && azure.resources("userAssignedIdentities").len() == 9);

    other.config(iam("demo", "common", "")).apply_fails().assert_error(&["Another run is creating"]);
    assert_eq!(other.addresses(), NOTHING);
    held.lift();
    test.finish_apply(apply);
    assert!(azure.exchanges_matching(&Match::delete("")).is_empty());
}

fn an_azure_plan_says_whose_unfinished_create_is_in_the_way(cli: Cli) {
    let (test, other, azure) = rivals(cli);
    let derived_names = PROVIDER.to_owned() + &iam("demo", "common", "").replace("infra_id ", "# infra_id");
    assert!(other.config(&derived_names).plan().warnings().is_empty());
    let held = azure.inject(Match::put(CREDENTIALS), Fault::hold());
    let mut apply = test.config(&derived_names).start_apply();
    apply.until("the main part exists", || held.hits() == 1);
    apply.kill();
    held.lift();
    other.plan().assert_warning(&["resumes an unfinished object", "demo-control-plane-operator"]);

    azure.inject(Match::put(CREDENTIALS), Fault::status(400, "Injected").always());
    for made in azure.resources("federatedIdentityCredentials") {
        azure.remove(made.text("/id"));
    }
    other.apply_fails().assert_error(&["Injected"]);
    azure.lift_faults();
    let third = test.sibling();
    azure.connect(&third);
    third.config(&derived_names).plan().assert_warning(&["a state holds"]);
    assert!(!other.apply().warnings().iter().any(|it| it.mentions(&["a state holds"])));
}

fn the_identity_of_an_etcd_key_is_not_dropped_unannounced(cli: Cli) {
    let (test, _, azure) = rivals(cli);
    test.config(iam("demo", "common", "kms = true\ndeletion_protection = true")).apply();
    test.config(iam("demo", "common", "deletion_protection = true"));
    test.plan_fails().assert_error(&["Deletion protection", "demo-kms-demo-abc12"]);
    test.config(iam("demo", "common", "kms = true")).apply();
    test.config(iam("demo", "common", "")).apply().assert_warning(&["deletes", "demo-kms-demo-abc12"]);
    assert_eq!(azure.resources("userAssignedIdentities").len(), 8);
}

fn an_unfinished_network_stays_in_the_state_without_its_main_group(cli: Cli) {
    let (test, _, azure) = rivals(cli);
    seed_base_domain(&azure, "Fleet-DNS");
    let before = azure.snapshot();
    azure.inject(Match::put("/virtualNetworkLinks/"), Fault::status(400, "Injected").always());
    test.config(PROVIDER.to_owned() + &iam("demo", "common", "") + &infra("demo", ""));
    // The second apply resumes what is left, and makes the group again.
    for _ in 0..2 {
        test.apply_fails().assert_error(&["Injected"]);
        azure.remove(&azure.group_id("demo-demo-abc12"));
    }
    assert!(azure.exchanges_matching(&Match::delete("")).is_empty());
    test.destroy();
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);
}

fn an_azure_create_that_lost_its_object_says_so(cli: Cli) {
    let (test, _, azure) = rivals(cli);
    let held = azure.inject(Match::put(CREDENTIALS), Fault::hold());
    let mut apply = test.config(iam("demo", "common", "")).start_apply();
    apply.until("the main part exists", || held.hits() == 1);
    let main = identity_id(&azure, "common", "demo-control-plane-operator-demo-abc12");
    azure.edit(&main, |it| it["tags"]["terraform_hcp_attempt"] = json!("another"));
    held.lift();
    apply.finish().expect_failure().assert_error(&["Another run took over"]);
    assert_eq!(test.addresses(), NOTHING);
    assert_eq!(azure.resource(&main).unwrap()["tags"]["terraform_hcp_unfinished"], "true");
}

fn an_azure_import_does_not_destroy_a_later_namesake(cli: Cli) {
    let (maker, importer, azure) = rivals(cli);
    maker.config(iam("demo", "common", "allow_replace = true")).apply();
    let id = maker.state("hcp_azure_iam.demo")["id"].take();
    importer.config(iam("demo", "common", "")).import("hcp_azure_iam.demo", id.text(""));
    maker.apply_with(&["-replace=hcp_azure_iam.demo"]);
    let made = azure.snapshot();
    importer.destroy();
    assert_eq!(azure.snapshot().changes_since(&made), NOTHING);
}

fn an_issuer_that_lost_its_account_keeps_the_key_of_its_clusters(cli: Cli) {
    let test = Test::new(cli);
    let azure = test.azure_with(Settings::instant());
    test.config(issuer("lost", &signing_key(&test, 0))).apply();
    test.script(HOSTED_CLUSTER, "user").hold(sandbox::stand_ins::hypershift::step::ACCEPT);
    let services = ["APIServer", "Ignition", "Konnectivity", "OAuthServer"]
        .map(|service| json!({"service": service, "servicePublishingStrategy": {"type": "Route"}}));
    let spec = json!({
        "issuerURL": test.state("hcp_azure_oidc_issuer.shared")["url"], "services": services,
        "serviceAccountSigningKey": {"name": "signing-key"},
        "release": {"image": RELEASE_IMAGE}, "pullSecret": {"name": "pull"}, "platform": {"type": "None"},
    });
    test.create(HOSTED_CLUSTER, "user", json!({"spec": spec}));
    azure.remove(&azure.group_id("common"));
    test.destroy_fails().assert_error(&["hcp_azure_oidc_issuer /", "/user, which needs it for its signing key"]);
    assert!(test.exists(SECRET, "signing-key"));
}

fn the_identities_of_another_state_are_not_adopted_when_the_main_one_is_gone(cli: Cli) {
    let (test, other, azure) = rivals(cli);
    test.config(iam("demo", "common", "")).apply();
    azure.remove(&identity_id(&azure, "common", "demo-control-plane-operator-demo-abc12"));
    let before = azure.snapshot();
    other.config(iam("demo", "common", "")).apply_fails().assert_error(&["Parts of an earlier object"]);
    other.destroy();
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);
    test.apply();
}

on_both_clis!(
    the_identities_of_another_state_are_not_adopted_when_the_main_one_is_gone,
    an_azure_create_that_is_running_cannot_be_taken_over,
    an_azure_plan_says_whose_unfinished_create_is_in_the_way,
    the_identity_of_an_etcd_key_is_not_dropped_unannounced,
    an_unfinished_network_stays_in_the_state_without_its_main_group,
    an_azure_create_that_lost_its_object_says_so,
    an_azure_import_does_not_destroy_a_later_namesake,
    an_issuer_that_lost_its_account_keeps_the_key_of_its_clusters,
);
