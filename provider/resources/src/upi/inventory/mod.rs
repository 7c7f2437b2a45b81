//! `upi_inventory`. Its outputs are pure functions of its inputs, and only its `konvoy` block needs a cluster.

mod host_checks;
mod hosts;
mod konvoy;
mod networking;
mod pools;
mod resource;
mod site_checks;
#[cfg(test)]
mod site_tests;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::net::IpAddr;

use engine::values::{CertificateBundle, Cidr, DevicePath, Document, DomainName, SshPublicKey};
use hosts::Hosts;
use konvoy::Konvoy;
use networking::Networking;
use pools::Pools;
use schema::{Diagnostic, ErrorKind, Result, Schema};

use super::proxy::Proxy;
use super::records::{self, Record};
use super::site::{Addressing, DEFAULT_WEB_PORT, Machine, Mirrors, Phase, Role, Site, Subnet};
use super::values::HostAddress;
use crate::architecture::Architecture;

/// The hosts and networks of a user-provisioned cluster, checked once and turned into DNS records and the files for a
/// load balancer, DNS, DHCP and the installer. The outputs are known at plan time. It contacts no host, and no cluster
/// unless it has a `konvoy` block.
#[derive(Clone, Debug, Schema)]
#[schema(exactly_one_of(host, hosts), check = site_checks::whole_site)]
pub struct Inventory {
    /// The cluster's name, of at most 54 characters. The cluster's domain is `<cluster_name>.<base_domain>`.
    #[schema(identity, check = short_enough)]
    cluster_name: DomainName,
    /// The parent domain, such as `example.com`. It is required, with `machine_network` and `load_balancer`, unless
    /// there is a `konvoy` block.
    #[schema(local, requires(machine_network, load_balancer), check = needed(konvoy))]
    base_domain: Option<DomainName>,
    /// The network that holds the hosts, IPv4 or IPv6. Only workers may be elsewhere, in a `subnet`.
    #[schema(local, requires(base_domain), check = networking::leaves_room(networking))]
    machine_network: Option<Cidr>,
    /// For dual stack, the IPv6 network beside an IPv4 `machine_network`.
    #[schema(local, requires(machine_network, load_balancer_ipv6))]
    #[schema(check = networking::second_family(machine_network), check = networking::leaves_room(networking))]
    machine_network_ipv6: Option<Cidr>,
    /// The address of the API and of the routers. HAProxy binds to it, and a helper may share it. With one
    /// control-plane host it may be that host's address, and then no HAProxy is needed.
    #[schema(local, requires(base_domain), check = networking::reachable(machine_network, networking))]
    load_balancer: Option<IpAddr>,
    /// For dual stack, the load balancer's IPv6 address.
    #[schema(local, requires(machine_network_ipv6), check = networking::reachable(machine_network_ipv6, networking))]
    load_balancer_ipv6: Option<IpAddr>,
    /// The disk that CoreOS overwrites, on hosts that have no `install_disk` of their own. There is no default.
    #[schema(local)]
    install_disk: Option<DevicePath>,
    /// `installed` takes the bootstrap host out of every file and record. Set it once `upi_bootstrap` has finished. If
    /// you later leave `phase` out, it keeps its last value.
    #[schema(local, sticky, default = "bootstrap")]
    phase: Phase,
    /// The router of `machine_network`. DHCP announces it, and static addresses need it. With DHCP, IPv6 hosts learn
    /// their router from router advertisements instead.
    #[schema(local, check = networking::on_link(machine_network))]
    gateway: Option<IpAddr>,
    /// For dual stack with static addresses, the router of `machine_network_ipv6`.
    #[schema(local, requires(machine_network_ipv6), check = networking::on_link(machine_network_ipv6))]
    gateway_ipv6: Option<IpAddr>,
    /// How the hosts get their addresses. With `static`, the install commands and iPXE scripts set each host's address,
    /// name, `gateway` and `dns_servers` by kernel arguments, which last beyond the reboot.
    #[schema(local, default = "dhcp")]
    addressing: Addressing,
    /// Whether to install the hosts by a network boot. The DHCP files then get boot options, and `upi_ignition` writes
    /// an iPXE script for each host.
    #[schema(local, default = false)]
    pxe: bool,
    /// The port of the helper's web server, which `firewalld.xml` opens. It is the port in `base_url` of `upi_ignition`.
    #[schema(local, default = 8080, min = 1)]
    web_port: u16,
    /// The hosts' DNS servers. DHCP announces them, and `upi_preflight` asks them.
    #[schema(local, max = 8)]
    dns_servers: Vec<IpAddr>,
    /// The time servers, by address or name. etcd needs the hosts' clocks to agree. `upi_ignition` configures chrony on
    /// the nodes with them, and DHCP announces the addresses.
    #[schema(local, max = 8)]
    ntp_servers: Vec<HostAddress>,
    /// The public key that may log in as `core`.
    #[schema(local)]
    ssh_public_key: Option<SshPublicKey>,
    /// Whether the control plane runs workloads, and so receives traffic on ports 80 and 443. The default is true if
    /// the inventory starts with one control-plane host or with fewer than two workers, because the routers then need
    /// the control plane. The default is chosen once, and does not change when hosts are added or removed.
    #[schema(local, computed, check = host_checks::routers_have_a_place(host, hosts, phase, base_domain))]
    control_plane_schedulable: Option<bool>,
    /// The processor architecture of all hosts. It must be that of the installer's release.
    #[schema(local, default = "amd64")]
    architecture: Architecture,
    /// Whether the cluster runs in FIPS mode. The installer must then be `openshift-install-fips`, on a machine in FIPS
    /// mode.
    #[schema(local, default = false, check = site_checks::has_fips_key(ssh_public_key))]
    fips: bool,
    /// By repository, the mirrors from which its images are pulled by digest, in order. The pull secret needs the
    /// mirrors' logins.
    #[schema(local, check = site_checks::have_mirrors)]
    image_mirrors: Mirrors,
    /// CA certificates, in PEM, that the nodes trust too, such as a mirror registry's.
    #[schema(local)]
    additional_trust_bundle: Option<CertificateBundle>,
    /// Further settings for `install-config.yaml`, in YAML or JSON, such as `capabilities`. It must not contradict
    /// another attribute. It is stored in the state, so it must hold no secret.
    #[schema(local, check = site_checks::sets_nothing_reserved)]
    extra_install_config: Option<Document>,
    /// The proxy through which the cluster reaches the internet.
    #[schema(block, local)]
    proxy: Option<Proxy>,
    /// A further network that holds workers, and is routed to the machine network.
    #[schema(block, local, max = 32)]
    #[schema(check = networking::subnets_fit(machine_network, machine_network_ipv6, networking))]
    subnet: Vec<Subnet>,
    /// The networks inside the cluster.
    #[schema(block, local, check = networking::is_consistent(machine_network, machine_network_ipv6))]
    networking: Networking,
    /// A machine, labelled with its short or its full name. At most 2,500.
    #[schema(block, local, max = 2500)]
    #[schema(check = host_checks::names(cluster_name, base_domain))]
    #[schema(check = host_checks::addresses(machine_network, machine_network_ipv6, subnet))]
    #[schema(check = host_checks::can_be_identified(addressing, pxe))]
    #[schema(check = host_checks::duplicates(gateway, load_balancer, load_balancer_ipv6))]
    #[schema(check = host_checks::roles(machine_network, phase, networking, konvoy))]
    host: Hosts,
    /// The machines as a map by name, in place of `host` blocks. Use the map when the hosts come from a variable or a
    /// resource, because a `dynamic` block cannot take its labels from either.
    #[schema(local, max = 2500)]
    #[schema(check = host_checks::names(cluster_name, base_domain))]
    #[schema(check = host_checks::addresses(machine_network, machine_network_ipv6, subnet))]
    #[schema(check = host_checks::can_be_identified(addressing, pxe))]
    #[schema(check = host_checks::duplicates(gateway, load_balancer, load_balancer_ipv6))]
    #[schema(check = host_checks::roles(machine_network, phase, networking, konvoy))]
    hosts: Hosts,
    /// Keeps a PreprovisionedInventory for each pool in the provider's cluster, which must be a Konvoy bootstrap or
    /// management cluster. Adding or removing the block replaces the inventory, which touches no host. A replacement
    /// deletes the PreprovisionedInventories, so it needs `allow_replace` while there are any.
    #[schema(block, immutable)]
    konvoy: Option<Konvoy>,
}

