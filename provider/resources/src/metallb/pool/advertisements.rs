//! The advertisements of a pool. Each names exactly that pool, because an advertisement that names no pool would
//! announce every pool.

use std::collections::BTreeSet;

use engine::kubernetes::{Kind, Object, Snapshot, mapping};
use engine::values::{AddressRange, Labels, ObjectName, find, text_type};
use engine::{Context, Desired, Role, marks};
use schema::{Choice, Diagnostic, Diagnostics, Draft, FieldRef, Result, Schema, Value};
use serde_json::{Value as Json, json};

use super::Pool;
use crate::metallb::selectors::NODE_SELECTORS;
use crate::metallb::{BGP_ADVERTISEMENT, COMMUNITY, L2_ADVERTISEMENT, selectors, speakers};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Choice)]
pub enum Protocol {
    #[schema(rename = "l2")]
    Layer2,
    #[schema(rename = "bgp")]
    Bgp,
}

#[derive(Clone, Debug, PartialEq, Schema)]
pub struct Layer2 {
    /// The network interfaces to announce on. By default, all.
    #[schema(at = "spec.interfaces")]
    interfaces: BTreeSet<String>,
    /// The labels of the nodes that may announce. By default, all nodes.
    #[schema(exact)]
    node_selector: Labels,
}

#[derive(Clone, Debug, PartialEq, Schema)]
pub struct Bgp {
    /// The names of the `metallb_bgp_peer`s to announce to. By default, all peers. An empty list is refused, because
    /// MetalLB would take it to mean all peers.
    #[schema(min = 1, at = "spec.peers")]
    peers: BTreeSet<ObjectName>,
    /// The communities of the routes: `65535:65282`, `large:1:2:3`, or an alias from a Community object.
    #[schema(at = "spec.communities")]
    communities: BTreeSet<Community>,
    /// The local preference of the routes, for routers in the cluster's own AS.
    #[schema(at = "spec.localPref")]
    local_preference: Option<u32>,
    /// The prefix length of the IPv4 routes.
    #[schema(min = 1, max = 32, default = 32, at = "spec.aggregationLength")]
    aggregation_length: u8,
    /// The prefix length of the IPv6 routes.
    #[schema(min = 1, max = 128, default = 128, at = "spec.aggregationLengthV6")]
    aggregation_length_v6: u8,
    /// The labels of the nodes that may announce. By default, all nodes.
    #[schema(exact)]
    node_selector: Labels,
}

text_type!(
    /// A BGP community, or the alias of one.
    Community,
    |text| {
        let valid = match text.split(':').collect::<Vec<_>>().as_slice() {
            [alias] => !alias.is_empty(),
            parts @ [_, _] => parts.iter().all(|part| is_digits(part) && part.parse::<u16>().is_ok()),
            ["large", parts @ ..] => {
                parts.len() == 3 && parts.iter().all(|part| is_digits(part) && part.parse::<u32>().is_ok())
            }
            _ => false,
        };
        let rule = "expected two 16-bit numbers as in 65535:65282, three 32-bit ones as in large:1:2:3, or an alias";
        valid.then(|| text.to_owned()).ok_or_else(|| rule.to_owned())
    }
);

fn is_digits(text: &str) -> bool {
    text.bytes().all(|c| c.is_ascii_digit())
}

/// The block that describes one kind of advertisement.
pub trait Advertisement: Schema + PartialEq {
    const PROTOCOL: Protocol;
    const KIND: Kind;
    const BLOCK: FieldRef<Pool, Self>;
    const NODES: FieldRef<Self, Labels>;

    fn is_advertised(&self, advertise: &BTreeSet<Protocol>) -> Result<(), String> {
        if advertise.contains(&Self::PROTOCOL) || Self::decode(&Value::object()).is_ok_and(|unset| unset == *self) {
            return Ok(());
        }
        Err(format!("has no effect unless `advertise` includes \"{}\".", Self::PROTOCOL))
    }

    fn desired(&self, pool: &Pool) -> Desired {
        let key = Self::KIND.key(&pool.namespace, &pool.name);
        if !pool.advertise.contains(&Self::PROTOCOL) {
            return Desired::unwanted(key);
        }
        let nodes = Draft::from(self).get(Self::NODES).unwrap_or_default();
        let selection = json!({ "ipAddressPools": [pool.name], "nodeSelectors": selectors::render(&nodes) });
        Desired::new(Role::Follower, key, mapping::render(self)).with("spec", selection)
    }

    /// Reads the block from the pool's own advertisement of this kind. Returns the protocol if that advertisement
    /// exists.
    fn read(seen: &mut Draft<Pool>, prior: &Pool, pool: &Object, live: &Snapshot) -> Option<Protocol> {
        let found = live.get(&pool.key.beside(Self::KIND, &pool.key.name)).filter(|it| names_only_its_pool(it))?;
        let imported = pool.annotation(marks::ATTEMPT).is_none();
        if !(prior.advertise.contains(&Self::PROTOCOL) || imported || found.annotation(marks::OWNER).is_some()) {
            return None;
        }
        let mut block = Draft::<Self>::default();
        mapping::read(&mut block, found.json());
        block.set_raw(Self::NODES, selectors::read(found, NODE_SELECTORS));
        seen.set_raw(Self::BLOCK, block);
        Some(Self::PROTOCOL)
    }
}

