use azure_simulator::{Breach, Settings};
use serde_json::{Value, json};

use crate::caller::{Answer, Caller, FOREVER, eastus, text};

fn one_of_each(caller: &Caller) -> Vec<(String, Value)> {
    let [identity, firewall, network, address, private, public, account] = [
        "ManagedIdentity/userAssignedIdentities/disk",
        "Network/networkSecurityGroups/nsg",
        "Network/virtualNetworks/vnet",
        "Network/publicIPAddresses/ip",
        "Network/privateDnsZones/a.example.com",
        "Network/dnsZones/example.com",
        "Storage/storageAccounts/issuer",
    ]
    .map(|tail| caller.id(tail));
    let guid = "aaaaaaaa-0000-4000-8000-000000000001";
    let role = format!("{}/providers/Microsoft.Authorization/roleDefinitions/{guid}", caller.group);
    let with = |properties| json!({"properties": properties});
    let located = |location, properties| json!({"location": location, "properties": properties});
    let standard = |properties| json!({"location": "eastus", "sku": {"name": "Standard"}, "properties": properties});
    let frontend = json!({"name": "out", "properties": {"publicIPAddress": {"id": address}}});
    vec![
        (identity.clone(), eastus()),
        (
            format!("{identity}/federatedIdentityCredentials/node"),
            with(json!({"issuer": "https://i.invalid", "subject": "s", "audiences": ["openshift"]})),
        ),
        (role.clone(), with(json!({"roleName": "Own", "assignableScopes": [caller.group]}))),
        (
            caller.id(&format!("Authorization/roleAssignments/{guid}")),
            with(json!({"roleDefinitionId": role, "principalId": guid, "principalType": "ServicePrincipal"})),
        ),
        (firewall.clone(), eastus()),
        (network.clone(), located("eastus", json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}}))),
        (
            format!("{network}/subnets/default"),
            with(json!({"addressPrefix": "10.0.0.0/24", "networkSecurityGroup": {"id": firewall}})),
        ),
        (address, standard(json!({"publicIPAllocationMethod": "Static"}))),
        (caller.id("Network/loadBalancers/lb"), standard(json!({"frontendIPConfigurations": [frontend]}))),
        (private.clone(), json!({"location": "global"})),
        (
            format!("{private}/virtualNetworkLinks/link"),
            located("global", json!({"virtualNetwork": {"id": network}, "registrationEnabled": false})),
        ),
        (public.clone(), json!({"location": "global"})),
        (format!("{public}/NS/hcp"), with(json!({"TTL": 60, "NSRecords": [{"nsdname": "ns.invalid."}]}))),
        (account.clone(), json!({"location": "eastus", "kind": "StorageV2", "sku": {"name": "Standard_LRS"}})),
        (format!("{account}/blobServices/default/containers/keys"), with(json!({}))),
    ]
}

async fn create_list_and_delete_every_type() -> Caller {
    let caller = Caller::new(Settings { replication_lag: Default::default(), ..Settings::default() });
    let before = caller.azure.snapshot();
    let resources = one_of_each(&caller);
    for (id, body) in &resources {
        let created = caller.finish(caller.put(id, body.clone()).await).await;
        assert!(created.status < 300 && created.json["error"].is_null(), "{id}: {created:?}");
        let read = caller.get(id).await.json;
        assert!(caller.list(id.rsplit_once('/').unwrap().0).await.contains(&read), "{id} is not listed");
    }
    assert_eq!(caller.list(&format!("{}/resources", caller.group)).await.len(), 9);
    let keys = Answer::to(caller.arm("POST", &caller.id("Storage/storageAccounts/issuer/listKeys"))).await;
    assert_eq!(text(&keys.json["keys"][0]["value"]).len(), 88);
    assert_ne!(caller.azure.snapshot(), before);
    for (id, _) in resources.iter().rev() {
        assert_eq!(caller.finish(caller.delete(id).await).await.status, 200, "{id}");
        assert_eq!(caller.get(id).await.status, 404, "{id}");
        assert_eq!(caller.delete(id).await.status, 204, "{id}");
    }
    assert_eq!(caller.azure.snapshot().changes_since(&before), [""; 0]);
    caller
}

#[tokio::test]
async fn every_type_is_created_listed_and_deleted() {
    create_list_and_delete_every_type().await;
}

#[tokio::test]
#[ignore = "needs upstream/azure-specs"]
async fn every_type_is_served_as_microsoft_describes() {
    assert_eq!(create_list_and_delete_every_type().await.azure.wire_violations().unwrap(), []);
}

#[tokio::test]
#[ignore = "needs upstream/azure-specs"]
async fn the_wire_check_catches_planted_mistakes() {
    let caller = Caller::new(Settings::instant());
    let firewall = caller.id("Network/networkSecurityGroups/nsg");
    caller.put(&caller.group, json!({"location": "eastus", "tag": {}})).await;
    caller.follow(&format!("{}?api-version=2020-01-01", caller.group)).await;
    caller.get(&caller.id("Network/virtualNetwork/misspelt")).await;
    caller.azure.seed(&firewall, eastus());
    caller.azure.edit(&firewall, |body| body["properties"]["provisioningState"] = "Done".into());
    caller.get(&firewall).await;
    let violations = caller.azure.wire_violations().unwrap();
    let breaches: Vec<_> = violations.iter().map(|violation| violation.breach).collect();
    use Breach::{Reply, Request, UnknownOperation, Version};
    assert_eq!(breaches, [Request, Reply, Version, Reply, UnknownOperation, Reply]);
    assert_eq!(violations[0].detail, "request.tag is not a known member");
}

