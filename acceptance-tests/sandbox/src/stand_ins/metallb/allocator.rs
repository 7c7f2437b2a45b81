//! Gives each LoadBalancer Service one address, and takes it back at once when no pool offers it any more.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use serde_json::{Value, json};

use super::addresses::Range;
use super::{DEFAULT_NAMESPACE, any_selects, is_installed};
use crate::kinds::{IP_ADDRESS_POOL, NAMESPACE, SERVICE};
use crate::{Cluster, Context, Controller, Event, Key, Object};

const ALLOCATED_FROM: &str = "metallb.io/ip-allocated-from-pool";

/// Held while an address is chosen and saved.
#[derive(Default)]
struct Choosing(Mutex<()>);

pub fn start(cluster: &Cluster) -> Result<()> {
    let pending = |cluster: &Cluster, event: &Event| if event.deleted { balancers(cluster) } else { Vec::new() };
    let controller = Controller::new(SERVICE, reconcile).watching(SERVICE, pending);
    cluster.run(controller.watching(IP_ADDRESS_POOL, |cluster, _| balancers(cluster)))
}

fn is_balancer(service: &Value) -> bool {
    service.text("/spec/type") == "LoadBalancer"
}

fn balancers(cluster: &Cluster) -> Vec<Key> {
    cluster.cached_list(SERVICE, "").iter().filter(|service| is_balancer(service)).map(|it| it.key()).collect()
}

fn address_of(service: &Value) -> Option<IpAddr> {
    service.text("/status/loadBalancer/ingress/0/ip").parse().ok()
}

fn reconcile(context: &Context, mut service: Value) -> Result<()> {
    if !is_balancer(&service) || service.is_terminating() {
        return Ok(());
    }
    let pools = eligible_pools(context, &service);
    // An address that a test wrote, with no pool about, is another load balancer's.
    if pools.is_empty() && service.annotation(ALLOCATED_FROM).is_empty() {
        return Ok(());
    }
    let choosing = context.state::<Choosing>();
    let _choosing = choosing.0.lock().unwrap();
    let choice = choose(context, &service, &pools);
    let pool = choice.as_ref().map(|(pool, _)| pool);
    if service.annotation(ALLOCATED_FROM) != pool.map_or("", String::as_str) {
        service.merge(&json!({"metadata": {"annotations": {ALLOCATED_FROM: pool}}}));
        context.save(&mut service)?;
    }
    let address = choice.map(|(_, address)| address);
    if address != address_of(&service) {
        service["status"]["loadBalancer"] = json!({"ingress": Vec::from_iter(address.map(|ip| json!({"ip": ip})))});
    }
    context.save_status(&mut service)
}

/// The pools that may serve the Service, the preferred first.
fn eligible_pools(context: &Context, service: &Value) -> Vec<Arc<Value>> {
    let namespace = service.namespace();
    let homes = [namespace, namespace.split('-').next().unwrap_or_default()];
    let home = homes.into_iter().find(|home| is_installed(context, home)).unwrap_or(DEFAULT_NAMESPACE);
    let named = service.annotation("metallb.io/address-pool");
    let mut pools = context.cached_list(IP_ADDRESS_POOL, home);
    pools.retain(|pool| (named.is_empty() || named == pool.name()) && admits(context, pool, service));
    pools.sort_by_key(|pool| {
        let priority = pool.number("/spec/serviceAllocation/priority");
        (pool["spec"]["serviceAllocation"].is_null(), priority == 0, priority)
    });
    pools
}

fn admits(context: &Context, pool: &Value, service: &Value) -> bool {
    let allocation = &pool["spec"]["serviceAllocation"];
    let selected = |list: &str, object: &Value| any_selects(allocation.items(list), object);
    let mut namespaces = allocation.items("/namespaces").to_vec();
    let all = context.cached_list(NAMESPACE, "");
    namespaces.extend(all.iter().filter(|it| selected("/namespaceSelectors", it)).map(|it| json!(it.name())));
    (namespaces.is_empty() || namespaces.contains(&json!(service.namespace())))
        && (allocation.items("/serviceSelectors").is_empty() || selected("/serviceSelectors", service))
}

/// The address that the Service asks for, or else the one that it has, or else the first that is free.
fn choose(context: &Context, service: &Value, pools: &[Arc<Value>]) -> Option<(String, IpAddr)> {
    let others = context.cached_list(SERVICE, "");
    let taken: Vec<_> = others.iter().filter(|it| it.uid() != service.uid()).filter_map(|it| address_of(it)).collect();
    let ranges = |pool: &Value| Range::all_of(pool).unwrap_or_default();
    let usable = |pool: &Value, address: IpAddr| {
        let buggy = matches!(address, IpAddr::V4(address) if matches!(address.octets()[3], 0 | 255));
        !(taken.contains(&address) || buggy && pool["spec"]["avoidBuggyIPs"] == true)
    };
    let offer = |address: IpAddr| {
        let holds = |pool: &Value| ranges(pool).iter().any(|range| range.contains(address)) && usable(pool, address);
        pools.iter().find(|pool| holds(pool)).map(|pool| (pool.name().to_owned(), address))
    };
    let requests = [service.annotation("metallb.io/loadBalancerIPs"), service.text("/spec/loadBalancerIP")];
    if let Some(requested) = requests.into_iter().find(|text| !text.is_empty()) {
        return offer(requested.parse().ok()?);
    }
    let is_named = !service.annotation("metallb.io/address-pool").is_empty();
    let wants_ipv4 = service.text("/spec/ipFamilies/0") != "IPv6";
    address_of(service).and_then(offer).or_else(|| {
        pools.iter().filter(|pool| is_named || pool["spec"]["autoAssign"] != false).find_map(|pool| {
            let family = ranges(pool).into_iter().filter(|range| range.is_ipv4() == wants_ipv4);
            Some((pool.name().to_owned(), family.flat_map(Range::addresses).find(|it| usable(pool, *it))?))
        })
    })
}