impl Advertisement for Layer2 {
    const PROTOCOL: Protocol = Protocol::Layer2;
    const KIND: Kind = L2_ADVERTISEMENT;
    const BLOCK: FieldRef<Pool, Self> = Pool::L2;
    const NODES: FieldRef<Self, Labels> = Self::NODE_SELECTOR;
}

impl Advertisement for Bgp {
    const PROTOCOL: Protocol = Protocol::Bgp;
    const KIND: Kind = BGP_ADVERTISEMENT;
    const BLOCK: FieldRef<Pool, Self> = Pool::BGP;
    const NODES: FieldRef<Self, Labels> = Self::NODE_SELECTOR;
}

fn names_only_its_pool(advertisement: &Object) -> bool {
    let selects_by_label = !advertisement.items("spec.ipAddressPoolSelectors").is_empty();
    advertisement.items("spec.ipAddressPools") == [json!(advertisement.key.name)]
        && (!selects_by_label || advertisement.annotation(marks::OWNER).is_some())
}

/// Refuses to take over an advertisement that also announces other pools. An imported pool takes over the advertisement
/// of its own name, and rewrites it to announce only itself.
pub async fn check_takeover(pool: &Pool, prior: Option<&Pool>, cx: &Context) -> Result<Diagnostics> {
    let mut found = Diagnostics::default();
    let Some(prior) = prior.filter(|prior| prior.advertise != pool.advertise) else { return Ok(found) };
    for (part, before) in pool.advertisements().into_iter().zip(prior.advertisements()) {
        if (part.role, before.role) == (Role::Follower, Role::Unwanted) {
            let existing = cx.kubernetes()?.list_for_check(&part.key.clone().into()).await?.unwrap_or_default();
            let shared = existing.iter().any(|it| it.annotation(marks::OWNER).is_none() && !names_only_its_pool(it));
            let detail = format!(
                "{} exists and selects other pools, which would fall silent if this one took it over. Leave its \
                 protocol out of `advertise`, or give it another name.",
                part.key
            );
            found.add(shared.then(|| cx.error_at_apply("The advertisement serves other pools", detail)));
        }
    }
    Ok(found)
}

/// Warns if a change to `node_selector` would drop selectors. The attribute shows only the first of an advertisement's
/// selectors, and a change replaces them all.
pub async fn check_selectors(pool: &Pool, prior: Option<&Pool>, cx: &Context) -> Result<Diagnostics> {
    let mut found = Diagnostics::default();
    for (part, before) in pool.advertisements().into_iter().zip(prior.into_iter().flat_map(Pool::advertisements)) {
        if before.role == Role::Follower && find(&part.body, NODE_SELECTORS) != find(&before.body, NODE_SELECTORS) {
            let remedy = "To keep them all, leave `node_selector` as it was.";
            found.add(selectors::warn_of_unseen(part.key, remedy, cx).await?);
        }
    }
    Ok(found)
}

impl Bgp {
    /// Checks that no aggregated route is wider than the pool's ranges. MetalLB's webhook checks this when an
    /// advertisement changes, but not when the pool does.
    pub fn aggregates_within(&self, addresses: &[AddressRange]) -> Option<Diagnostic> {
        addresses.iter().find_map(|range| {
            let (length, field) = match range.first().is_ipv4() {
                true => (self.aggregation_length, Self::AGGREGATION_LENGTH),
                false => (self.aggregation_length_v6, Self::AGGREGATION_LENGTH_V6),
            };
            let least = speakers::shortest_route(*range);
            let detail = format!("must be at least {least}: a /{length} route would reach beyond {range}.");
            (length < least).then(|| Diagnostic::invalid(detail).at(field))
        })
    }

    /// Checks that every community alias is defined. MetalLB's webhook accepts an unknown alias, and MetalLB then
    /// ignores this change and every later change.
    pub async fn check_aliases(&self, namespace: &str, cx: &Context) -> Result<Diagnostics> {
        let mut aliases: Vec<_> = self.communities.iter().filter(|community| !community.contains(':')).collect();
        if aliases.is_empty() {
            return Ok(Diagnostics::default());
        }
        let Some(objects) = cx.kubernetes()?.list_for_check(&COMMUNITY.all().within(namespace)).await? else {
            return Ok(Diagnostics::default());
        };
        let entries = objects.iter().flat_map(|object| object.items("spec.communities"));
        let defined: Vec<_> = entries.filter_map(|entry| entry.get("name").and_then(Json::as_str)).collect();
        aliases.retain(|alias| !defined.contains(&&***alias));
        let unknown = aliases.into_iter().map(|alias| {
            let detail = format!(
                "No Community in {namespace} defines \"{alias}\". With an unknown alias, MetalLB stops loading changes \
                 to any of its configuration."
            );
            cx.error_at_apply("Unknown community", detail).at(Self::COMMUNITIES)
        });
        Ok(unknown.collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use schema::Text;

    use super::*;

    #[test]
    fn a_community_is_valid_if_its_numbers_fit() {
        let property = |(a, b): (u64, u64)| {
            let is_valid = |text: String| Community::parse(&text).is_ok();
            prop_assert_eq!(is_valid(format!("{a}:7")), a < 1 << 16);
            prop_assert_eq!(is_valid(format!("large:{a}:{b}:7")), b < 1 << 32);
            assert!(!is_valid(format!("large:{a}:{b}")) && !is_valid(format!("{a}:{a}:7")));
            Ok(())
        };
        properties::runner().run(&(0_u64..1 << 17, 0_u64..1 << 33), property).unwrap();
    }
}
