//! Azure's less regular habits, and callers with the least rights that the guide names.

use std::sync::atomic::{AtomicUsize, Ordering};

use acceptance_tests::azure::*;
use acceptance_tests::*;

use super::fixtures::*;

const POLLS: &str = "/operation(Statuses|Results)/";

/// `hcp_azure_dns_link.jump`, with its zone and its network. Gives the link's ID and the configuration's maker.
fn dns_link(azure: &Azure) -> (String, impl Fn(&str) -> String + use<>) {
    let (network, zone) = (seed_network(azure, "jump"), network_id(azure, "Zones", "privateDnsZones/demo.example.com"));
    azure.seed(&zone, json!({"location": "global"}));
    let configuration = move |more: &str| {
        format!(
            r#"{PROVIDER}
            resource "hcp_azure_dns_link" "jump" {{
              hosted_cluster_id   = "clusters/demo"
              name                = "Jump"
              vnet_id             = "{network}"
              zones               = ["demo.example.com"]
              resource_group_name = "Zones"
              {more}
            }}"#
        )
    };
    (format!("{zone}/virtualNetworkLinks/jump"), configuration)
}

fn tag_names(azure: &Azure, id: &str) -> Vec<String> {
    let tags = azure.resource(id).unwrap()["tags"].take();
    tags.as_object().unwrap().keys().filter(|name| !name.starts_with("terraform_hcp_")).cloned().collect()
}

