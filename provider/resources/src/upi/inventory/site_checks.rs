//! Checks on the settings of the installer, and on what the site as a whole needs.

use engine::values::{Document, SshPublicKey};
use schema::{Diagnostic, Diagnostics, Draft};

use super::Inventory;
use crate::architecture::Architecture;
use crate::upi::files::{self, Secrets};
use crate::upi::site::{Addressing, Mirrors, Site};

/// The keys of `install-config.yaml` that can hold secrets, each with what to do instead.
const RESERVED_KEYS: [(&str, &str); 3] = [
    ("pullSecret", "Use `pull_secret_wo` of `upi_ignition`."),
    ("proxy", "Use the `proxy` block."),
    ("platform", "The platform is always `none`."),
];

pub fn sets_nothing_reserved(extra: &Option<Document>) -> Diagnostics {
    let reserved = RESERVED_KEYS.iter().filter(|(key, _)| extra.as_ref().is_some_and(|it| it.0.contains_key(*key)));
    reserved.map(|(key, advice)| Diagnostic::invalid(format!("must not set `{key}`. {advice}"))).collect()
}

pub fn has_fips_key(fips: &bool, keys: &Option<SshPublicKey>) -> Result<(), String> {
    let is_ed25519 = |line: &str| line.split_whitespace().next().is_some_and(|kind| kind.contains("ed25519"));
    let is_refused = *fips && keys.as_ref().is_some_and(|keys| keys.lines().any(is_ed25519));
    if is_refused {
        Err("FIPS mode allows no Ed25519 key. Give an RSA or ECDSA `ssh_public_key`.".to_owned())
    } else {
        Ok(())
    }
}

pub fn have_mirrors(mirrors: &Mirrors) -> Result<(), String> {
    let lacking = mirrors.iter().find(|(_, mirrors)| mirrors.is_empty());
    lacking.map_or(Ok(()), |(source, _)| Err(format!("{source} needs at least one mirror.")))
}

/// The checks that need the whole inventory to be known.
pub fn whole_site(config: &Draft<Inventory>) -> Diagnostics {
    let mut found = Diagnostics::default();
    let Some(site) = config.complete().ok().and_then(|inventory| inventory.site()) else { return found };
    if site.extra_install_config.is_some() {
        let conflict = files::install_config(&site, Secrets::default()).err();
        found.add(conflict.map(|error| error.at(Inventory::EXTRA_INSTALL_CONFIG)));
    }
    found.add(if site.addressing == Some(Addressing::Static) { static_needs(&site) } else { dhcp_needs(&site).into() });
    found.add(pxe_obstacle(&site).map(|problem| Diagnostic::invalid(problem).at(Inventory::PXE)));
    found
}

fn static_needs(site: &Site) -> Diagnostics {
    let needs = [
        (site.gateway.is_none(), Inventory::GATEWAY.name()),
        (site.machine_networks.len() > 1 && site.gateway_ipv6.is_none(), Inventory::GATEWAY_IPV6.name()),
        (site.dns_servers.is_empty(), Inventory::DNS_SERVERS.name()),
    ];
    let missing = needs.into_iter().filter(|(is_missing, _)| *is_missing);
    missing
        .map(|(_, name)| Diagnostic::invalid("is required with static addresses, since no DHCP supplies it.").at(name))
        .collect()
}

/// Only a warning, because the site may have a DHCP server of its own and never load the generated files.
fn dhcp_needs(site: &Site) -> Option<Diagnostic> {
    let has_ipv4_reservations = has_ipv4(site) && site.hosts.values().any(|host| host.mac.is_some());
    let detail = "is not set, so dnsmasq.conf and kea-dhcp4.conf give the hosts no default route. OVN-Kubernetes needs \
                  that route, even on a site without internet access.";
    (has_ipv4_reservations && site.gateway.is_none())
        .then(|| Diagnostic::warning("DHCP announces no router", detail).at(Inventory::GATEWAY))
}

fn pxe_obstacle(site: &Site) -> Option<&'static str> {
    if !site.has_pxe() {
        None
    } else if !matches!(site.architecture(), Architecture::Amd64 | Architecture::Arm64) {
        Some("iPXE boots only the architectures amd64 and arm64.")
    } else if !has_ipv4(site) {
        Some("the boot options are for DHCPv4, so `machine_network` must be IPv4.")
    } else if !site.helper_addresses().iter().any(|address| address.is_ipv4()) {
        Some("needs a machine that serves TFTP. Add a host with the role \"helper\".")
    } else {
        None
    }
}

fn has_ipv4(site: &Site) -> bool {
    site.machine_networks.iter().any(|network| network.addr().is_ipv4())
}
