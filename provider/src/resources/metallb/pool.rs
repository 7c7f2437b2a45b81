//! `metallb_pool`.

use std::collections::BTreeSet;

use serde_json::json;
use tfplugin::{Choice, Diagnostic, Draft, Schema};

use super::{IP_ADDRESS_POOL, L2_ADVERTISEMENT};
use crate::kubernetes::{Kind, Object, Snapshot, mapping};
use crate::lifecycle::{Definition, Desired, KubeResource, Metadata, Role};
use crate::values::{AddressRange, DnsLabel, Labels, ObjectName};

/// Addresses that MetalLB hands to LoadBalancer Services, with the advertisement that makes them reachable.
#[derive(Clone, Debug, Schema)]
pub struct Pool {
    /// The name of the IPAddressPool and of its advertisement.
    #[schema(identity)]
    name: ObjectName,
    /// The namespace that MetalLB runs in.
    #[schema(identity, default = "metallb-system")]
    namespace: DnsLabel,
    /// Ranges (`first-last`), CIDR blocks or single addresses.
    #[schema(required, min = 1, max = 1000, at = "spec.addresses", check = disjoint)]
    addresses: Vec<AddressRange>,
    /// Serve Services that do not ask for this pool or for one of its addresses.
    #[schema(default = true, at = "spec.autoAssign")]
    auto_assign: bool,
    /// Skip IPv4 addresses that end in `.0` or `.255`.
    #[schema(default = false, at = "spec.avoidBuggyIPs")]
    avoid_buggy_ips: bool,
    /// How the addresses are announced. With `[]`, Services get addresses that nobody answers for.
    #[schema(default = ["l2"])]
    advertise: BTreeSet<Protocol>,
    /// Where layer 2 announcements are made.
    #[schema(block, check = is_advertised(advertise))]
    l2: Layer2,
    #[schema(flatten)]
    metadata: Metadata,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Choice)]
enum Protocol {
    #[schema(rename = "l2")]
    Layer2,
}

#[derive(Clone, Debug, Default, PartialEq, Schema)]
struct Layer2 {
    /// The network interfaces to announce on. By default, all.
    #[schema(at = "spec.interfaces")]
    interfaces: BTreeSet<String>,
    /// The labels of the nodes that may announce. By default, all nodes.
    #[schema(exact)]
    node_selector: Labels,
}

fn disjoint(addresses: &[AddressRange]) -> Option<Diagnostic> {
    addresses.iter().enumerate().find_map(|(index, range)| {
        let earlier = addresses.iter().take(index).find(|earlier| earlier.overlaps(range))?;
        Some(Diagnostic::invalid(format!("{range} overlaps {earlier}, in the same pool.")).at(index))
    })
}

fn is_advertised(l2: &Layer2, advertise: &BTreeSet<Protocol>) -> Result<(), String> {
    let idle = *l2 != Layer2::default() && !advertise.contains(&Protocol::Layer2);
    if idle { Err("has no effect unless `advertise` includes \"l2\".".to_owned()) } else { Ok(()) }
}

impl Definition for Pool {
    const TYPE: &'static str = "metallb_pool";
    type Outputs = ();
}

impl KubeResource for Pool {
    const KIND: Kind = IP_ADDRESS_POOL;
    const LISTED: bool = true;

    fn parts(&self) -> Vec<Desired> {
        let key = L2_ADVERTISEMENT.key(&self.namespace, &self.name);
        if !self.advertise.contains(&Protocol::Layer2) {
            return vec![Desired::unwanted(key)];
        }
        let selectors = (!self.l2.node_selector.is_empty()).then(|| json!([{ "matchLabels": self.l2.node_selector }]));
        let selection = json!({ "ipAddressPools": [self.name], "nodeSelectors": selectors });
        vec![Desired::new(Role::Follower, key, mapping::render(&self.l2)).with("spec", selection)]
    }

    fn read_rest(seen: &mut Draft<Self>, prior: Option<&Self>, main: &Object, live: &Snapshot) {
        if prior.is_none() {
            return;
        }
        // An empty list would advertise every pool, so only one that names this pool counts.
        let advertisement = live.get(&main.key.beside(L2_ADVERTISEMENT, &main.key.name));
        let advertisement =
            advertisement.filter(|found| found.items("spec.ipAddressPools").contains(&json!(main.key.name)));
        seen.set(Self::ADVERTISE, advertisement.map(|_| Protocol::Layer2).into_iter().collect());
        if let Some(advertisement) = advertisement {
            let mut l2 = Draft::default();
            mapping::read(&mut l2, advertisement.json());
            l2.set_raw(Layer2::NODE_SELECTOR, advertisement.at("spec.nodeSelectors.0.matchLabels"));
            seen.set_raw(Self::L2, l2);
        }
    }
}
