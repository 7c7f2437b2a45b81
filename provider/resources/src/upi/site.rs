//! The validated inventory, with every default filled in and every value in its canonical spelling.

use std::collections::BTreeMap;
use std::net::IpAddr;

use engine::values::{Cidr, DevicePath, DnsLabel, DomainName, MacAddress, SshPublicKey};
use schema::{Choice, Schema};

use super::topology::Topology;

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
    /// The router that DHCP announces.
    pub gateway: Option<IpAddr>,
    /// The DNS servers that the hosts use.
    pub dns_servers: Vec<IpAddr>,
    /// The time servers that the hosts use.
    pub ntp_servers: Vec<IpAddr>,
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
}
