//! `hcp_azure_external_dns`: a delegation that never dangles, and a password that only the cluster knows.

use acceptance_tests::azure::*;
use acceptance_tests::*;

use super::fixtures::*;

const ADDRESS: &str = "hcp_azure_external_dns.hub";

fn credentials(test: &Test) -> Value {
    serde_json::from_slice(&test.get(SECRET, "external-dns").secret_data("credentials")).unwrap()
}

fn works(azure: &Azure, credentials: &Value) -> bool {
    sign_in_status(azure, credentials.text("/aadClientId"), &[("client_secret", credentials.text("/aadClientSecret"))])
        == 200
}

fn passwords(azure: &Azure) -> usize {
    azure.applications().iter().map(|application| application.items("/passwordCredentials").len()).sum()
}

fn configured(cli: Cli) -> (Test, Azure, String) {
    let test = Test::new(cli);
    let azure = test.azure();
    let delegation = format!("{}/NS/hcp", seed_base_domain(&azure, "Fleet-DNS"));
    test.config(EXTERNAL_DNS);
    (test, azure, delegation)
}

#[test]
fn the_password_is_renewed_in_time_and_never_shown() {
    let (test, azure, _) = configured(Cli::Terraform);
    azure.inject(Match::post("/addPassword"), Fault::lost_reply());
    azure.inject(Match::patch("/applications"), Fault::lost_reply());
    test.env("TF_LOG", "trace").env("TF_LOG_PATH", test.path("trace.log"));
    test.apply();
    test.unset_env("TF_LOG").unset_env("TF_LOG_PATH");
    test.assert_no_secrets("the log", &test.read("trace.log"));
    let first = credentials(&test);
    assert_eq!(
        [&first["tenantId"], &first["subscriptionId"], &first["resourceGroup"]],
        [TENANT_ID, SUBSCRIPTION_ID, "common"]
    );
    assert_eq!((works(&azure, &first), azure.applications().len(), passwords(&azure)), (true, 1, 1));

    let application = azure.applications()[0].text("/id").to_owned();
    azure.edit_directory_object(&application, |it| {
        it["passwordCredentials"][0]["endDateTime"] = it["createdDateTime"].clone()
    });
    let plan = test.plan();
    assert!(drift(&plan, ADDRESS)[0].contains("expires on") && plan.unknown(ADDRESS) == ["password_id"]);
    test.apply();
    let second = credentials(&test);
    // A copy of the lost Secret goes on working. Only the password before that is revoked.
    test.delete(SECRET, "external-dns");
    test.apply();
    assert_eq!((works(&azure, &second), works(&azure, &credentials(&test)), passwords(&azure)), (true, true, 2));

    azure.remove_directory_object(&application);
    assert_eq!(drift(&test.plan(), ADDRESS), ["The application is missing."]);
    test.apply();
    let holders = azure.resources("roleAssignments").into_iter().map(|mut it| it["properties"]["principalId"].take());
    assert_eq!(Vec::from_iter(holders), vec![azure.service_principals()[0]["id"].clone(); 2]);
    assert!(works(&azure, &credentials(&test)));
}

#[test]
fn the_delegation_follows_the_zone_and_spares_anothers() {
    let (test, azure, delegation) = configured(Cli::Tofu);
    let elsewhere = json!({"TTL": 60, "NSRecords": [{"nsdname": "ns.elsewhere.invalid."}]});
    azure.seed(&delegation, json!({"properties": elsewhere}));
    test.apply_fails().assert_error(&["/NS/hcp exists and was not made by this resource"]);
    assert_eq!(writes_since(&azure, 0), NOTHING);
    azure.remove(&delegation);
    test.apply();

    // A zone that is made again has other name servers.
    azure.remove(test.state(ADDRESS).text("/id"));
    test.apply();
    let records = azure.resource(&delegation).unwrap();
    let servers: Vec<_> = records.items("/properties/NSRecords").iter().map(|it| &it["nsdname"]).collect();
    assert_eq!(json!(servers), azure.resource(test.state(ADDRESS).text("/id")).unwrap()["properties"]["nameServers"]);

    azure.edit(&delegation, |it| it["properties"].merge(&elsewhere));
    test.destroy().assert_warning(&["left in place", "NS record set hcp"]);
    assert!(azure.resource(&delegation).is_some() && azure.applications().is_empty() && test.names(SECRET).is_empty());
}

#[test]
fn a_second_zone_is_told_whose_secret_it_would_take() {
    let (test, _azure, _) = configured(Cli::Tofu);
    test.apply();
    let first = credentials(&test);
    let second = EXTERNAL_DNS.replace("\"hub\"", "\"second\"").replace("hcp.example.com", "second.example.com");
    let refusal = test.config(format!("{EXTERNAL_DNS}{second}")).apply_fails();
    refusal.assert_error_at("credentials_secret", &["hcp.example.com", "do not remove it"]);
    assert_eq!(credentials(&test), first);
}
