//! The validated inventory, with every default filled in and every value in its canonical spelling.
//!
//! A field that version 0.1.0 did not have is null until it is used, so that the states of that version plan no change.

use std::collections::BTreeMap;
use std::net::IpAddr;

use engine::values::{CertificateBundle, Cidr, DevicePath, DnsLabel, Document, DomainName, MacAddress, SshPublicKey};
use schema::{Choice, Schema, Text};

use super::link::Link;
use super::proxy::Proxy;
use super::topology::Topology;
use super::values::{HostAddress, Repository};
use crate::architecture::Architecture;

pub const DEFAULT_WEB_PORT: u16 = 8080;
/// The ports that HAProxy listens on.
pub const BALANCED_PORTS: [u16; 4] = [80, 443, 6443, 22623];
/// The ports that the helper's firewall opens to everybody.
pub const PUBLIC_PORTS: [u16; 3] = [80, 443, 6443];

/// The mirrors of each repository, in the order in which they are tried.
pub type Mirrors = BTreeMap<Repository, Vec<Repository>>;

#[derive(Clone, Debug, PartialEq, Schema)]
pub struct Site {
    /// The cluster's name.
    pub cluster_name: DomainName,
    /// The parent domain. The cluster's domain is `<cluster_name>.<base_domain>`.
    pub base_domain: DomainName,
    /// How far the installation has come.
    pub phase: Phase,
    /// The hosts' network, for each address family.
    pub machine_networks: Vec<Cidr>,
    /// The load balancer's address, for each address family.
    pub load_balancers: Vec<IpAddr>,
    /// The router of the first machine network.
    pub gateway: Option<IpAddr>,
    /// For dual stack, the router of the IPv6 machine network.
    pub gateway_ipv6: Option<IpAddr>,
    /// Further networks that hold workers.
    pub subnets: Option<Vec<Subnet>>,
    /// How the hosts get their addresses. Null means `dhcp`.
    pub addressing: Option<Addressing>,
    /// Whether the hosts are installed by a network boot.
    pub pxe: Option<bool>,
    /// The port of the helper's web server. Null means 8080.
    pub web_port: Option<u16>,
    /// The DNS servers that the hosts use.
    pub dns_servers: Vec<IpAddr>,
    /// The time servers that the hosts use.
    pub ntp_servers: Vec<HostAddress>,
    /// The public keys of the user `core`.
    pub ssh_public_key: Option<SshPublicKey>,
    /// Whether the control plane runs workloads and routers.
    pub control_plane_schedulable: bool,
    /// The pods' networks.
    pub cluster_cidrs: Vec<Cidr>,
    /// The Services' networks.
    pub service_cidrs: Vec<Cidr>,
    /// The prefix length of the IPv4 pod subnet that each node gets.
    pub host_prefix: u8,
    /// The network that OVN-Kubernetes uses in place of its default IPv4 join subnet.
    pub join_subnet: Option<Cidr>,
    /// The hosts' processor architecture. Null means `amd64`.
    pub architecture: Option<Architecture>,
    /// Whether the cluster runs in FIPS mode.
    pub fips: Option<bool>,
    /// The proxy through which the cluster reaches the internet.
    pub proxy: Option<Proxy>,
    /// The mirrors of each repository.
    pub image_mirrors: Option<Mirrors>,
    /// Further CA certificates that the nodes trust.
    pub additional_trust_bundle: Option<CertificateBundle>,
    /// Further settings of `install-config.yaml`.
    pub extra_install_config: Option<Document>,
    /// The hosts, by short name.
    pub hosts: BTreeMap<DnsLabel, Machine>,
}

#[derive(Clone, Debug, PartialEq, Schema)]
pub struct Machine {
    /// What the host is for.
    pub role: Role,
    /// The host's address, for each address family.
    pub addresses: Vec<IpAddr>,
    /// The MAC address of the host's interface on the machine network.
    pub mac: Option<MacAddress>,
    /// The disk that CoreOS is written to.
    pub install_disk: Option<DevicePath>,
    /// Whether CoreOS is on the host's disk already, if the inventory says so.
    pub installed: Option<bool>,
    #[schema(flatten)]
    pub link: Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Schema)]
pub struct Subnet {
    /// The network. It must not overlap any other network of the cluster.
    pub cidr: Cidr,
    /// The network's router. For DHCP, the router must relay requests to the helper.
    pub gateway: IpAddr,
}

