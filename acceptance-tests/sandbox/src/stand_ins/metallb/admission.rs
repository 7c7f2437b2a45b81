//! What MetalLB's webhooks refuse.

use std::net::IpAddr;

use anyhow::Result;
use jiff::SignedDuration;
use serde_json::Value;

use super::addresses::Range;
use super::{DEFAULT_NAMESPACE, any_selects, is_installed};
use crate::kinds::*;
use crate::{Cluster, Object, Review, Verdict, Webhook};

type Rules = fn(&Cluster, &Value) -> Verdict;

/// The lists, of any kind, in which an entry may not be repeated.
const SETS: [&str; 7] = [
    "/spec/ipAddressPools",
    "/spec/ipAddressPoolSelectors",
    "/spec/nodeSelectors",
    "/spec/peers",
    "/spec/communities",
    "/spec/serviceAllocation/namespaces",
    "/spec/serviceAllocation/namespaceSelectors",
];

pub fn register(cluster: &Cluster) -> Result<()> {
    let none: Rules = |_, _| Ok(());
    let name = |kind: Kind| format!("{}validationwebhook.metallb.io", kind.name.to_lowercase());
    for (kind, rules) in
        [(IP_ADDRESS_POOL, pool as Rules), (BGP_PEER, peer), (L2_ADVERTISEMENT, none), (BGP_ADVERTISEMENT, routes)]
    {
        cluster.register(Webhook::new(&name(kind), &[kind], move |cluster, review| {
            placement(cluster, review)?;
            no_duplicates(&review.object)?;
            rules(cluster, &review.object)
        }))?;
    }
    let profiles = Webhook::new(&name(BFD_PROFILE), &[BFD_PROFILE], |cluster, review| match &*review.operation {
        "DELETE" => profile_is_unused(cluster, &review.object),
        _ => placement(cluster, review),
    });
    cluster.register(profiles.operations(&["CREATE", "DELETE"])).map(drop)
}

fn require(holds: bool, denial: &str) -> Verdict {
    if holds { Ok(()) } else { Err(denial.into()) }
}

fn neighbours(cluster: &Cluster, kind: Kind, object: &Value) -> Result<Vec<Value>, String> {
    cluster.list(kind, object.namespace()).map_err(|error| error.to_string())
}

fn placement(cluster: &Cluster, review: &Review) -> Verdict {
    require(
        review.operation != "CREATE" || is_installed(cluster, review.object.namespace()),
        &format!("resource must be created in {DEFAULT_NAMESPACE} namespace"),
    )
}

fn no_duplicates(object: &Value) -> Verdict {
    for entries in SETS.map(|path| object.items(path)) {
        for (index, entry) in entries.iter().enumerate() {
            require(!entries[..index].contains(entry), &format!("duplicate definition of {entry}"))?;
        }
    }
    Ok(())
}

/// The whole set is validated, so one bad pool blocks writes to every other.
fn pool(cluster: &Cluster, candidate: &Value) -> Verdict {
    let stored = neighbours(cluster, IP_ADDRESS_POOL, candidate)?;
    let mut seen: Vec<Range> = Vec::new();
    for pool in stored.iter().filter(|pool| pool.name() != candidate.name()).chain([candidate]) {
        let ranges = Range::all_of(pool)?;
        require(!ranges.is_empty(), &format!("parsing address pool {}: pool has no prefixes defined", pool.name()))?;
        for range in ranges {
            if let Some(other) = seen.iter().find(|other| other.overlaps(range)) {
                let name = pool.name();
                return Err(format!(
                    "CIDR \"{range}\" in pool \"{name}\" overlaps with already defined CIDR \"{other}\""
                ));
            }
            seen.push(range);
        }
    }
    Ok(())
}

fn routes(cluster: &Cluster, advertisement: &Value) -> Verdict {
    let named = advertisement.items("/spec/ipAddressPools");
    let pools = neighbours(cluster, IP_ADDRESS_POOL, advertisement)?;
    for pool in pools.iter().filter(|pool| named.is_empty() || named.contains(&pool["metadata"]["name"])) {
        for range in Range::all_of(pool)? {
            let field = if range.is_ipv4() { "aggregationLength" } else { "aggregationLengthV6" };
            let length = advertisement["spec"][field].as_u64().unwrap_or(128);
            require(
                length >= range.shortest_prefix().into(),
                &format!("invalid aggregation length {length}: prefix {range} in this pool is more specific"),
            )?;
        }
    }
    Ok(())
}

/// The webhook ignores `passwordSecret` and `bfdProfile`, so only the speakers find fault with them.
fn peer(cluster: &Cluster, peer: &Value) -> Verdict {
    let spec = &peer["spec"];
    let has = |path| !spec.text(path).is_empty();
    require(spec.number("/myASN") != 0, "missing local ASN")?;
    require((spec.number("/peerASN") != 0) != has("/dynamicASN"), "set exactly one of peerASN and dynamicASN")?;
    require(has("/peerAddress") != has("/interface"), "set exactly one of peerAddress and interface")?;
    for path in ["/peerAddress", "/sourceAddress", "/routerID"] {
        require(
            !has(path) || spec.text(path).parse::<IpAddr>().is_ok(),
            &format!("invalid IP \"{}\"", spec.text(path)),
        )?;
    }
    require(
        !(spec["ebgpMultiHop"] == true && spec["myASN"] == spec["peerASN"]),
        "invalid ebgp-multihop parameter set for an ibgp peer",
    )?;
    let keepalive = spec.text("/keepaliveTime").parse::<SignedDuration>().unwrap_or_default();
    let hold = spec.text("/holdTime").parse().unwrap_or(keepalive.saturating_mul(3));
    require(hold.as_secs() == 0 || hold.as_secs() >= 3, "invalid hold time: must be 0 or >=3s")?;
    require(keepalive <= hold, "invalid keepaliveTime: must be lower than holdTime")?;
    let nodes = cluster.list(NODE, "").map_err(|error| error.to_string())?;
    for other in neighbours(cluster, BGP_PEER, peer)?.iter().filter(|other| other.name() != peer.name()) {
        let same = |path| other["spec"].text(path) == spec.text(path);
        if nodes.is_empty() || nodes.iter().any(|node| runs_on(peer, node) && runs_on(other, node)) {
            require(same("/routerID"), "all RouterID must be equal in FRR mode")?;
            require(
                !same("/vrf") || other["spec"]["myASN"] == spec["myASN"],
                "all myAsn must be equal for the same VRF in FRR mode",
            )?;
            require(
                !(same("/vrf") && same("/peerAddress") && same("/interface")),
                "peer already exists, FRR mode does not support duplicate BGPPeers",
            )?;
        }
    }
    Ok(())
}

fn runs_on(peer: &Value, node: &Value) -> bool {
    let selectors = peer.items("/spec/nodeSelectors");
    selectors.is_empty() || any_selects(selectors, node)
}

fn profile_is_unused(cluster: &Cluster, profile: &Value) -> Verdict {
    match neighbours(cluster, BGP_PEER, profile)?.iter().find(|peer| peer.text("/spec/bfdProfile") == profile.name()) {
        Some(peer) => Err(format!("failed to delete BFDProfile {}, used by BGPPeer {}", profile.name(), peer.name())),
        None => Ok(()),
    }
}
