use azure_simulator::Settings;
use serde_json::{Value, json};

use crate::caller::{Answer, Caller, FOREVER, eastus, text};

fn network(subnets: Value) -> Value {
    json!({"location": "eastus", "properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}, "subnets": subnets}})
}

fn subnet(name: &str, range: &str) -> Value {
    json!({"name": name, "properties": {"addressPrefix": range}})
}

#[tokio::test]
async fn a_network_put_deletes_the_subnets_that_it_does_not_list() {
    let caller = Caller::new(Settings::instant());
    let id = caller.id("Network/virtualNetworks/vnet");
    caller.put(&id, network(json!([subnet("a", "10.0.0.0/24"), subnet("b", "10.0.1.0/24")]))).await;
    for (range, code) in
        [("10.0.1.128/25", "NetcfgSubnetRangesOverlap"), ("10.1.0.0/24", "NetcfgSubnetRangeOutsideVnet")]
    {
        assert_eq!(caller.put(&format!("{id}/subnets/c"), subnet("c", range)).await.error(), (400, code));
    }
    caller.put(&id, network(Value::Null)).await;
    assert_eq!(caller.azure.resources("subnets").len(), 2);
    caller.put(&id, network(json!([subnet("a", "10.0.0.0/24")]))).await;
    assert_eq!(caller.azure.resources("subnets").len(), 1);
}

#[tokio::test]
async fn what_is_in_use_cannot_be_deleted_even_with_its_group() {
    let caller = Caller::new(Settings::instant());
    let firewall = caller.id("Network/networkSecurityGroups/nsg");
    let vnet = caller.id("Network/virtualNetworks/vnet").replace("Fleet", "other");
    let mut guarded = subnet("a", "10.0.0.0/24");
    guarded["properties"]["networkSecurityGroup"] = json!({"id": firewall});
    caller.azure.seed(&firewall, eastus());
    caller.azure.seed(&vnet, network(json!([guarded])));
    let card = json!({"location": "eastus", "properties": {"subnet": {"id": format!("{vnet}/subnets/a")}}});
    caller.azure.seed(&caller.id("Network/networkInterfaces/worker"), card);

    assert_eq!(caller.delete(&firewall).await.error(), (400, "InUseNetworkSecurityGroupCannotBeDeleted"));
    let refused = caller.delete(&vnet).await;
    assert_eq!(refused.error(), (400, "InUseSubnetCannotBeDeleted"));
    assert!(refused.text.contains("networkInterfaces/worker"));
    let group = caller.finish(caller.delete(&caller.group).await).await;
    assert_eq!(group.error(), (409, "ResourceGroupDeletionBlocked"));
}

#[tokio::test]
async fn stale_etags_are_refused_where_azure_honours_them() {
    let caller = Caller::new(Settings::instant());
    let put = async |id: &str, header, value: &str| {
        Answer::to(caller.arm("PUT", id).header(header, value).json(&json!({"location": "global"}))).await.status
    };
    let firewall = caller.id("Network/networkSecurityGroups/nsg");
    let etag = caller.azure.seed(&firewall, json!({"location": "global"}))["etag"].clone();
    assert_eq!(put(&firewall, "if-match", text(&etag)).await, 200);
    assert_eq!(put(&firewall, "if-match", text(&etag)).await, 412);
    assert_eq!(put(&firewall, "if-none-match", "*").await, 200);
    let zone = caller.id("Network/dnsZones/example.com");
    assert_eq!([put(&zone, "if-none-match", "*").await, put(&zone, "if-none-match", "*").await], [201, 412]);
}

#[tokio::test]
async fn links_clash_in_the_poll_and_hold_their_zone_after_they_are_gone() {
    let caller = Caller::new(Settings { replication_lag: FOREVER, ..Settings::instant() });
    let (vnet, zone) = (caller.id("Network/virtualNetworks/vnet"), caller.id("Network/privateDnsZones/a.test"));
    let twin = zone.replace("Fleet", "other");
    let link =
        json!({"location": "global", "properties": {"virtualNetwork": {"id": vnet}, "registrationEnabled": false}});
    caller.azure.seed(&vnet, network(Value::Null));
    caller.azure.seed(&zone, json!({"location": "global"}));
    caller.azure.seed(&twin, json!({"location": "global"}));
    caller.azure.seed(&format!("{zone}/virtualNetworkLinks/first"), link.clone());
    for (zone, code) in [(&zone, "Conflict"), (&twin, "BadRequest")] {
        let ended = caller.finish(caller.put(&format!("{zone}/virtualNetworkLinks/second"), link.clone()).await).await;
        assert_eq!((ended.error(), text(&ended.json["status"])), ((200, code), "Failed"));
    }
    caller.finish(caller.delete(&format!("{zone}/virtualNetworkLinks/first")).await).await;
    assert_eq!(caller.delete(&zone).await.error(), (409, "CannotDeleteResource"));
    caller.azure.configure(|settings| *settings = Settings::instant());
    assert_eq!(caller.delete(&zone).await.status, 202);
}