#[derive(Schema)]
pub struct Outputs {
    /// Every DNS record that the cluster needs, PTR records included.
    dns_records: Vec<Record>,
    /// The files' contents, by path: `haproxy.cfg`, `zones/<origin>.zone`, `named.conf`, `dnsmasq.conf`,
    /// `kea-dhcp4.conf`, `firewalld.xml`, `install-config.yaml` (without the pull secret) and
    /// `preprovisioned_inventory.yaml`. Without `base_domain` there is only `preprovisioned_inventory.yaml`.
    files: BTreeMap<String, String>,
    /// The validated inventory, for `upi_preflight`, `upi_ignition` and `upi_cluster`. Null without `base_domain`.
    inventory: Option<Site>,
}

fn short_enough(name: &DomainName) -> Result<(), String> {
    if name.len() > 54 { Err(format!("may have at most 54 characters, not {}.", name.len())) } else { Ok(()) }
}

fn needed(base_domain: &Option<DomainName>, konvoy: &Option<Konvoy>) -> Option<Diagnostic> {
    let detail = "is required, with `machine_network` and `load_balancer`, unless there is a `konvoy` block.";
    (base_domain.is_none() && konvoy.is_none())
        .then(|| Diagnostic::error("Missing setting", detail).of_kind(ErrorKind::Invalid))
}