#[test]
fn a_link_is_tagged_though_its_poll_fails_and_goes_without_awkward_names() {
    let test = Test::offline(Cli::Terraform);
    let azure = test.azure();
    let (link, configuration) = dns_link(&azure);
    let polls = azure.inject(Match::get("/operationResults/"), Fault::status(404, "InvalidResourceType").always());
    let outcome = test.config(configuration(r#"tags = { "Cost Center" = "7", team = "a" }"#)).apply();
    outcome.assert_warning(&["cannot hold every tag", "\"Cost Center\""]);
    assert_eq!(tag_names(&azure, &link), ["team"]);
    test.config(configuration(r#"tags = { "org:unit" = "7", owner = "b" }"#)).apply();
    assert_eq!(tag_names(&azure, &link), ["owner"]);
    assert_eq!(polls.hits(), 3, "the unfinished flag and a tag were removed, and a tag was added");
}

#[test]
fn a_full_zone_takes_the_tags_that_it_has_room_for() {
    let test = Test::new(Cli::Tofu);
    let azure = test.azure_with(Settings::instant());
    seed_base_domain(&azure, "Fleet-DNS");
    let zone = network_id(&azure, "common", "dnszones/hcp.example.com");
    let tagged = |first: usize| {
        let tags = format!(r#"tags = {{ for number in range({first}, 30) : "tag${{number}}" => "value" }}"#);
        EXTERNAL_DNS.replace("credentials_secret", &format!("{tags}\ncredentials_secret"))
    };
    let names = |numbers: std::ops::Range<usize>| Vec::from_iter(numbers.map(|number| format!("tag{number}")));
    test.config(tagged(10)).apply().assert_warning(&["room for 12 tags"]);
    assert_eq!(
        (tag_names(&azure, &zone), tag_names(&azure, &azure.group_id("common"))),
        (names(10..22), names(10..30))
    );
    test.config(tagged(13)).apply();
    assert_eq!(tag_names(&azure, &zone), names(13..25));
}

#[test]
fn a_link_that_is_edited_during_its_repair_is_read_again() {
    let test = Test::offline(Cli::Tofu);
    let azure = test.azure();
    let (link, configuration) = dns_link(&azure);
    test.config(configuration("")).apply();
    azure.edit(&link, |it| it["properties"]["registrationEnabled"] = json!(true));
    let held = azure.inject(Match::put("/virtualNetworkLinks/"), Fault::hold());
    let mut apply = test.start_apply();
    apply.until("the link is being repaired", || held.hits() == 1);
    azure.edit(&link, |it| it["tags"]["theirs"] = json!("kept"));
    held.lift();
    test.finish_apply(apply);
    assert_eq!(tag_names(&azure, &link), ["theirs"]);
}

#[test]
fn a_role_on_the_network_alone_is_enough_for_a_subnet() {
    let test = Test::offline(Cli::Terraform);
    let azure = test.azure();
    let network = seed_network(&azure, "mgmt");
    let before = azure.snapshot();
    let polls = azure.inject(Match::get(POLLS), Fault::status(403, "AuthorizationFailed").always());
    test.config(format!(
        "{PROVIDER}resource \"hcp_azure_nat_subnet\" \"nat\" {{\nname = \"nat\"\nvnet_id = {network:?}\n}}"
    ));
    azure.inject(Match::put("/subnets/"), Fault::failed_operation("InternalError"));
    test.apply_fails().assert_error(&["failed to provision"]);
    test.apply();

    // A deletion that fails unseen is no success.
    azure.inject(Match::delete("/subnets/"), Fault::failed_operation("InternalError"));
    test.destroy_fails().assert_error(&["has not taken effect", "AuthorizationFailed"]);
    test.destroy();
    assert_eq!((azure.snapshot().changes_since(&before), polls.hits()), (vec![], 4));
}

#[test]
fn external_dns_comes_and_goes_for_a_caller_who_may_not_list_or_purge_deleted_applications() {
    let test = Test::new(Cli::Terraform);
    let azure = test.azure_with(Settings::instant());
    seed_base_domain(&azure, "Fleet-DNS");
    let before = azure.snapshot();
    let denied = Fault::status(403, "Authorization_RequestDenied").always();
    azure.inject(Match::get("/deletedItems/"), denied.clone());
    test.config(EXTERNAL_DNS).apply();
    assert!(test.destroy().warnings().is_empty() && azure.deleted_applications().is_empty());

    azure.inject(Match::delete("/deletedItems/"), denied);
    for deleted in 1..=2 {
        test.apply();
        test.destroy().assert_warning(&["can still be restored", "30 days"]);
        assert_eq!((azure.snapshot().changes_since(&before), azure.deleted_applications().len()), (vec![], deleted));
        assert_eq!(test.names(SECRET), NOTHING);
    }
}

#[test]
fn an_application_that_graph_forgets_for_a_moment_is_no_drift() {
    let test = Test::new(Cli::Tofu);
    let azure = test.azure_with(Settings::instant());
    seed_base_domain(&azure, "Fleet-DNS");
    let forgotten = || Fault::status(404, "Request_ResourceNotFound");
    // A replica that is behind answers some of the reads that follow the first good one.
    let reads = AtomicUsize::new(0);
    let stale = Match::when(move |it| {
        let reads_principal = it.method == "GET" && it.url.path().contains("/servicePrincipals");
        reads_principal && [2, 4].contains(&reads.fetch_add(1, Ordering::Relaxed))
    });
    let flicker = azure.inject(stale, forgotten().always());
    test.config(EXTERNAL_DNS).run(&["apply", "-json", "-auto-approve"]).expect_success();
    assert_eq!(flicker.hits(), 2, "the apply outlasts the flicker");
    let lapse = azure.inject(Match::get(r"/applications\(uniqueName='[^']*-[0-9a-f]{12}'"), forgotten().times(2));
    test.plan().assert_empty();
    assert_eq!((lapse.hits(), azure.applications().len()), (2, 1));
}

#[test]
fn a_policy_against_public_blobs_is_named_at_once() {
    let test = Test::new(Cli::Terraform);
    let azure = test.azure_with(Settings { policy_forbids_public_blobs: true, ..Settings::instant() });
    test.config(issuer("policed", &signing_key(&test, 0)));
    test.apply_fails().assert_error(&["storage account policed", "allowBlobPublicAccess = false", "Azure Policy"]);
    assert!(azure.exchanges_matching(&Match::put("/containers/")).is_empty());
    azure.configure(|settings| settings.policy_forbids_public_blobs = false);
    test.apply();

    // An issuer that has turned private can still be destroyed.
    azure.edit(test.state("hcp_azure_oidc_issuer.shared").text("/id"), |it| {
        it["properties"]["allowBlobPublicAccess"] = json!(false);
    });
    test.destroy();
    assert_eq!(azure.snapshot(), Snapshot::default());
}
