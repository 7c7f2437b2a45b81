//! Public DNS zones and record sets.

use serde_json::{Value, json};

use super::{Completion, Draft, Etag, Kind, PLAIN, Verdict, names};
use crate::arm::Resource;
use crate::message::{fill, overwrite, refuse};
use crate::world::{World, guid};

pub const RECORD_TYPES: [&str; 10] = ["A", "AAAA", "CAA", "CNAME", "MX", "NS", "PTR", "SOA", "SRV", "TXT"];

pub const PUBLIC_ZONE: Kind = Kind {
    resource_type: "Microsoft.Network/dnsZones",
    is_valid_name: names::zone,
    located: true,
    delete: Completion::PublicDns,
    etag: Etag::Bare,
    spellings: &["dnszones"],
    prepare: prepare_zone,
    complete: |world, zone, body| {
        body["properties"]["numberOfRecordSets"] =
            world.store.children(&zone.address.id, &PUBLIC_RECORDS).count().into();
    },
    ..PLAIN
};

pub const PUBLIC_RECORDS: Kind = Kind {
    resource_type: "Microsoft.Network/dnsZones/*",
    etag: Etag::Bare,
    spellings: &["dnszones", "NS"],
    not_found: "NotFound",
    prepare: |_, draft| require_ttl(draft, "TTL"),
    complete: |world, records, body| {
        add_fqdn(world, records, body);
        body["properties"]["provisioningState"] = "Succeeded".into();
    },
    check_unused: |_, records| match (records.address.name.as_str(), records.address.leaf_type()) {
        ("@", "NS" | "SOA") => refuse(400, "BadRequest", "The NS and SOA record sets at the apex cannot be deleted."),
        _ => Ok(()),
    },
    ..PLAIN
};

fn prepare_zone(world: &mut World, draft: &mut Draft) -> Verdict {
    require_global(draft)?;
    fill(&mut draft.body, json!({"tags": {}}));
    if let Some(old) = &draft.old {
        draft.body["properties"] = old["properties"].clone();
        return Ok(());
    }
    // A zone that is made again gets other servers, so an old delegation dangles.
    let pool = &guid()[..6];
    let servers = [1, 2, 3, 4].map(|number| format!("ns{number}-{pool}.azure-dns.invalid."));
    let delegation = json!({"TTL": 172800, "NSRecords": servers.each_ref().map(|name| json!({"nsdname": name}))});
    let authority = json!({"TTL": 3600, "SOARecord": {"host": servers[0], "serialNumber": 1}});
    for (record_type, properties) in [("NS", delegation), ("SOA", authority)] {
        world.store.put(&draft.address.child(record_type, "@"), json!({"properties": properties}), draft.birth);
    }
    let limits = json!({"maxNumberOfRecordSets": 10000, "maxNumberOfRecordsPerRecordSet": null});
    overwrite(draft.properties(), limits);
    overwrite(draft.properties(), json!({"nameServers": servers, "zoneType": "Public"}));
    Ok(())
}

pub fn require_global(draft: &Draft) -> Verdict {
    if draft.body["location"] == "global" {
        return Ok(());
    }
    refuse(400, "LocationNotAvailableForResourceType", "The only location for this resource type is 'global'.")
}

/// The two DNS services spell the property differently.
pub fn require_ttl(draft: &Draft, property: &str) -> Verdict {
    if draft.body["properties"][property].is_u64() {
        return Ok(());
    }
    refuse(400, "BadRequest", format!("The record set has no '{property}'."))
}

pub fn add_fqdn(_: &World, records: &Resource, body: &mut Value) {
    let zone = records.address.parent.rsplit('/').next().unwrap_or_default();
    let name = format!("{}.{zone}.", records.address.name);
    body["properties"]["fqdn"] = name.trim_start_matches("@.").into();
}
