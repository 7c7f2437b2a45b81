//! MetalLB: its operator, its admission webhooks, and its controller, which hands out addresses and counts them.
//!
//! So that tests can share a sandbox, each namespace with [`INSTALLED_LABEL`] counts as an installation of its own. It
//! serves the Services in that namespace, and in those named `<namespace>-…`. Webhooks and controller run even without a
//! MetalLB object.

mod addresses;
mod admission;
mod allocator;
mod operator;

use std::collections::BTreeSet;
use std::net::IpAddr;

use anyhow::Result;
use serde_json::{Value, json};

use crate::kinds::*;
use crate::{Cluster, Context, Controller, Object, StandIn, Step};
use addresses::Range;

pub const STAND_IN: StandIn = StandIn { name: "MetalLB", kinds: KINDS, start };

pub const KINDS: &[Kind] = &[METALLB, IP_ADDRESS_POOL, L2_ADVERTISEMENT, BGP_ADVERTISEMENT, BGP_PEER, BFD_PROFILE];
pub const DEFAULT_NAMESPACE: &str = "metallb-system";
pub const INSTALLED_LABEL: &str = "sandbox.test/metallb";

/// The step at which a pool's counters are written.
pub const COUNT: &str = "count";
/// The step at which the operator looks at a MetalLB object. Held, the status goes stale. Failed, it is degraded.
pub const ACCEPT: &str = "accept";
/// The step at which the controller and the speakers come up.
pub const ROLLOUT: &str = "rollout";

fn start(cluster: &Cluster) -> Result<()> {
    cluster.create_if_absent(&NAMESPACE.key("", DEFAULT_NAMESPACE).object(json!({})))?;
    admission::register(cluster)?;
    let all_pools = |cluster: &Cluster, _: &crate::Event| cluster.cached_where(|key, _| key.kind == IP_ADDRESS_POOL);
    cluster.run(Controller::new(IP_ADDRESS_POOL, count).watching(SERVICE, all_pools))?;
    cluster.watch(NAMESPACE)?;
    operator::start(cluster)?;
    allocator::start(cluster)
}

/// Whether MetalLB counts as installed in a namespace.
fn is_installed(cluster: &Cluster, namespace: &str) -> bool {
    let is_labelled = |namespace: &Value| !namespace.label(INSTALLED_LABEL).is_empty();
    let key = NAMESPACE.key("", namespace);
    namespace == DEFAULT_NAMESPACE
        || cluster.cached(&key).is_some_and(|it| is_labelled(&it))
        || cluster.get(&key).ok().flatten().is_some_and(|it| is_labelled(&it))
}

/// Whether one of the label selectors matches the object. Only `matchLabels` is read.
fn any_selects(selectors: &[Value], object: &Value) -> bool {
    selectors.iter().any(|selector| {
        let mut labels = selector["matchLabels"].as_object().into_iter().flatten();
        labels.all(|(key, value)| object["metadata"]["labels"][key] == *value)
    })
}

fn count(context: &Context, mut pool: Value) -> Result<()> {
    let Ok(ranges) = Range::all_of(&pool) else { return Ok(()) };
    if context.step(COUNT) != Step::Go {
        return Ok(());
    }
    let services = context.cached_list(SERVICE, "");
    let ingresses = services.iter().flat_map(|service| service.items("/status/loadBalancer/ingress"));
    let held: BTreeSet<IpAddr> = ingresses.filter_map(|ingress| ingress.text("/ip").parse().ok()).collect();
    let avoid_buggy = pool["spec"]["avoidBuggyIPs"] == true;
    for (family, is_ipv4) in [("IPv4", true), ("IPv6", false)] {
        let ranges = || ranges.iter().filter(|range| range.is_ipv4() == is_ipv4);
        let capacity = ranges().map(|range| range.capacity(avoid_buggy)).fold(0, i64::saturating_add);
        let assigned = held.iter().filter(|address| ranges().any(|range| range.contains(**address))).count() as i64;
        pool["status"][format!("assigned{family}")] = json!(assigned);
        pool["status"][format!("available{family}")] = json!(capacity - assigned);
    }
    context.save_status(&mut pool)
}
