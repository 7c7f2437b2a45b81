//! Virtual networks and their subnets, which can be written inline or at their own URL.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::network::{NETWORK_RESOURCE, check_references, check_unheld, provision};
use super::{Draft, Kind, Verdict, names};
use crate::arm::{Resource, render};
use crate::message::{Refusal, fill, items, refuse, text};
use crate::world::World;

pub const VIRTUAL_NETWORK: Kind = Kind {
    resource_type: "Microsoft.Network/virtualNetworks",
    is_valid_name: names::virtual_network,
    prepare: prepare_network,
    complete: |world, network, body| {
        let subnets = world.store.children(&network.address.id, &SUBNET);
        body["properties"]["subnets"] = subnets.map(|subnet| render(world, subnet)).collect();
    },
    check_unused: |world, network| {
        world.store.children(&network.address.id, &SUBNET).try_for_each(|subnet| check_subnet_unused(world, subnet))
    },
    ..NETWORK_RESOURCE
};

pub const SUBNET: Kind = Kind {
    resource_type: "Microsoft.Network/virtualNetworks/subnets",
    located: false,
    patchable: false,
    not_found: "NotFound",
    prepare: |world, draft| {
        let network = world.store.get(&draft.address.parent).map_or(&Value::Null, |network| &network.body);
        let siblings = world.store.children(&draft.address.parent, &SUBNET);
        let others = siblings.filter(|other| !other.address.id.eq_ignore_ascii_case(&draft.address.id));
        let subnets: Vec<_> = others.map(|other| &other.body).chain([&draft.body]).collect();
        check_ranges(network, &subnets)?;
        prepare_subnet(world, draft)
    },
    check_unused: check_subnet_unused,
    ..NETWORK_RESOURCE
};

fn check_subnet_unused(world: &World, subnet: &Resource) -> Verdict {
    check_unheld(world, subnet, "InUseSubnetCannotBeDeleted")
}

/// A body that lists `subnets` replaces them all. One that leaves the list out keeps them.
fn prepare_network(world: &mut World, draft: &mut Draft) -> Verdict {
    let listed = draft.properties().as_object_mut().and_then(|properties| properties.remove("subnets"));
    let existing: Vec<_> = world.store.children(&draft.address.id, &SUBNET).collect();
    provision(draft, json!({"enableDdosProtection": false, "virtualNetworkPeerings": []}));
    let Some(Value::Array(listed)) = listed else {
        return check_ranges(&draft.body, &existing.iter().map(|subnet| &subnet.body).collect::<Vec<_>>());
    };
    check_ranges(&draft.body, &listed.iter().collect::<Vec<_>>())?;
    let mut subnets = Vec::new();
    for subnet in &listed {
        let address = draft.address.child("subnets", text(&subnet["name"]));
        if !names::network_resource(&address.name) {
            return refuse(400, "InvalidResourceName", format!("'{}' is not a valid name for a subnet.", address.name));
        }
        let body = json!({"properties": subnet["properties"]});
        let mut subnet = Draft { address, old: None, body, birth: draft.birth };
        prepare_subnet(world, &mut subnet)?;
        subnets.push(subnet);
    }
    let mut dropped = Vec::new();
    for old in existing {
        if !subnets.iter().any(|kept| kept.address.id.eq_ignore_ascii_case(&old.address.id)) {
            check_subnet_unused(world, old)?;
            dropped.push(old.address.clone());
        }
    }
    dropped.iter().for_each(|address| world.store.remove(address));
    subnets.into_iter().for_each(|subnet| world.store.put(&subnet.address, subnet.body, subnet.birth));
    Ok(())
}

fn prepare_subnet(world: &World, draft: &mut Draft) -> Verdict {
    check_references(world, draft, &draft.body["properties"]["networkSecurityGroup"])?;
    let defaults = json!({
        "privateEndpointNetworkPolicies": "Disabled", "privateLinkServiceNetworkPolicies": "Enabled", "delegations": [],
    });
    fill(draft.properties(), defaults);
    draft.properties()["provisioningState"] = "Succeeded".into();
    Ok(())
}

fn check_ranges(network: &Value, subnets: &[&Value]) -> Verdict {
    let space = ranges(&network["properties"]["addressSpace"])?;
    let mut taken: Vec<IpNet> = Vec::new();
    for subnet in subnets {
        for range in ranges(&subnet["properties"])? {
            if !space.iter().any(|block| block.contains(&range)) {
                let message = format!("The subnet range {range} is outside the ranges of its virtual network.");
                return refuse(400, "NetcfgSubnetRangeOutsideVnet", message);
            }
            if let Some(other) = taken.iter().find(|other| other.contains(&range) || range.contains(*other)) {
                return refuse(400, "NetcfgSubnetRangesOverlap", format!("The subnet range {range} overlaps {other}."));
            }
            taken.push(range);
        }
    }
    Ok(())
}

fn ranges(holder: &Value) -> Result<Vec<IpNet>, Refusal> {
    let prefixes = match items(&holder["addressPrefixes"]) {
        [] => std::slice::from_ref(&holder["addressPrefix"]),
        several => several,
    };
    let parse = |prefix: &Value| match text(prefix).parse::<IpNet>() {
        Ok(range) if range == range.trunc() => Ok(range),
        _ => refuse(400, "InvalidAddressPrefixFormat", format!("The address prefix {prefix} is not a CIDR block.")),
    };
    prefixes.iter().map(parse).collect()
}
