//! How a host is attached to its network, and the kernel arguments that set that up.

use std::net::IpAddr;

use schema::Schema;

use super::site::{Addressing, Machine, Site};
use super::values::{BondOptions, InterfaceName, LONGEST_INTERFACE_NAME};

const DEFAULT_BOND: &str = "bond0";
/// The one mode that needs nothing of the switch.
const DEFAULT_BOND_OPTIONS: &str = "mode=active-backup,miimon=100";

#[derive(Clone, Debug, PartialEq, Schema)]
pub struct Link {
    /// The interface on the machine network, such as `eno1`. With `bond_interfaces` it is the name of the bond, and
    /// `bond0` by default. A static address without an `interface` goes to the interface that has `mac`.
    interface: Option<InterfaceName>,
    /// The ID of the VLAN that carries the machine network on the interface or the bond.
    #[schema(min = 1, max = 4094, check = has_a_parent(interface, bond_interfaces))]
    vlan: Option<u16>,
    /// The interfaces to join in a bond.
    #[schema(min = 1, max = 16, check = are_distinct(interface))]
    bond_interfaces: Option<Vec<InterfaceName>>,
    /// The bond's options, such as `mode=802.3ad,miimon=100`. By default, `mode=active-backup,miimon=100`.
    #[schema(requires(bond_interfaces))]
    bond_options: Option<BondOptions>,
}

fn has_a_parent(
    vlan: &Option<u16>,
    interface: &Option<InterfaceName>,
    members: &Option<Vec<InterfaceName>>,
) -> Result<(), String> {
    let lacks_parent = vlan.is_some() && interface.is_none() && members.is_none();
    if lacks_parent { Err("set `interface` or `bond_interfaces` too.".to_owned()) } else { Ok(()) }
}

fn are_distinct(members: &Option<Vec<InterfaceName>>, bond: &Option<InterfaceName>) -> Result<(), String> {
    let mut seen = vec![bond.as_deref().unwrap_or(DEFAULT_BOND)];
    for member in members.iter().flatten() {
        if seen.contains(&&**member) {
            return Err(format!("{member} is listed twice, or is the name of the bond itself (`interface`)."));
        }
        seen.push(member);
    }
    Ok(())
}

impl Link {
    pub fn names_an_interface(&self) -> bool {
        self.interface.is_some() || self.bond_interfaces.is_some()
    }

    /// The device that gets the addresses, and the arguments that create it.
    fn device(&self) -> (Option<String>, Vec<String>) {
        let mut device = self.interface.as_ref().map(ToString::to_string);
        let mut arguments = Vec::new();
        if let Some(members) = &self.bond_interfaces {
            let bond = device.get_or_insert_with(|| DEFAULT_BOND.to_owned());
            let members = Vec::from_iter(members.iter().map(ToString::to_string)).join(",");
            let options = self.bond_options.as_deref().unwrap_or(DEFAULT_BOND_OPTIONS);
            arguments.push(format!("bond={bond}:{members}:{options}"));
        }
        if let (Some(id), Some(parent)) = (self.vlan, device.clone()) {
            // The VLAN's ID is read from the end of its name.
            let dotted = format!("{parent}.{id}");
            let name = if dotted.len() <= LONGEST_INTERFACE_NAME { dotted } else { format!("vlan{id}") };
            arguments.push(format!("vlan={name}:{parent}"));
            device = Some(name);
        }
        (device, arguments)
    }
}

/// The arguments that configure a host's network, in dracut's syntax. Plain DHCP needs no arguments.
pub fn kernel_arguments(site: &Site, name: &str, host: &Machine) -> Vec<String> {
    let (device, mut arguments) = host.link.device();
    if site.addressing == Some(Addressing::Static) {
        let by_mac = || host.mac.as_ref().map(|mac| mac.to_string().replace(':', "-"));
        let (device, full_name) = (device.or_else(by_mac).unwrap_or_default(), site.full_name(name));
        arguments.extend(host.addresses.iter().filter_map(|address| {
            let network = site.network_of(address)?;
            let (gateway, length) = (network.gateway.as_ref().map(bracketed), network.cidr.prefix_len());
            Some(format!(
                "ip={}::{}:{length}:{full_name}:{device}:none",
                bracketed(address),
                gateway.unwrap_or_default()
            ))
        }));
        arguments.extend(site.dns_servers.iter().map(|server| format!("nameserver={}", bracketed(server))));
    } else if let Some(device) = device {
        let methods = host.addresses.iter().map(|address| if address.is_ipv4() { "dhcp" } else { "dhcp6" });
        arguments.push(format!("ip={device}:{}", Vec::from_iter(methods).join(",")));
    }
    arguments
}

/// An address as it is written beside other fields: an IPv6 address goes in brackets.
pub fn bracketed(address: &IpAddr) -> String {
    if address.is_ipv6() { format!("[{address}]") } else { address.to_string() }
}
