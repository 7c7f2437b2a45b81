//! What exists before a hosted cluster on Azure does.

use std::sync::LazyLock;

use sandbox::Sandbox;
use sandbox::kinds::INFRASTRUCTURE;
use sandbox::stand_ins::hypershift_addon;
use serde_json::json;

use super::Azure;

/// Two signing keys, quicker to make than the provider's own.
pub static KEYS: LazyLock<[rcgen::KeyPair; 2]> =
    LazyLock::new(|| [(); 2].map(|()| rcgen::KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap()));

/// The ID of something of Microsoft.Network, such as `dnszones/example.com`.
pub fn network_id(azure: &Azure, group: &str, path: &str) -> String {
    format!("{}/providers/Microsoft.Network/{path}", azure.group_id(group))
}

pub fn seed_base_domain(azure: &Azure, group: &str) -> String {
    let id = network_id(azure, group, "dnszones/example.com");
    azure.seed(&id, json!({"location": "global"}));
    id
}

/// The network `<name>-vnet` in `<name>-rg`, with 10.0.0.0/16 and a subnet `nodes` on its first two /24s.
pub fn seed_network(azure: &Azure, name: &str) -> String {
    let id = network_id(azure, &format!("{name}-rg"), &format!("virtualNetworks/{name}-vnet"));
    let subnets = json!([{"name": "nodes", "properties": {"addressPrefix": "10.0.0.0/23"}}]);
    let properties = json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}, "subnets": subnets});
    azure.seed(&id, json!({"location": "eastus", "tags": {"team": name}, "properties": properties}));
    id
}

/// A management cluster of the test's own, in the group `mgmt-rg`, with the HyperShift add-on.
pub fn management_cluster() -> Sandbox {
    let sandbox = Sandbox::standard().unwrap();
    make_management_cluster(&sandbox);
    sandbox
}

pub fn make_management_cluster(sandbox: &Sandbox) {
    sandbox.install(&hypershift_addon::STAND_IN).unwrap();
    sandbox.install_crds(&[INFRASTRUCTURE]).unwrap();
    let key = INFRASTRUCTURE.key("", "cluster");
    sandbox.create(&key.object(json!({"spec": {}}))).unwrap();
    let platform = json!({"type": "Azure", "azure": {"resourceGroupName": "mgmt-rg"}});
    sandbox.patch_status(&key, &json!({"platformStatus": platform})).unwrap();
}
