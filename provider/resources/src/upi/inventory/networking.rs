//! The `networking` block, and the installer's rules for all the networks of a cluster.

use std::net::IpAddr;

use engine::values::Cidr;
use schema::{Diagnostic, Diagnostics, Schema, Text};

use crate::upi::site::Subnet;

#[derive(Clone, Debug, Schema)]
pub struct Networking {
    /// The pods' networks. By default `10.128.0.0/14` for IPv4, which has room for 512 nodes, and `fd01::/48` for IPv6.
    #[schema(max = 32)]
    cluster_cidrs: Vec<Cidr>,
    /// The Services' network, one for each address family. By default `172.30.0.0/16` and `fd02::/112`.
    #[schema(max = 2)]
    service_cidrs: Vec<Cidr>,
    /// The prefix length of the IPv4 pod subnet that each node gets. For IPv6 it is always 64.
    #[schema(default = 23, min = 1, max = 30)]
    pub host_prefix: u8,
    /// Replaces `100.64.0.0/16`, which OVN-Kubernetes otherwise keeps for itself.
    pub join_subnet: Option<Cidr>,
}

/// An IPv4 and an IPv6 network.
type Pair = [&'static str; 2];

const PODS: Pair = ["10.128.0.0/14", "fd01::/48"];
const SERVICES: Pair = ["172.30.0.0/16", "fd02::/112"];
const JOIN: Pair = ["100.64.0.0/16", "fd98::/64"];
const TRANSIT: Pair = ["100.88.0.0/16", "fd97::/64"];
const MASQUERADE: Pair = ["169.254.0.0/17", "fd69::/112"];
const DOCKER_BRIDGE: &str = "172.17.0.0/16";

fn is_ipv4(network: &Cidr) -> bool {
    network.addr().is_ipv4()
}

/// The networks of `given` that have the address family of `like`. If there are none, that family's default.
fn in_family(given: &[Cidr], default: Pair, like: &Cidr) -> Vec<Cidr> {
    let same = |network: &Cidr| is_ipv4(network) == is_ipv4(like);
    let given: Vec<_> = given.iter().copied().filter(same).collect();
    if given.is_empty() { default.iter().flat_map(|text| Cidr::parse(text)).filter(same).collect() } else { given }
}

impl Networking {
    pub fn pods(&self, like: &Cidr) -> Vec<Cidr> {
        in_family(&self.cluster_cidrs, PODS, like)
    }

    pub fn services(&self, like: &Cidr) -> Vec<Cidr> {
        in_family(&self.service_cidrs, SERVICES, like)
    }

    /// The networks that the cluster uses internally in the address family of `like`, each with a description for
    /// errors.
    fn claims(&self, like: &Cidr) -> Vec<(Cidr, &'static str)> {
        let claims = [
            (self.pods(like), "the pod network (`networking.cluster_cidrs`)"),
            (self.services(like), "the Service network (`networking.service_cidrs`)"),
            (
                in_family(self.join_subnet.as_slice(), JOIN, like),
                "OVN-Kubernetes' join subnet (`networking.join_subnet`)",
            ),
            (in_family(&[], TRANSIT, like), "OVN-Kubernetes' transit subnet"),
            (in_family(&[], MASQUERADE, like), "OVN-Kubernetes' masquerade subnet"),
        ];
        claims.into_iter().flat_map(|(networks, what)| networks.into_iter().map(move |it| (it, what))).collect()
    }

    fn share(&self, pods: &Cidr) -> u8 {
        if is_ipv4(pods) { self.host_prefix } else { 64 }
    }

    pub fn check_capacity(&self, like: &Cidr, nodes: usize) -> Option<Diagnostic> {
        let room = |pods: &Cidr| 2_usize.saturating_pow(self.share(pods).saturating_sub(pods.prefix_len()).into());
        let room = self.pods(like).iter().map(room).fold(0, usize::saturating_add);
        let detail =
            format!("the pod network has room for {room} of the {nodes} nodes. Widen `networking.cluster_cidrs`.");
        (room < nodes).then(|| Diagnostic::warning("The pod network is too small", detail))
    }

    fn problems(&self, like: &Cidr) -> Vec<String> {
        let claims = self.claims(like);
        let overlaps = claims.iter().enumerate().filter_map(|(index, (network, what))| {
            let (other, other_what) = claims.iter().skip(index + 1).find(|(other, _)| other.overlaps(network))?;
            Some(format!("{network}, {what}, overlaps {other}, {other_what}."))
        });
        let narrow = self.pods(like).into_iter().filter(|pods| pods.prefix_len() > self.share(pods));
        let narrow =
            narrow.map(|pods| format!("{pods} is smaller than the /{} that each node takes.", self.share(&pods)));
        let (services, widest) = (self.services(like), if is_ipv4(like) { 12 } else { 108 });
        let wide = services.iter().filter(|services| services.prefix_len() < widest);
        let wide = wide.map(|services| format!("the Service network {services} may be no wider than a /{widest}."));
        let several = (services.len() > 1).then(|| "`service_cidrs` takes one network for each family.".to_owned());
        overlaps.chain(narrow).chain(wide).chain(several).collect()
    }
}

pub fn is_consistent(networking: &Networking, network: &Option<Cidr>, network_ipv6: &Option<Cidr>) -> Diagnostics {
    let machines: Vec<_> = network.iter().chain(network_ipv6).collect();
    let mut found: Diagnostics =
        machines.iter().flat_map(|like| networking.problems(like)).map(Diagnostic::invalid).collect();
    for given in networking.cluster_cidrs.iter().chain(&networking.service_cidrs).chain(&networking.join_subnet) {
        if !machines.iter().any(|like| is_ipv4(like) == is_ipv4(given)) {
            found.add(Diagnostic::invalid(format!("{given} is in an address family that has no machine network.")));
        }
        found.add(check_usable(given));
    }
    if networking.join_subnet.is_some_and(|subnet| !is_ipv4(&subnet)) {
        found.add(Diagnostic::invalid("must be an IPv4 network.").at(Networking::JOIN_SUBNET));
    }
    found
}

pub fn leaves_room(network: &Option<Cidr>, networking: &Networking) -> Diagnostics {
    let Some(network) = network else { return Diagnostics::default() };
    let overlaps = networking.claims(network).into_iter().filter(|(claim, _)| claim.overlaps(network));
    let mut found: Diagnostics =
        overlaps.map(|(claim, what)| Diagnostic::invalid(format!("{network} overlaps {claim}, {what}."))).collect();
    found.add(check_usable(network));
    found
}

pub fn subnets_fit(
    subnets: &[Subnet],
    network: &Option<Cidr>,
    network_ipv6: &Option<Cidr>,
    networking: &Networking,
) -> Diagnostics {
    let mut taken = Vec::from_iter(network.iter().chain(network_ipv6).copied());
    let mut found = Diagnostics::default();
    for (index, Subnet { cidr, gateway }) in subnets.iter().enumerate() {
        let mut problems = leaves_room(&Some(*cidr), networking);
        if !network.iter().chain(network_ipv6).any(|like| is_ipv4(like) == is_ipv4(cidr)) {
            problems.add(Diagnostic::invalid(format!("{cidr} is in an address family that has no machine network.")));
        }
        let overlap = taken.iter().find(|other| other.overlaps(cidr));
        problems
            .add(overlap.map(|other| Diagnostic::invalid(format!("{cidr} overlaps {other}, which holds hosts too."))));
        found.add(problems.at(Subnet::CIDR).at(index));
        let misplaced = on_link(&Some(*gateway), &Some(*cidr)).err();
        let misplaced = misplaced.map(|_| Diagnostic::invalid(format!("no router of {cidr} can have {gateway}.")));
        found.add(misplaced.map(|error| error.at(Subnet::GATEWAY).at(index)));
        taken.push(*cidr);
    }
    found
}

fn check_usable(network: &Cidr) -> Option<Diagnostic> {
    if network.addr().is_unspecified() {
        return Some(Diagnostic::invalid(format!("{network} starts at the all-zero address.")));
    }
    let detail = format!("{network} overlaps {DOCKER_BRIDGE}, so machines that run Docker may not reach it.");
    Cidr::parse(DOCKER_BRIDGE)
        .is_ok_and(|it| it.overlaps(network))
        .then(|| Diagnostic::warning("Docker's network", detail))
}

pub fn second_family(second: &Option<Cidr>, first: &Option<Cidr>) -> Result<(), String> {
    match first.zip(*second) {
        Some((first, second)) if !is_ipv4(&first) || is_ipv4(&second) => {
            Err("dual stack takes IPv4 in `machine_network` and IPv6 here. For IPv6 alone, set only the former."
                .to_owned())
        }
        _ => Ok(()),
    }
}

/// Checks the load balancer's address. It may be outside the machine network, but not inside one of the cluster's
/// internal networks, where the nodes could not reach it.
pub fn reachable(address: &Option<IpAddr>, network: &Option<Cidr>, networking: &Networking) -> Result<(), String> {
    let Some((address, network)) = address.zip(*network) else { return Ok(()) };
    match networking.claims(&network).into_iter().find(|(claim, _)| claim.contains(&address)) {
        _ if address.is_ipv4() != is_ipv4(&network) => {
            Err(format!("{address} is not in the address family of {network}."))
        }
        _ if address.is_unspecified() || address.is_multicast() => Err(format!("no host can have {address}.")),
        _ if network.contains(&address) => check_member(address, &network),
        Some((claim, what)) => Err(format!("{address} is in {claim}, {what}.")),
        None => Ok(()),
    }
}

pub fn on_link(gateway: &Option<IpAddr>, network: &Option<Cidr>) -> Result<(), String> {
    match gateway.zip(*network) {
        Some((IpAddr::V6(gateway), network)) if gateway.is_unicast_link_local() && !is_ipv4(&network) => Ok(()),
        Some((gateway, network)) => check_member(gateway, &network),
        None => Ok(()),
    }
}

/// Whether a host on `network` can have `address`.
pub fn check_member(address: IpAddr, network: &Cidr) -> Result<(), String> {
    // IPv6 networks, and IPv4 networks of one or two addresses, reserve no address.
    let reserves_its_ends = address.is_ipv4() && network.prefix_len() < 31;
    if !network.contains(&address) {
        Err(format!("{address} is outside the machine network, {network}."))
    } else if reserves_its_ends && [network.network(), network.broadcast()].contains(&address) {
        Err(format!("{address} is the network's own or its broadcast address, in {network}."))
    } else {
        Ok(())
    }
}
