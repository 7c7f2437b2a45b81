//! Private DNS zones, their links to virtual networks, and their record sets.

use serde_json::json;

use super::dns::{add_fqdn, require_global, require_ttl};
use super::{Completion, Draft, Etag, Kind, PLAIN, Verdict, names};
use crate::arm::Resource;
use crate::message::{Refusal, overwrite, refuse, same, text};
use crate::world::World;

pub const PRIVATE_ZONE: Kind = Kind {
    resource_type: "Microsoft.Network/privateDnsZones",
    is_valid_name: names::zone,
    located: true,
    put: Completion::PrivateDns,
    delete: Completion::PrivateDns,
    etag: Etag::Bare,
    prepare: |world, draft| {
        require_global(draft)?;
        *draft.properties() = json!({"provisioningState": "Succeeded", "maxNumberOfRecordSets": 25000});
        if draft.old.is_none() {
            let authority = json!({"ttl": 3600, "soaRecord": {"host": "azureprivatedns.invalid", "serialNumber": 1}});
            world.store.put(&draft.address.child("SOA", "@"), json!({"properties": authority}), draft.birth);
        }
        Ok(())
    },
    complete: |world, zone, body| {
        let count = |kind| world.store.children(&zone.address.id, kind).count();
        let counts =
            json!({"numberOfRecordSets": count(&PRIVATE_RECORDS), "numberOfVirtualNetworkLinks": count(&LINK)});
        overwrite(&mut body["properties"], counts);
    },
    check_unused: check_unlinked,
    ..PLAIN
};

pub const LINK: Kind = Kind {
    resource_type: "Microsoft.Network/privateDnsZones/virtualNetworkLinks",
    is_valid_name: names::network_resource,
    located: true,
    put: Completion::PrivateDns,
    delete: Completion::PrivateDns,
    etag: Etag::Quoted,
    prepare: prepare_link,
    ..PLAIN
};

pub const PRIVATE_RECORDS: Kind = Kind {
    resource_type: "Microsoft.Network/privateDnsZones/*",
    etag: Etag::Bare,
    not_found: "NotFound",
    prepare: |_, draft| require_ttl(draft, "ttl"),
    complete: add_fqdn,
    ..PLAIN
};

/// The refusal outlasts the last link.
fn check_unlinked(world: &World, zone: &Resource) -> Verdict {
    let lingering = world.store.tombstones.iter().filter(|(_, death)| !world.has_replicated(*death));
    let mut links = world.store.all().map(|link| &link.address).chain(lingering.map(|(address, _)| address));
    match links.find(|link| link.is(&LINK) && link.parent.eq_ignore_ascii_case(&zone.address.id)) {
        Some(link) => refuse(409, "CannotDeleteResource", format!("Nested resources exist: '{}'.", link.id)),
        None => Ok(()),
    }
}

fn prepare_link(world: &mut World, draft: &mut Draft) -> Verdict {
    require_global(draft)?;
    let network = text(&draft.body["properties"]["virtualNetwork"]["id"]);
    if !draft.body["properties"]["registrationEnabled"].is_boolean() {
        return refuse(400, "BadRequest", "The link has no 'registrationEnabled'.");
    }
    if draft.old.as_ref().is_some_and(|old| !same(&old["properties"]["virtualNetwork"]["id"], network)) {
        return refuse(400, "BadRequest", "The virtual network of a link cannot be changed.");
    }
    if world.store.get(network).is_none() {
        return Err(Refusal::new(400, "BadRequest", format!("Virtual network '{network}' was not found.")).deferred());
    }
    let zone_name = |zone: &str| zone.rsplit('/').next().map(str::to_lowercase);
    let clash = world.store.holders(network).map(|holder| &holder.address).find(|other| {
        other.is(&LINK)
            && !other.id.eq_ignore_ascii_case(&draft.address.id)
            && zone_name(&other.parent) == zone_name(&draft.address.parent)
    });
    if let Some(other) = clash {
        let refusal = if other.parent.eq_ignore_ascii_case(&draft.address.parent) {
            Refusal::new(409, "Conflict", format!("The zone is already linked to the virtual network '{network}'."))
        } else {
            Refusal::new(400, "BadRequest", "A virtual network cannot be linked to zones with overlapping namespaces.")
        };
        return Err(refusal.deferred());
    }
    overwrite(draft.properties(), json!({"provisioningState": "Succeeded", "virtualNetworkLinkState": "Completed"}));
    Ok(())
}
