//! What others have come to use outlives the resource that made it.

use acceptance_tests::azure::*;
use acceptance_tests::*;

use super::*;
use crate::azure::fixtures::{SSH_KEY, issuer};
use crate::hcl::named_cluster;

fn the_secrets_that_another_cluster_names_stay(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster(&format!("ssh_public_key = {SSH_KEY:?}"))).apply();
    let other = test.sibling();
    let names = format!("pull_secret_name = {PULL_SECRET:?}\nssh_key_secret_name = \"hc-ssh-key\"");
    other.config(named_cluster("second", "").replace("pull_secret_wo = var.pull_secret", &names)).apply();

    test.config(cluster("")).apply().assert_warning(&["/second names", "hc-ssh-key"]);
    test.destroy().assert_warning(&["/second names", PULL_SECRET]);
    assert!(!test.exists(SECRET, ETCD_KEY));
    for name in [PULL_SECRET, "hc-ssh-key"] {
        // The garbage collector would take a Secret that the destroyed cluster still owned.
        assert!(test.get(SECRET, name).items("/metadata/ownerReferences").is_empty(), "{name}");
    }

    // A new cluster of that name must not change what the other cluster pulls with.
    let (newcomer, secret) = (test.sibling(), stored_pull_secret(&test));
    change_pull_secret(&newcomer);
    newcomer.config(cluster("")).apply_fails().assert_error(&["/second names", PULL_SECRET, "not rewritten"]);
    assert_eq!((stored_pull_secret(&test), newcomer.addresses().len()), (secret, 0));

    // The name is free again, and once nothing else names the pull secret, it goes with its cluster.
    test.apply();
    other.destroy();
    test.destroy();
    assert_eq!(test.names(SECRET), ["hc-ssh-key"]);
}

fn a_renamed_issuer_inherits_the_key_that_it_uses(cli: Cli) {
    let test = Test::new(cli);
    let _azure = test.azure_with(Settings::instant());
    let settings = "allow_replace = true\nlifecycle { create_before_destroy = true }";
    test.config(issuer("before", settings)).apply();
    let key = test.get(SECRET, "signing-key").secret_data("key");

    test.config(issuer("after", settings)).apply();
    assert_eq!(test.get(SECRET, "signing-key").secret_data("key"), key);
    test.destroy();
    assert!(!test.exists(SECRET, "signing-key"));
}

fn an_importer_leaves_the_pull_secret_with_the_state_that_made_it(cli: Cli) {
    let maker = Test::new(cli);
    maker.config(cluster("")).apply();
    let importer = maker.sibling();
    importer.config(cluster("")).import(crate::hcl::CLUSTER, &format!("{}/hc", maker.namespace));
    importer.destroy();
    change_pull_secret(&importer);
    importer.apply_fails().assert_error(&["Parts of an earlier object"]);
}

on_both_clis!(
    an_importer_leaves_the_pull_secret_with_the_state_that_made_it,
    the_secrets_that_another_cluster_names_stay,
    a_renamed_issuer_inherits_the_key_that_it_uses
);
