//! The `host` block.

use std::collections::BTreeMap;
use std::net::IpAddr;

use engine::values::{DevicePath, DnsLabel, DomainName, MacAddress, Quantity};
use schema::{Schema, Text};

use crate::upi::link::Link;
use crate::upi::site::Role;
use crate::upi::topology::Topology;
use crate::upi::values::HostAddress;

pub type Hosts = BTreeMap<DomainName, Host>;

#[derive(Clone, Debug, Schema)]
pub struct Host {
    /// What the host is for. A `helper` gets DNS records and a DHCP reservation, and is never installed.
    pub role: Role,
    /// The host's address in `machine_network`, or for a worker in a `subnet`. In an inventory for Konvoy alone,
    /// without `base_domain`, it may be a DNS name.
    pub address: HostAddress,
    /// For dual stack, the host's address in `machine_network_ipv6`.
    pub address_ipv6: Option<IpAddr>,
    /// The host's MAC address, in any usual spelling. A host without a MAC address gets no DHCP reservation.
    pub mac: Option<MacAddress>,
    /// The disk that CoreOS overwrites, in place of the inventory's `install_disk`.
    pub install_disk: Option<DevicePath>,
    /// Whether CoreOS is on the host's disk already. A network boot never installs such a host. If left out, it is true
    /// once `phase` is `installed`. From then on, set it to `false` on each host that is to be installed.
    pub installed: Option<bool>,
    #[schema(flatten)]
    pub link: Link,
    /// A worker's Konvoy pool, such as `gpu`. By default, `md-0`.
    #[schema(check = is_for_a_worker(role))]
    pub pool: Option<DnsLabel>,
    /// The number of virtual CPUs. `cpus`, `memory` and `disk_size` only serve to warn of a host below OpenShift's
    /// minimums.
    pub cpus: Option<u16>,
    /// The host's memory, such as `16Gi`.
    pub memory: Option<Quantity>,
    /// The size of the host's disk, such as `120Gi`.
    pub disk_size: Option<Quantity>,
}

pub const CONTROL_PLANE_POOL: &str = "control-plane";
pub const DEFAULT_WORKER_POOL: &str = "md-0";

fn is_for_a_worker(pool: &Option<DnsLabel>, role: &Role) -> Result<(), String> {
    match pool.as_deref() {
        Some(CONTROL_PLANE_POOL) if *role == Role::ControlPlane => Ok(()),
        Some(_) if *role != Role::Worker => Err("only a worker chooses its pool.".to_owned()),
        Some(CONTROL_PLANE_POOL) => Err("a worker cannot be in the control plane's pool.".to_owned()),
        _ => Ok(()),
    }
}

impl Host {
    pub fn addresses(&self) -> impl Iterator<Item = IpAddr> + use<> {
        self.address.ip().into_iter().chain(self.address_ipv6)
    }

    /// The host's Konvoy pool. Bootstrap hosts and helpers are in no pool.
    pub fn pool(&self) -> Option<&str> {
        match self.role {
            Role::ControlPlane => Some(CONTROL_PLANE_POOL),
            Role::Worker => Some(self.pool.as_deref().unwrap_or(DEFAULT_WORKER_POOL)),
            Role::Bootstrap | Role::Helper => None,
        }
    }

    /// Each size of the host that is below OpenShift's minimum for its role, as in `2 CPUs, not 4`.
    pub fn shortfalls(&self) -> Vec<String> {
        const GB: u64 = 1_000_000_000;
        let (cpus, memory) = match self.role {
            Role::Bootstrap | Role::ControlPlane => (4, 16),
            Role::Worker => (2, 8),
            Role::Helper => return Vec::new(),
        };
        let below = |size: Option<Quantity>, least: u64, what: &str| {
            size.filter(|size| size.bytes() < least * GB).map(|size| format!("{size} of {what}, not {least} GB"))
        };
        let few_cpus = self.cpus.filter(|count| *count < cpus).map(|count| format!("{count} CPUs, not {cpus}"));
        [few_cpus, below(self.memory, memory, "memory"), below(self.disk_size, 100, "disk")]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// The first part of a host's label: `w1` for both `w1` and `w1.<domain>`. `None` for a name in any other domain.
pub fn short_name(label: &DomainName, domain: &str) -> Option<DnsLabel> {
    let (name, parent) = label.split_once('.').unwrap_or((label, domain));
    DnsLabel::parse(name).ok().filter(|_| parent == domain)
}

pub fn count(hosts: &Hosts, role: Role) -> usize {
    hosts.values().filter(|host| host.role == role).count()
}

/// Counts the hosts of both `host` blocks and the `hosts` map. Only one of the two is ever set.
pub fn topology(blocks: &Hosts, map: &Hosts) -> Topology {
    let total = |role| count(blocks, role) + count(map, role);
    Topology { control_plane: total(Role::ControlPlane), workers: total(Role::Worker) }
}

/// The default of `control_plane_schedulable`.
pub fn needs_schedulable_control_plane(blocks: &Hosts, map: &Hosts) -> bool {
    topology(blocks, map).needs_schedulable_control_plane().is_some()
}