#[tokio::test]
async fn long_running_replies_have_their_recorded_shapes() {
    let caller = Caller::new(Settings { operation_time: FOREVER, slow_operation_time: FOREVER, ..Settings::instant() });
    let resources = one_of_each(&caller);
    let put = async |name: &str| {
        let (id, body) = resources.iter().find(|(id, _)| id.ends_with(name)).unwrap();
        caller.put(id, body.clone()).await
    };
    let identity = put("/disk").await;
    assert!(identity.status == 201 && identity.header("location").unwrap().starts_with('/'));

    let network = put("/vnet").await;
    assert_eq!((network.status, text(&network.json["properties"]["provisioningState"])), (201, "Updating"));
    assert_eq!(put("/nsg").await.header("retry-after"), Some("3600"));
    assert_eq!(put("/subnets/default").await.error(), (409, "AnotherOperationInProgress"));

    let zone = put("/a.example.com").await;
    assert_eq!((zone.status, zone.text.as_str()), (202, "{}"));
    let status = caller.follow(zone.header("azure-asyncoperation").unwrap()).await;
    assert_eq!((status.status, status.json), (202, json!({"status": "InProgress"})));

    let account = put("/issuer").await;
    assert_eq!((account.status, account.text.as_str(), account.header("azure-asyncoperation")), (202, "", None));
    assert_eq!(put("/issuer").await.error(), (409, "StorageAccountOperationInProgress"));
}

#[tokio::test]
async fn ids_come_back_respelt() {
    let caller = Caller::new(Settings::instant());
    let id = caller.id("ManagedIdentity/userAssignedIdentities/disk");
    let identity = caller.put(&id, eastus()).await.json;
    assert_eq!(identity["id"], id.replace("resourceGroups", "resourcegroups"));
    let zone = caller.put(&caller.id("Network/dnsZones/example.com"), json!({"location": "global"})).await;
    assert!(zone.text.contains(r"\/dnszones\/example.com"));

    caller.azure.configure(|settings| settings.respell_everything = true);
    let again = caller.get(&id.replace("Fleet", "FLEET")).await.json;
    assert!(text(&again["id"]).contains("/resourcegroups/fleet/"));
    assert_eq!(again["properties"]["clientId"], text(&identity["properties"]["clientId"]).to_uppercase());
}

#[tokio::test]
async fn a_patch_replaces_all_tags_and_lists_filter_on_them() {
    let caller = Caller::new(Settings::instant());
    caller.azure.seed(&caller.azure.group_id("other"), json!({"location": "eastus", "tags": {"a": "1"}}));
    for tags in [json!({"a": "1"}), json!({"b": "2"})] {
        assert_eq!(
            Answer::to(caller.arm("PATCH", &caller.group).json(&json!({"tags": tags}))).await.json["tags"],
            tags
        );
    }
    let merge = json!({"operation": "Merge", "properties": {"tags": {"c": "it's"}}});
    let merged = Answer::to(caller.arm("PATCH", &caller.id("Resources/tags/default")).json(&merge)).await;
    assert_eq!(merged.json["properties"]["tags"], json!({"b": "2", "c": "it's"}));
    let found = caller.list(&caller.azure.group_id("?$filter=tagName eq 'c' and tagValue eq 'it''s'")).await;
    assert_eq!(found, [caller.azure.resource(&caller.group).unwrap()]);
}

#[tokio::test]
async fn a_group_lags_keeps_its_location_and_takes_foreign_resources_along() {
    let caller = Caller::new(Settings { replication_lag: FOREVER, ..Settings::instant() });
    let new = caller.azure.group_id("new");
    assert_eq!(caller.put(&new, json!({"location": "West US"})).await.json["location"], "westus");
    assert_eq!(caller.put(&new, eastus()).await.error(), (409, "InvalidResourceGroupLocation"));
    let child = caller.put(&format!("{new}/providers/Microsoft.Network/networkSecurityGroups/a"), eastus()).await;
    assert_eq!(child.error(), (404, "ResourceGroupNotFound"));

    let disk = caller.id("Compute/disks/theirs");
    caller.azure.seed(&disk, eastus());
    assert_eq!(caller.list(&format!("{}/resources", caller.group)).await[0]["id"], disk);
    assert_eq!(caller.finish(caller.delete(&caller.group).await).await.status, 200);
    assert_eq!(caller.azure.resource(&disk), None);
    assert_eq!(caller.delete(&disk).await.error(), (404, "ResourceGroupNotFound"));
}

#[tokio::test]
async fn a_namespace_refuses_writes_until_it_is_registered() {
    let caller = Caller::new(Settings::instant());
    caller.azure.configure(|settings| settings.unregistered_namespaces = vec!["Microsoft.Network".into()]);
    let id = caller.id("Network/networkSecurityGroups/nsg");
    assert_eq!(caller.put(&id, eastus()).await.error(), (409, "MissingSubscriptionRegistration"));
    let register = caller.id("Network/register").replace("/resourceGroups/Fleet", "");
    assert_eq!(Answer::to(caller.arm("POST", &register)).await.status, 200);
    assert_eq!(caller.put(&id, eastus()).await.status, 201);
}
