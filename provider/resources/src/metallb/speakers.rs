//! Combinations of objects that MetalLB's webhooks accept and its speakers refuse.
//!
//! Each webhook looks at a few kinds only, whereas a speaker loads all of them together. After one bad combination, the
//! speakers ignore every later change, so new Services get addresses that nobody announces.

use std::collections::BTreeSet;

use engine::Context;
use engine::kubernetes::{Cluster, Key, Object, Snapshot};
use engine::values::{AddressRange, put};
use schema::{Diagnostics, Result};
use serde_json::{Value as Json, json};

use super::{BFD_PROFILE, BGP_ADVERTISEMENT, BGP_PEER, IP_ADDRESS_POOL, ranges_of, selectors};

/// An object that is about to be written with this body, or to be deleted if the body is `None`.
pub type Change = (Key, Option<Json>);

/// Reports the conflicts that `changes` would add. Conflicts that exist already are not reported, so that the user can
/// repair them one at a time. A kind that the user may not list counts as having no objects.
pub async fn check(namespace: &str, changes: &[Change], cx: &Context) -> Result<Diagnostics> {
    let check = |cluster: Cluster| async move {
        let mut live = cluster.snapshot_for_check([BGP_ADVERTISEMENT.all().within(namespace)]).await?.visible;
        if changed(&live, changes).all(BGP_ADVERTISEMENT).next().is_none() {
            return Ok(Diagnostics::default());
        }
        let others = [IP_ADDRESS_POOL, BGP_PEER, BFD_PROFILE].map(|kind| kind.all().within(namespace));
        live.update(cluster.snapshot_for_check(others).await?.visible);
        let (before, after) = (conflicts(&live), conflicts(&changed(&live, changes)));
        let conflicts = after.difference(&before).map(|conflict| {
            let detail =
                format!("{conflict} MetalLB's speakers would stop loading changes to any of its configuration.");
            cx.error_at_apply("MetalLB cannot announce this", detail)
        });
        Ok(conflicts.collect())
    };
    cx.check_cached_first(check).await
}

/// The objects as they will be. A write leaves alone the labels that others have added.
fn changed(live: &Snapshot, changes: &[Change]) -> Snapshot {
    let mut after = live.clone();
    for (key, body) in changes {
        let Some(body) = body else {
            after.mark_absent(key.clone());
            continue;
        };
        let labels = live.get(key).map(|object| object.at("metadata.labels"));
        let mut object = json!({ "metadata": { "name": key.name, "namespace": key.namespace, "labels": labels } });
        put(&mut object, "", body.clone());
        after.insert(Object::new(key.kind, object));
    }
    after
}

/// One sentence or two for each conflict among the objects of one namespace.
fn conflicts(objects: &Snapshot) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for advertisement in objects.all(BGP_ADVERTISEMENT) {
        let echoing: Vec<_> =
            objects.all(BGP_PEER).filter(|peer| is_sent_to(advertisement, peer) && uses_echo(peer, objects)).collect();
        for pool in objects.all(IP_ADDRESS_POOL).filter(|pool| announces(advertisement, pool)) {
            found.extend(ranges_of(pool).filter_map(|range| overreach(advertisement, pool, range)));
            if ranges_of(pool).any(|range| range.first().is_ipv6()) {
                found.extend(echoing.iter().map(|peer| {
                    format!(
                        "{} announces the IPv6 addresses of {} to {}, whose BFD `echo_mode` works with IPv4 only. Turn \
                         that off, or announce the pool to other peers.",
                        advertisement.key, pool.key, peer.key
                    )
                }));
            }
        }
    }
    found
}

pub fn is_announced_to(pool: &Object, peer: &Object, live: &Snapshot) -> bool {
    live.all(BGP_ADVERTISEMENT).any(|advertisement| announces(advertisement, pool) && is_sent_to(advertisement, peer))
}

