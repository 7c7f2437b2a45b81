//! Taking over what `ccoctl`, `hcp` and `az` made.

use acceptance_tests::azure::*;
use acceptance_tests::*;

use super::fixtures::*;
use super::iam::upstream_credentials;

/// What `hcp create infra azure` names the role of `capz` on the cluster's group, in the simulator's subscription.
const UPSTREAM_GRANT: &str = "a9044f10-c7d7-5ec6-afc3-e657fb7c3d61";

/// Makes the objects as those tools name them, and gives the addresses with their import IDs.
fn seed_upstreams(azure: &Azure) -> [(&'static str, String); 5] {
    let located = |properties: Value| json!({"location": "eastus", "properties": properties});
    let account = format!("{}/providers/Microsoft.Storage/storageAccounts/imported", azure.group_id("common"));
    let settings = json!({"allowBlobPublicAccess": true});
    azure.seed(
        &account,
        json!({"location": "eastus", "kind": "StorageV2", "sku": {"name": "Standard_LRS"}, "properties": settings}),
    );
    azure.seed(
        &format!("{account}/blobServices/default/containers/keys"),
        json!({"properties": {"publicAccess": "Container"}}),
    );
    for (id, properties) in upstream_credentials(azure, "common") {
        azure.seed(id.split("/federated").next().unwrap(), json!({"location": "eastus"}));
        azure.seed(&id, json!({"properties": properties}));
    }

    let security_group = network_id(azure, "demo-nsg-demo-abc12", "networkSecurityGroups/demo-demo-abc12-nsg");
    azure.seed(&security_group, located(json!({})));
    let network = network_id(azure, "demo-vnet-demo-abc12", "virtualNetworks/demo-demo-abc12");
    let subnet = json!({"name": "default", "properties": {"addressPrefix": "10.0.0.0/24", "networkSecurityGroup": {"id": security_group}}});
    azure.seed(&network, located(json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}, "subnets": [subnet]})));
    let own = |path: &str| network_id(azure, "demo-demo-abc12", path);
    let zone = own("privateDnsZones/demo.example.com");
    azure.seed(&zone, json!({"location": "global"}));
    let link = json!({"virtualNetwork": {"id": network}, "registrationEnabled": false});
    azure.seed(
        &format!("{zone}/virtualNetworkLinks/demo-demo-abc12"),
        json!({"location": "global", "properties": link}),
    );
    let standard = |properties| json!({"location": "eastus", "sku": {"name": "Standard"}, "properties": properties});
    azure.seed(&own("publicIPAddresses/demo-abc12"), standard(json!({"publicIPAllocationMethod": "Static"})));
    let balancer = own("loadBalancers/demo-abc12");
    let (named, part) =
        (json!([{"name": "demo-abc12"}]), |list| json!({"id": format!("{balancer}/{list}/demo-abc12")}));
    let outbound = json!({
        "protocol": "All", "backendAddressPool": part("backendAddressPools"),
        "frontendIPConfigurations": [part("frontendIPConfigurations")],
    });
    let rules = json!([{"name": "demo-abc12", "properties": outbound}]);
    azure.seed(
        &balancer,
        standard(json!({"frontendIPConfigurations": named, "backendAddressPools": named, "outboundRules": rules})),
    );
    let capz = azure.resource(&identity_id(azure, "common", "demo-node-pool-mgmt-demo-abc12")).unwrap();
    seed_grant(
        azure,
        &azure.group_id("demo-demo-abc12"),
        UPSTREAM_GRANT,
        CONTRIBUTOR,
        capz.text("/properties/principalId"),
    );

    let external = network_id(azure, "common", "dnszones/hcp.example.com");
    let servers = azure.seed(&external, json!({"location": "global"}))["properties"]["nameServers"].take();
    let records: Vec<_> = servers.items("").iter().map(|server| json!({"nsdname": server})).collect();
    azure.seed(
        &network_id(azure, "Fleet-DNS", "dnszones/example.com/NS/hcp"),
        json!({"properties": {"TTL": 3600, "NSRecords": records}}),
    );
    let nat = network_id(azure, "mgmt-rg", "virtualNetworks/mgmt-vnet/subnets/pls-nat");
    azure.seed(
        &nat,
        json!({"properties": {"addressPrefix": "10.0.64.0/24", "privateLinkServiceNetworkPolicies": "Disabled"}}),
    );
    [
        ("hcp_azure_oidc_issuer.shared", account),
        ("hcp_azure_iam.demo", identity_id(azure, "common", "demo-control-plane-operator-demo-abc12")),
        ("hcp_azure_infra.demo", zone),
        ("hcp_azure_external_dns.hub", external),
        ("hcp_azure_nat_subnet.hub", nat),
    ]
}

fn what_upstream_made_imports_unchanged_and_can_be_destroyed(cli: Cli) {
    let test = Test::new(cli);
    let azure = test.azure_with(Settings { respell_everything: true, ..Settings::default() });
    seed_base_domain(&azure, "Fleet-DNS");
    seed_network(&azure, "mgmt");
    let empty = azure.snapshot();
    let imports = seed_upstreams(&azure).map(|(address, id)| match (cli, address) {
        (Cli::Terraform, "hcp_azure_infra.demo") => {
            let identity = "{ name = \"demo\", infra_id = \"demo-abc12\", base_domain = \"example.com\" }";
            format!("import {{\n to = {address}\n identity = {identity}\n}}\n")
        }
        _ => format!("import {{\n to = {address}\n id = {id:?}\n}}\n"),
    });
    let before = azure.snapshot();
    let resources =
        issuer("imported", &signing_key(&test, 0)) + &iam("demo", "common", "") + &infra("demo", "") + EXTERNAL_DNS;
    test.config(imports.concat() + &resources + "resource \"hcp_azure_nat_subnet\" \"hub\" { name = \"pls-nat\" }")
        .apply();

    let changes = azure.snapshot().changes_since(&before);
    assert!(changes.iter().all(|change| change.starts_with("added")), "{changes:#?}");
    assert_eq!(azure.resources("roleAssignments").len(), 18 + 2);
    assert!(test.state("hcp_azure_oidc_issuer.shared").text("/url").ends_with("/imported/keys"));
    test.destroy();
    let groups = ["common", "demo-demo-abc12", "demo-nsg-demo-abc12", "demo-vnet-demo-abc12"];
    let left = groups.map(|group| format!("added {}", azure.group_id(group).to_lowercase()));
    assert_eq!(azure.snapshot().changes_since(&empty), left, "groups that the provider did not make stay");
}

on_both_clis!(what_upstream_made_imports_unchanged_and_can_be_destroyed);