/// `None` in place of `default`, which is how a [`Site`] holds a setting that is not used.
fn unless<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}

impl Inventory {
    fn hosts(&self) -> &Hosts {
        if self.host.is_empty() { &self.hosts } else { &self.host }
    }

    fn derive_outputs(&self) -> Result<Outputs> {
        let inventory = self.site();
        let dns_records = inventory.as_ref().map(records::of).unwrap_or_default();
        let files = inventory.as_ref().map(|site| super::files::of(site, &dns_records));
        let mut files = files.transpose()?.unwrap_or_default();
        files.insert("preprovisioned_inventory.yaml".to_owned(), self.pools()?.to_yaml()?);
        Ok(Outputs { dns_records, files, inventory })
    }

    fn pools(&self) -> Result<Pools<'_>> {
        Pools::new(&self.cluster_name, self.konvoy.as_ref(), self.hosts())
    }

    /// The PreprovisionedInventories to keep in a cluster. `None` without a `konvoy` block, or with `render_only`.
    fn kept_pools(&self) -> Option<Pools<'_>> {
        self.konvoy.as_ref().filter(|konvoy| !konvoy.render_only).and_then(|_| self.pools().ok())
    }

    fn site(&self) -> Option<Site> {
        let base_domain = self.base_domain.clone()?;
        let domain = format!("{}.{base_domain}", self.cluster_name);
        let machine_networks: Vec<_> = self.machine_network.into_iter().chain(self.machine_network_ipv6).collect();
        let present =
            self.hosts().iter().filter(|(_, host)| self.phase == Phase::Bootstrap || host.role != Role::Bootstrap);
        let hosts = present.filter_map(|(label, host)| {
            let install_disk = host.install_disk.clone().or_else(|| self.install_disk.clone());
            let machine = Machine {
                role: host.role,
                addresses: host.addresses().collect(),
                mac: host.mac.clone(),
                install_disk: install_disk.filter(|_| host.role != Role::Helper),
                installed: host.installed,
                link: host.link.clone(),
            };
            Some((hosts::short_name(label, &domain)?, machine))
        });
        Some(Site {
            cluster_name: self.cluster_name.clone(),
            base_domain,
            phase: self.phase,
            load_balancers: self.load_balancer.into_iter().chain(self.load_balancer_ipv6).collect(),
            gateway: self.gateway,
            gateway_ipv6: self.gateway_ipv6,
            subnets: unless(self.subnet.clone(), Vec::new()),
            addressing: unless(self.addressing, Addressing::Dhcp),
            pxe: unless(self.pxe, false),
            web_port: unless(self.web_port, DEFAULT_WEB_PORT),
            architecture: unless(self.architecture, Architecture::Amd64),
            fips: unless(self.fips, false),
            proxy: self.proxy.clone(),
            image_mirrors: unless(self.image_mirrors.clone(), Mirrors::new()),
            additional_trust_bundle: self.additional_trust_bundle.clone(),
            extra_install_config: self.extra_install_config.clone().filter(|extra| !extra.0.is_empty()),
            dns_servers: self.dns_servers.clone(),
            ntp_servers: self.ntp_servers.clone(),
            ssh_public_key: self.ssh_public_key.clone(),
            control_plane_schedulable: self
                .control_plane_schedulable
                .unwrap_or_else(|| hosts::needs_schedulable_control_plane(&self.host, &self.hosts)),
            cluster_cidrs: machine_networks.iter().flat_map(|network| self.networking.pods(network)).collect(),
            service_cidrs: machine_networks.iter().flat_map(|network| self.networking.services(network)).collect(),
            host_prefix: self.networking.host_prefix,
            join_subnet: self.networking.join_subnet,
            hosts: hosts.collect(),
            machine_networks,
        })
    }
}