/// A machine network or a subnet.
#[derive(Clone, Copy)]
pub struct Network {
    pub cidr: Cidr,
    pub gateway: Option<IpAddr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Addressing {
    #[schema(rename = "dhcp")]
    Dhcp,
    #[schema(rename = "static")]
    Static,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Role {
    #[schema(rename = "control-plane")]
    ControlPlane,
    #[schema(rename = "worker")]
    Worker,
    #[schema(rename = "bootstrap")]
    Bootstrap,
    #[schema(rename = "helper")]
    Helper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Phase {
    #[schema(rename = "bootstrap")]
    Bootstrap,
    #[schema(rename = "installed")]
    Installed,
}

impl Role {
    /// The name of the role's Ignition file, without `.ign`.
    pub fn ignition_file(self) -> Option<&'static str> {
        match self {
            Self::Bootstrap => Some("bootstrap"),
            Self::ControlPlane => Some("master"),
            Self::Worker => Some("worker"),
            Self::Helper => None,
        }
    }

    /// Whether the host becomes a Node.
    pub fn is_node(self) -> bool {
        matches!(self, Self::ControlPlane | Self::Worker)
    }
}

impl Site {
    /// The cluster's domain, such as `okd.example.com`.
    pub fn domain(&self) -> String {
        format!("{}.{}", self.cluster_name, self.base_domain)
    }

    pub fn full_name(&self, host: &str) -> String {
        format!("{host}.{}", self.domain())
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &DnsLabel> {
        self.hosts.iter().filter(move |(_, machine)| machine.role == role).map(|(name, _)| name)
    }

    /// If a new installation would have no nodes for its routers, the reason.
    pub fn stranded_routers(&self) -> Option<&'static str> {
        let [control_plane, workers] = [Role::ControlPlane, Role::Worker].map(|role| self.with_role(role).count());
        Topology { control_plane, workers }
            .needs_schedulable_control_plane()
            .filter(|_| !self.control_plane_schedulable)
    }

    /// The hosts that become Nodes.
    pub fn nodes(&self) -> impl Iterator<Item = (&DnsLabel, &Machine)> {
        self.hosts.iter().filter(|(_, machine)| machine.role.is_node())
    }

    pub fn architecture(&self) -> Architecture {
        self.architecture.unwrap_or(Architecture::Amd64)
    }

    pub fn web_port(&self) -> u16 {
        self.web_port.unwrap_or(DEFAULT_WEB_PORT)
    }

    pub fn has_pxe(&self) -> bool {
        self.pxe == Some(true)
    }

    /// The machine networks, and then the subnets.
    pub fn networks(&self) -> impl Iterator<Item = Network> {
        let main = self.machine_networks.iter().zip([self.gateway, self.gateway_ipv6]);
        let subnets = self.subnets.iter().flatten().map(|it| Network { cidr: it.cidr, gateway: Some(it.gateway) });
        main.map(|(cidr, gateway)| Network { cidr: *cidr, gateway }).chain(subnets)
    }

    pub fn network_of(&self, address: &IpAddr) -> Option<Network> {
        self.networks().find(|network| network.cidr.contains(address))
    }

    pub fn addresses_of(&self, role: Role) -> impl Iterator<Item = IpAddr> {
        self.hosts.values().filter(move |host| host.role == role).flat_map(|host| host.addresses.iter().copied())
    }

    /// The addresses of `load_balancers` that HAProxy serves. A single node that has such an address serves it itself.
    pub fn haproxy_addresses(&self) -> Vec<IpAddr> {
        let is_a_node = |address: &IpAddr| self.addresses_of(Role::ControlPlane).any(|own| own == *address);
        self.load_balancers.iter().copied().filter(|address| !is_a_node(address)).collect()
    }

    /// The addresses of an address or a name, as far as the site's own records tell.
    pub fn resolve(&self, host: &str) -> Vec<IpAddr> {
        if let Ok(address) = host.parse() {
            return vec![address];
        }
        let label = host.strip_suffix(&format!(".{}", self.domain())).unwrap_or(host);
        let is_a_route = label != host && label.ends_with(".apps");
        if ["api", "api-int"].contains(&label) || is_a_route {
            return self.load_balancers.clone();
        }
        let machine = DnsLabel::parse(label).ok().and_then(|name| self.hosts.get(&name));
        machine.map(|machine| machine.addresses.clone()).unwrap_or_default()
    }

    /// The addresses of the machines that load the generated files: the helpers, and then HAProxy's.
    pub fn helper_addresses(&self) -> Vec<IpAddr> {
        self.addresses_of(Role::Helper).chain(self.haproxy_addresses()).collect()
    }

    /// Whether an address or a name is a helper's.
    pub fn is_helper(&self, host: &str) -> bool {
        let helpers = self.helper_addresses();
        self.resolve(host).iter().any(|address| helpers.contains(address))
    }

    /// Whether a network boot may install the host. Any host of a running cluster may be in service, so it is installed
    /// only if the user says that it is not installed yet.
    pub fn awaits_installation(&self, host: &Machine) -> bool {
        host.role != Role::Helper && !host.installed.unwrap_or(self.phase == Phase::Installed)
    }
}
