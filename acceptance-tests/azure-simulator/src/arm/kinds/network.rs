//! Security groups, public addresses and load balancers, and what all network resources share.

use serde_json::{Value, json};

use super::{Completion, Draft, Etag, Kind, PLAIN, SUBNET, Verdict, names};
use crate::arm::Resource;
use crate::arm::address::is_within;
use crate::message::{Refusal, fill, items, refuse, same, text};
use crate::world::{World, guid};

pub const NETWORK_RESOURCE: Kind = Kind {
    is_valid_name: names::network_resource,
    located: true,
    put: Completion::Network,
    delete: Completion::Network,
    etag: Etag::Weak,
    ..PLAIN
};

pub const SECURITY_GROUP: Kind = Kind {
    resource_type: "Microsoft.Network/networkSecurityGroups",
    prepare: |_, draft| {
        provision(draft, json!({"securityRules": []}));
        Ok(())
    },
    complete: |world, group, body| {
        identify_parts(body, &["securityRules"]);
        let subnets = world.store.holders(&group.address.id).filter(|holder| holder.address.is(&SUBNET));
        let subnets: Vec<_> = subnets.map(|subnet| json!({"id": subnet.address.id})).collect();
        body["properties"]["subnets"] = if subnets.is_empty() { Value::Null } else { subnets.into() };
    },
    check_unused: |world, group| check_unheld(world, group, "InUseNetworkSecurityGroupCannotBeDeleted"),
    ..NETWORK_RESOURCE
};

pub const PUBLIC_IP: Kind = Kind {
    resource_type: "Microsoft.Network/publicIPAddresses",
    prepare: prepare_public_ip,
    check_unused: |world, address| check_unheld(world, address, "PublicIPAddressCannotBeDeleted"),
    ..NETWORK_RESOURCE
};

const BALANCER_PARTS: [&str; 6] = [
    "frontendIPConfigurations",
    "backendAddressPools",
    "probes",
    "loadBalancingRules",
    "inboundNatRules",
    "outboundRules",
];

pub const LOAD_BALANCER: Kind = Kind {
    resource_type: "Microsoft.Network/loadBalancers",
    prepare: prepare_load_balancer,
    complete: |_, _, body| identify_parts(body, &BALANCER_PARTS),
    ..NETWORK_RESOURCE
};

pub fn provision(draft: &mut Draft, defaults: Value) {
    fill(draft.properties(), defaults);
    draft.generate("resourceGuid", guid());
    draft.properties()["provisioningState"] = "Succeeded".into();
}

fn prepare_public_ip(world: &mut World, draft: &mut Draft) -> Verdict {
    if !same(&draft.body["sku"]["name"], "Standard") {
        return refuse(400, "IPv4BasicSkuPublicIpCountLimitReached", "Basic public IP addresses cannot be created.");
    }
    if !same(&draft.properties()["publicIPAllocationMethod"], "Static") {
        return refuse(400, "StandardAndStaticPublicIPRequired", "A Standard public IP address must be Static.");
    }
    let taken: Vec<_> = world.store.of_kind(&PUBLIC_IP).map(|other| &other.body["properties"]["ipAddress"]).collect();
    let free = (1..255).map(|host| format!("203.0.113.{host}")).find(|ip| !taken.iter().any(|used| *used == ip));
    let free = free.ok_or_else(|| Refusal::new(400, "PublicIPCountLimitReached", "No address is left."))?;
    draft.generate("ipAddress", free);
    fill(&mut draft.body["sku"], json!({"tier": "Regional"}));
    provision(draft, json!({"publicIPAddressVersion": "IPv4", "idleTimeoutInMinutes": 4, "ipTags": []}));
    Ok(())
}

fn prepare_load_balancer(world: &mut World, draft: &mut Draft) -> Verdict {
    check_references(world, draft, &draft.body["properties"])?;
    provision(draft, BALANCER_PARTS.iter().map(|part| (*part, json!([]))).collect());
    Ok(())
}

/// Every `{"id": ...}` must name a provisioned resource, or one of the draft's own parts.
pub fn check_references(world: &World, draft: &Draft, value: &Value) -> Verdict {
    match value {
        Value::Array(values) => values.iter().try_for_each(|value| check_references(world, draft, value)),
        Value::Object(members) if members.len() == 1 && value["id"].is_string() => {
            check_reference(world, draft, text(&value["id"]))
        }
        Value::Object(members) => members.values().try_for_each(|value| check_references(world, draft, value)),
        _ => Ok(()),
    }
}

fn check_reference(world: &World, draft: &Draft, id: &str) -> Verdict {
    let own_part = is_within(id, &draft.address.id)
        && BALANCER_PARTS.iter().any(|list| {
            let mut parts = items(&draft.body["properties"][list]).iter();
            parts.any(|part| id.eq_ignore_ascii_case(&format!("{}/{list}/{}", draft.address.id, text(&part["name"]))))
        });
    match world.store.get(id) {
        None if own_part => Ok(()),
        None => {
            let message = format!("Resource {id} referenced by resource {} was not found.", draft.address.id);
            refuse(400, "InvalidResourceReference", message)
        }
        Some(other) if other.body["properties"]["provisioningState"] == "Updating" => {
            let refusal = Refusal::new(429, "RetryableError", format!("Resource {id} is in Updating state."));
            Err(refusal.detail("ReferencedResourceNotProvisioned"))
        }
        Some(_) => Ok(()),
    }
}

/// Rules, frontends and the like are written inline, and read back with IDs of their own.
fn identify_parts(body: &mut Value, lists: &[&str]) {
    let (id, etag) = (text(&body["id"]).to_owned(), body["etag"].clone());
    for list in lists {
        let parts = body["properties"][list].as_array_mut().into_iter().flatten();
        for part in parts.filter(|part| part.is_object()) {
            part["id"] = format!("{id}/{list}/{}", text(&part["name"])).into();
            part["etag"] = etag.clone();
            part["properties"]["provisioningState"] = "Succeeded".into();
        }
    }
}

pub fn check_unheld(world: &World, resource: &Resource, code: &str) -> Verdict {
    let id = &resource.address.id;
    match world.store.holders(id).find(|holder| holder.address.namespace() != "Microsoft.Authorization") {
        Some(holder) => refuse(400, code, format!("{id} is in use by {} and cannot be deleted.", holder.address.id)),
        None => Ok(()),
    }
}
