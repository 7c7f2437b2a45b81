//! Checks on the hosts. The installer cannot make them, because it is never told of the hosts.

use std::collections::BTreeMap;
use std::net::IpAddr;

use engine::messages::listing;
use engine::values::{Cidr, DomainName};
use schema::{Diagnostic, Diagnostics, Path, Step};

use super::hosts::{self, Host, Hosts};
use super::konvoy::Konvoy;
use super::networking::{self, Networking};
use crate::upi::records::RESERVED_NAMES;
use crate::upi::site::{Addressing, Phase, Role, Subnet};

/// The kernel's limit on a host name, which is also a Node's name and the value of its `hostname` label.
const LONGEST_NODE_NAME: usize = 63;
/// A DNS name has at most 253 characters, and a route's name is `<label of 63>.apps.<domain>`.
const LONGEST_DOMAIN: usize = 253 - 64 - ".apps".len();

pub fn names(hosts: &Hosts, cluster_name: &DomainName, base_domain: &Option<DomainName>) -> Diagnostics {
    let Some(base_domain) = base_domain else { return Diagnostics::default() };
    let domain = format!("{cluster_name}.{base_domain}");
    if domain.len() > LONGEST_DOMAIN {
        let detail =
            format!("DNS has no room for hosts and routes under {domain}. Keep it to {LONGEST_DOMAIN} characters.");
        return Diagnostic::invalid(detail).into();
    }
    let mut labels = BTreeMap::new();
    let mut found = limited(hosts.keys().filter_map(|label| {
        let problem = match hosts::short_name(label, &domain) {
            None => format!("is neither a short name nor a name directly under {domain}."),
            Some(name) if RESERVED_NAMES.contains(&&*name) => format!("{name}.{domain} is the load balancer's name."),
            Some(name) if &*name == "localhost" => "is what a host calls itself when it has no name.".to_owned(),
            Some(name) => format!("is the same host as {:?}.", labels.insert(name, label)?.to_string()),
        };
        Some(at_host(label, Path::default(), problem))
    }));
    let long = labels.keys().filter(|name| name.len() + 1 + domain.len() > LONGEST_NODE_NAME);
    let heading = format!("a node's name may have {LONGEST_NODE_NAME} characters. Set short host names on:");
    let long = listing(&heading, long.map(|name| format!("{name}.{domain}")));
    found.add(long.map(|detail| Diagnostic::warning("Long host names", detail)));
    found
}

pub fn addresses(
    hosts: &Hosts,
    network: &Option<Cidr>,
    network_ipv6: &Option<Cidr>,
    subnets: &[Subnet],
) -> Diagnostics {
    limited(hosts.iter().flat_map(|(label, host)| {
        let first = network.and_then(|network| match host.address.ip() {
            Some(address) => check_place(address, host.role, &network, subnets).err(),
            None => Some("must be an IP address, because the DNS records are made from it.".to_owned()),
        });
        let second = match (host.address_ipv6, network_ipv6) {
            (Some(address), Some(network)) => check_place(address, host.role, network, subnets).err(),
            (Some(_), None) => Some("set `machine_network_ipv6` too.".to_owned()),
            (None, Some(_)) if host.role != Role::Helper => Some("is required in a dual-stack cluster.".to_owned()),
            (None, _) => None,
        };
        let first = first.map(|problem| at_host(label, Host::ADDRESS, problem));
        first.into_iter().chain(second.map(|problem| at_host(label, Host::ADDRESS_IPV6, problem)))
    }))
}

/// Whether a host can have `address`, in `network` or in a subnet of the same address family.
fn check_place(address: IpAddr, role: Role, network: &Cidr, subnets: &[Subnet]) -> Result<(), String> {
    let has_family = address.is_ipv4() == network.addr().is_ipv4();
    match subnets.iter().find(|subnet| has_family && subnet.cidr.contains(&address)) {
        None => networking::check_member(address, network),
        Some(Subnet { cidr, .. }) if matches!(role, Role::ControlPlane | Role::Bootstrap) => Err(format!(
            "{address} is in the subnet {cidr}, and a {role} host must be in the machine network, {network}."
        )),
        Some(Subnet { cidr, gateway }) if *gateway == address => {
            Err(format!("{address} is also the gateway of {cidr}."))
        }
        Some(Subnet { cidr, .. }) => networking::check_member(address, cidr),
    }
}

/// A static address needs an interface to go to, and a network boot tells the hosts apart by their MAC addresses.
pub fn can_be_identified(hosts: &Hosts, addressing: &Addressing, pxe: &bool) -> Diagnostics {
    let without_mac = hosts.iter().filter(|(_, host)| host.role != Role::Helper && host.mac.is_none());
    limited(without_mac.filter(|(_, host)| host.installed != Some(true)).filter_map(|(label, host)| {
        if *pxe {
            return Some(at_host(label, Host::MAC, "is required with `pxe`, to pick the host's script.".to_owned()));
        }
        let problem = "a static address needs `interface`, `bond_interfaces` or `mac`, to find its interface.";
        let is_ambiguous = *addressing == Addressing::Static && !host.link.names_an_interface();
        is_ambiguous.then(|| at_host(label, Path::default(), problem.to_owned()))
    }))
}

