//! What a destroy must not take along, and names that must not be shared.

use acceptance_tests::azure::*;
use acceptance_tests::*;

use super::fixtures::*;

fn a_guard_that_may_not_list_clusters_refuses(cli: Cli) {
    let test = Test::new(cli);
    let (azure, proxy) = (test.azure_with(Settings::instant()), test.proxy());
    test.config(iam("demo", "common", "")).apply();
    let made = azure.snapshot();
    proxy.inject(sandbox::proxy::Fault::Status(403), usize::MAX, |it| it.path.contains("/hostedclusters"));
    let words = ["Cannot tell whether the resource is in use", "list and watch hostedclusters", "force_destroy"];
    test.destroy_fails().assert_error(&words);
    test.config(iam("demo", "common", "").replace(ISSUER_URL, "https://other.invalid"));
    test.apply_fails().assert_warning(&words).assert_error(&words);
    assert_eq!(azure.snapshot().changes_since(&made), NOTHING);

    test.config(iam("demo", "common", "force_destroy = true")).apply();
    test.destroy();
    assert_eq!(azure.snapshot(), Snapshot::default());
}

fn a_zone_is_not_deleted_with_the_records_of_others(cli: Cli) {
    let test = Test::new(cli);
    let azure = test.azure_with(Settings::instant());
    seed_base_domain(&azure, "Fleet-DNS");
    let before = azure.snapshot();
    test.config(iam("demo", "common", "") + &infra("demo", "") + EXTERNAL_DNS).apply();
    let public = network_id(&azure, "common", "dnszones/hcp.example.com");
    let private = network_id(&azure, "demo-demo-abc12", "privateDnsZones/demo.example.com");
    let claim = json!({"TTL": 300, "TXTRecords": [{"value": ["\"heritage=external-dns,external-dns/owner=hub\""]}]});
    let theirs = [format!("{public}/CNAME/shop"), format!("{private}/A/database")];
    for (id, properties) in [
        (format!("{public}/CNAME/api-demo"), json!({"TTL": 300})),
        (format!("{public}/TXT/cname-api-demo-external-dns"), claim.clone()),
        (format!("{public}/A/oauth-demo"), json!({"TTL": 300})),
        (format!("{public}/TXT/oauth-demo-external-dns"), claim),
        (format!("{private}/A/*.apps"), json!({"ttl": 30})),
        (format!("{private}/A/*.shard"), json!({"ttl": 30, "metadata": {"kubernetes.io_cluster.demo-abc12": "owned"}})),
        (theirs[0].clone(), json!({"TTL": 300})),
        (theirs[1].clone(), json!({"ttl": 300})),
    ] {
        azure.seed(&id, json!({"properties": properties}));
    }
    let refused = test.destroy_fails();
    refused.assert_error(&["hcp.example.com", "CNAME record set shop", "force_destroy"]);
    refused.assert_error(&["demo.example.com", "A record set database", "force_destroy"]);
    assert!(azure.exchanges_matching(&Match::delete("")).is_empty());

    theirs.iter().for_each(|id| azure.remove(id));
    test.destroy();
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);
}

fn a_group_is_not_deleted_on_the_word_of_a_lagging_list(cli: Cli) {
    // The index catches up with a disk. It never shows the identity, which its own service lists.
    for (newcomer, lagging_lists) in
        [("Compute/disks/new", 1), ("ManagedIdentity/userAssignedIdentities/new", usize::MAX)]
    {
        let test = Test::offline(cli);
        let azure = test.azure_with(Settings::instant());
        test.config(PROVIDER.to_owned() + &iam("demo", "common", "")).apply();
        let id = format!("{}/providers/Microsoft.{newcomer}", azure.group_id("common"));
        azure.seed(&id, json!({"location": "eastus"}));
        let empty = Fault::reply(200, Default::default(), &json!({"value": []}));
        let lag = azure.inject(Match::get("/common/resources$"), empty.times(lagging_lists));
        test.destroy().assert_warning(&["left in place", "new"]).assert_warning(&["no `kubernetes` block"]);
        assert!(lag.hits() > 0 && azure.resource(&id).is_some());
    }
}

fn clusters_whose_names_add_up_to_the_same_do_not_share_a_group(cli: Cli) {
    let test = Test::offline(cli);
    let azure = test.azure_with(Settings::instant());
    seed_base_domain(&azure, "Fleet-DNS");
    let cluster = |name: &str, infra_id: &str| {
        iam(name, "common", "").replace(&format!("{name}-abc12"), infra_id) + &infra(name, "")
    };
    let first = PROVIDER.to_owned() + &cluster("shop-eu", "prod");
    test.config(&first).apply();
    let grants = azure.resources("roleAssignments");
    test.config(first + &cluster("shop", "eu-prod"))
        .apply_fails()
        .assert_error(&["/shop-eu-prod exists", "another name"]);
    assert_eq!(azure.resources("roleAssignments"), grants);
}

on_both_clis!(
    a_guard_that_may_not_list_clusters_refuses,
    a_zone_is_not_deleted_with_the_records_of_others,
    a_group_is_not_deleted_on_the_word_of_a_lagging_list,
    clusters_whose_names_add_up_to_the_same_do_not_share_a_group,
);
