//! The simulator, checked by other people's clients and servers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use acceptance_tests::azure::*;
use acceptance_tests::*;

/// On one CLI only, because azurerm sleeps for 80 seconds.
#[test]
fn azurerm_creates_and_destroys_identities_roles_and_a_network() {
    // Operations take a second so that azurerm is told when to poll. There is no lag, which its sleeps are meant to hide.
    let (second, none) = (Duration::from_secs(1), Duration::ZERO);
    let settings =
        Settings { operation_time: second, slow_operation_time: second, replication_lag: none, ..Settings::default() };
    let azure = Simulator::start(settings).unwrap();
    let test = Test::offline(Cli::Terraform);
    // Loopback is never proxied, so this makes any request for another host fail.
    test.envs(azure.variables()).env("HTTPS_PROXY", azure.url(Service::Login));
    test.require_provider("azurerm").write("main.tf", include_str!("azurerm.tf"));
    test.apply();

    let counts =
        [("userAssignedIdentities", 2), ("federatedIdentityCredentials", 3), ("roleAssignments", 2), ("subnets", 1)];
    for (resource_type, count) in counts {
        assert_eq!(azure.resources(resource_type).len(), count, "{resource_type}");
    }
    assert_eq!(test.state("azurerm_public_ip.this")["ip_address"], "203.0.113.1");

    test.destroy();
    assert_eq!(azure.snapshot(), Snapshot::default());
    // azurerm sends newer API versions, with one newer field, and calls operations that the descriptions leave out.
    let mut violations = azure.wire_violations().unwrap_or_default();
    violations.retain(|violation| matches!(violation.breach, Breach::Request | Breach::Reply));
    violations.retain(|violation| !violation.detail.contains("privateEndpointVNetPolicies"));
    assert_eq!(violations, []);
}

fn call(azure: &Azure, method: &str, id: &str, version: &str, body: Value) -> u16 {
    let url = format!("{}{id}?api-version={version}", azure.url(Service::Arm));
    let request = azure.client().request(method.parse().unwrap(), url).bearer_auth(azure.access_token(Service::Arm));
    sandbox::runtime().block_on(async { request.json(&body).send().await.unwrap().status().as_u16() })
}

#[test]
fn containers_are_mirrored_to_azurite_with_signatures_that_it_accepts() {
    let azure = Test::offline(Cli::Terraform).azure_with(Settings::instant());
    let _azurite = azure.start_azurite("issuer1");
    let id = format!("{}/providers/Microsoft.Storage/storageAccounts/issuer1", azure.group_id("shared"));
    let (sku, properties) = (json!({"name": "Standard_LRS"}), json!({"allowBlobPublicAccess": true}));
    let account =
        azure.seed(&id, json!({"location": "eastus", "kind": "StorageV2", "sku": sku, "properties": properties}));
    let listing = format!("{}keys?restype=container&comp=list", account.text("/properties/primaryEndpoints/blob"));
    let container = format!("{id}/blobServices/default/containers/keys");
    let put = |access| call(&azure, "PUT", &container, "2024-01-01", json!({"properties": {"publicAccess": access}}));

    assert_eq!((put("Container"), azure.fetch(&listing).0), (201, 200));
    assert_eq!((put("None"), azure.fetch(&listing).0), (200, 403));
    azure.configure(|settings| settings.azurite.as_mut().unwrap().key = "d3Jvbmc=".into());
    assert_eq!(put("Container"), 400, "Azurite refuses another key");
}

#[test]
#[ignore = "needs upstream/azure-specs"]
fn a_request_that_breaks_the_descriptions_fails_its_test() {
    let azure = Test::offline(Cli::Terraform).azure();
    call(&azure, "PUT", &azure.group_id("shared"), "2021-04-01", json!({"location": "eastus", "tag": {}}));
    let failure = catch_unwind(AssertUnwindSafe(|| drop(azure))).unwrap_err();
    assert!(failure.downcast_ref::<String>().unwrap().contains("request.tag is not a known member"));
}