pub fn duplicates(
    hosts: &Hosts,
    gateway: &Option<IpAddr>,
    load_balancer: &Option<IpAddr>,
    load_balancer_ipv6: &Option<IpAddr>,
) -> Diagnostics {
    let single_node = hosts::count(hosts, Role::ControlPlane) == 1;
    let (mut addresses, mut macs, mut found) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    let mut names = BTreeMap::new();
    for (label, host) in hosts {
        for (address, path) in host.addresses().zip([Path::from(Host::ADDRESS), Host::ADDRESS_IPV6.into()]) {
            let is_load_balancer = [load_balancer, load_balancer_ipv6].contains(&&Some(address));
            let is_the_single_node = single_node && host.role == Role::ControlPlane;
            let conflicting = match addresses.insert(address, label) {
                Some(other) => format!("the host {other}"),
                None if host.role == Role::Helper => continue,
                None if *gateway == Some(address) => "the gateway".to_owned(),
                None if is_load_balancer && !is_the_single_node => "the load balancer".to_owned(),
                None => continue,
            };
            found.push(at_host(label, path, format!("{address} is also the address of {conflicting}.")));
        }
        if let (None, Some(other)) = (host.address.ip(), names.insert(&host.address, label)) {
            found.push(at_host(
                label,
                Host::ADDRESS,
                format!("{} is also the address of the host {other}.", host.address),
            ));
        }
        if let Some((mac, other)) = host.mac.as_ref().and_then(|mac| Some((mac, macs.insert(mac, label)?))) {
            found.push(at_host(label, Host::MAC, format!("{mac} is also the MAC address of the host {other}.")));
        }
    }
    limited(found.into_iter())
}

pub fn roles(
    hosts: &Hosts,
    network: &Option<Cidr>,
    phase: &Phase,
    networking: &Networking,
    konvoy: &Option<Konvoy>,
) -> Diagnostics {
    let [control_plane, workers, bootstrap] =
        [Role::ControlPlane, Role::Worker, Role::Bootstrap].map(|role| hosts::count(hosts, role));
    let mut found = Diagnostics::default();
    // This check runs on both `host` and `hosts`, and one of the two is always empty.
    if hosts.is_empty() {
        return found;
    }
    if konvoy.is_some() && control_plane == 0 {
        found.add(Diagnostic::invalid("Konvoy needs at least one control-plane host."));
    }
    // An inventory without a machine network is for Konvoy alone, so OpenShift's rules do not apply to it.
    let Some(network) = network else { return found };
    // A running control plane passes through other sizes while one of its hosts is replaced.
    let is_running = *phase == Phase::Installed && control_plane > 0;
    if !is_running && ![1, 3, 4, 5].contains(&control_plane) {
        found.add(Diagnostic::invalid(format!("the control plane needs 1, 3, 4 or 5 hosts, not {control_plane}.")));
    }
    if bootstrap > 1 {
        found.add(Diagnostic::invalid(format!("a cluster has one bootstrap host, not {bootstrap}.")));
    } else if bootstrap == 0 && *phase == Phase::Bootstrap {
        let detail = "the control plane starts from a host with the role \"bootstrap\". Add one, or set `phase = \
                      \"installed\"` if the cluster is running.";
        found.add(Diagnostic::warning("No bootstrap host", detail));
    }
    found.add(networking.check_capacity(network, control_plane + workers));
    let small = hosts.iter().map(|(label, host)| (label, host.shortfalls())).filter(|(_, lacks)| !lacks.is_empty());
    let small = small.map(|(label, lacks)| format!("{label} has {}", lacks.join("; ")));
    found.add(
        listing("these are below OpenShift's minimum:", small)
            .map(|detail| Diagnostic::warning("Undersized hosts", detail)),
    );
    found
}

/// Refuses `control_plane_schedulable = false` if the routers would have no nodes. A running cluster needs only one
/// worker, because its administrator may have moved or scaled the routers.
pub fn routers_have_a_place(
    schedulable: &Option<bool>,
    blocks: &Hosts,
    map: &Hosts,
    phase: &Phase,
    base_domain: &Option<DomainName>,
) -> Result<(), String> {
    // An inventory without a domain is for Konvoy alone, which has no routers.
    if *schedulable != Some(false) || base_domain.is_none() {
        return Ok(());
    }
    let topology = hosts::topology(blocks, map);
    let Some(why) = topology.needs_schedulable_control_plane() else { return Ok(()) };
    let problem = format!("must be true, or the routers cannot run: {why}.");
    match phase {
        _ if topology.workers == 0 => Err(problem),
        Phase::Bootstrap => Err(format!("{problem} If the cluster is running already, set `phase = \"installed\"`.")),
        Phase::Installed => Ok(()),
    }
}

fn at_host(label: &DomainName, attribute: impl Into<Path>, problem: String) -> Diagnostic {
    Diagnostic::invalid(problem).at(attribute).at(Step::Key(label.to_string()))
}

/// Keeps the first 20 errors and counts the rest, because one wrong network would give an error for every host.
fn limited(mut errors: impl Iterator<Item = Diagnostic>) -> Diagnostics {
    let mut found: Diagnostics = errors.by_ref().take(20).collect();
    let rest = errors.count();
    found.add((rest > 0).then(|| Diagnostic::invalid(format!("has {rest} more errors like these."))));
    found
}
