//! What the templates of dnsmasq and Kea share.

use std::collections::BTreeSet;

use ipnet::IpNet;
use serde_json::{Value as Json, json};

use super::BOOT_SCRIPT;
use crate::architecture::Architecture;
use crate::upi::site::Site;
use crate::upi::values::HostAddress;

pub fn values(site: &Site) -> Json {
    json!({
        "ipv4_networks": ipv4_networks(site),
        "ipv6_links": ipv6_links(site),
        // DHCP cannot announce a name.
        "ntp_servers": Vec::from_iter(site.ntp_servers.iter().filter_map(HostAddress::ip)),
        "pxe": site.has_pxe().then(|| pxe(site)),
    })
}

fn ipv4_networks(site: &Site) -> Json {
    let networks = site.networks().filter(|network| network.cidr.addr().is_ipv4()).map(|network| {
        let reservations = site.hosts.iter().filter_map(|(name, host)| {
            let address = host.addresses.iter().find(|address| network.cidr.contains(*address))?;
            Some(json!([host.mac.as_ref()?.to_string(), address, site.full_name(name)]))
        });
        json!({ "cidr": network.cidr.to_string(), "gateway": network.gateway, "reservations": Json::from_iter(reservations) })
    });
    networks.collect()
}

/// The IPv6 networks that hold hosts, cut into /64s, because dnsmasq serves no wider range.
fn ipv6_links(site: &Site) -> BTreeSet<(String, u8)> {
    let addresses = site.hosts.values().flat_map(|machine| &machine.addresses).filter(|address| address.is_ipv6());
    let links = addresses.filter_map(|it| IpNet::new(*it, site.network_of(it)?.cidr.prefix_len().max(64)).ok());
    links.map(|link| (link.network().to_string(), link.prefix_len())).collect()
}

/// The firmware first loads the iPXE binary for its type, which it sends as DHCP option 93. iPXE then loads the script.
fn pxe(site: &Site) -> Json {
    let loaders = match site.architecture() {
        Architecture::Arm64 => json!([[11, "ipxe.efi"]]),
        _ => json!([[0, "undionly.kpxe"], [7, "ipxe.efi"], [9, "ipxe.efi"]]),
    };
    let server = site.helper_addresses().into_iter().find(|address| address.is_ipv4());
    json!({ "server": server, "loaders": loaders, "script": BOOT_SCRIPT })
}