/// An advertisement that names and selects no pool announces every pool.
fn announces(advertisement: &Object, pool: &Object) -> bool {
    let names = advertisement.items("spec.ipAddressPools");
    let selectors = advertisement.items("spec.ipAddressPoolSelectors");
    let announces_all = names.is_empty() && selectors.is_empty();
    announces_all
        || names.iter().any(|name| *name == pool.key.name)
        || selectors.iter().any(|selector| selectors::matches(selector, pool))
}

fn is_sent_to(advertisement: &Object, peer: &Object) -> bool {
    let names = advertisement.items("spec.peers");
    names.is_empty() || names.iter().any(|name| *name == peer.key.name)
}

fn uses_echo(peer: &Object, objects: &Snapshot) -> bool {
    let profile = peer.text("spec.bfdProfile").and_then(|name| objects.get(&peer.key.beside(BFD_PROFILE, name)));
    profile.is_some_and(|profile| profile.at("spec.echoMode") == true)
}

/// The conflict, if the advertisement's routes would cover more than `range`.
fn overreach(advertisement: &Object, pool: &Object, range: AddressRange) -> Option<String> {
    let path = if range.first().is_ipv4() { "spec.aggregationLength" } else { "spec.aggregationLengthV6" };
    let length = advertisement.number(path)?;
    (length < shortest_route(range).into()).then(|| {
        format!(
            "{} announces {} in /{length} routes, which would reach beyond {range}. Widen the range, or have that \
             advertisement leave this pool out.",
            advertisement.key, pool.key
        )
    })
}

/// The least aggregation length that MetalLB accepts for a range: the prefix length of the widest CIDR block in the
/// range.
pub fn shortest_route(range: AddressRange) -> u8 {
    range.blocks().map(|block| block.prefix_len()).min().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use engine::kubernetes::Kind;

    fn write(kind: Kind, name: &str, body: Json) -> Change {
        (kind.key("metallb-system", name), Some(body))
    }

    #[test]
    fn an_advertisement_conflicts_only_with_the_pools_and_peers_that_it_selects() {
        let pool =
            |labels: Json, range: &str| json!({ "metadata": { "labels": labels }, "spec": { "addresses": [range] } });
        let stored = [
            write(IP_ADDRESS_POOL, "four", pool(json!({ "zone": "a" }), "192.0.2.0/28")),
            write(IP_ADDRESS_POOL, "six", pool(json!({}), "2001:db8::/120")),
            write(BGP_PEER, "echoing", json!({ "spec": { "bfdProfile": "echo" } })),
            write(BGP_PEER, "quiet", json!({ "spec": { "bfdProfile": "plain" } })),
            write(BFD_PROFILE, "echo", json!({ "spec": { "echoMode": true } })),
            write(BFD_PROFILE, "plain", json!({ "spec": {} })),
        ];
        let stored = changed(&Snapshot::default(), &stored);
        let in_zone = |zone: &str| json!([{ "matchLabels": { "zone": zone } }]);
        for (spec, expected) in [
            (json!({}), Some("six to BGPPeer metallb-system/echoing")),
            (json!({ "peers": ["echoing"] }), Some("`echo_mode`")),
            (json!({ "peers": ["quiet"] }), None),
            (json!({ "ipAddressPools": ["four"], "aggregationLength": 28, "aggregationLengthV6": 64 }), None),
            (json!({ "ipAddressPools": ["four"], "aggregationLength": 27 }), Some("beyond 192.0.2.0/28")),
            (json!({ "peers": ["quiet"], "aggregationLengthV6": 64 }), Some("beyond 2001:db8::/120")),
            (json!({ "ipAddressPoolSelectors": in_zone("a"), "aggregationLength": 24 }), Some("/24 routes")),
            (json!({ "ipAddressPoolSelectors": in_zone("b"), "aggregationLength": 24 }), None),
        ] {
            let found = conflicts(&changed(&stored, &[write(BGP_ADVERTISEMENT, "routes", json!({ "spec": spec }))]));
            assert_eq!(found.len(), expected.iter().count(), "{spec}: {found:?}");
            assert!(found.iter().zip(expected).all(|(conflict, words)| conflict.contains(words)), "{spec}: {found:?}");
        }
    }
}
