//! The configuration files of a site, each from the template of its name.
//!
//! Every value that reaches a template has been parsed as a name, an address or a number, except the SSH key and the
//! pull secret, which are quoted.

use std::collections::{BTreeMap, BTreeSet};

use engine::values::PullSecret;
use ipnet::IpNet;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use schema::{Diagnostic, Result, Typed};
use serde_json::{Value as Json, json};

use super::records::{self, Record};
use super::site::{Role, Site};

pub const INSTALL_CONFIG: &str = "install-config.yaml";

const SERVER_TEMPLATES: [(&str, &str); 5] = [
    ("haproxy.cfg", include_str!("haproxy.cfg.j2")),
    ("named.conf", include_str!("named.conf.j2")),
    ("dnsmasq.conf", include_str!("dnsmasq.conf.j2")),
    ("kea-dhcp4.conf", include_str!("kea-dhcp4.conf.j2")),
    ("firewalld.xml", include_str!("firewalld.xml.j2")),
];

/// The files' contents, by path.
pub fn of(site: &Site, records: &[Record]) -> Result<BTreeMap<String, String>> {
    let zones = records::zones(site, records);
    let shared = Value::from(Serde(json!({
        "site": site.encode().to_json(),
        "domain": site.domain(),
        "origins": Vec::from_iter(zones.keys()),
        "records": table(records),
        "ipv6_links": ipv6_links(site),
        "has_reservations": site.hosts.values().any(|machine| machine.mac.is_some()),
    })));
    let mut files = BTreeMap::from([(INSTALL_CONFIG.to_owned(), install_config(site, None)?)]);
    for (path, template) in SERVER_TEMPLATES {
        files.insert(path.to_owned(), render(template, shared.clone())?);
    }
    let name_server = site.full_name(site.with_role(Role::Helper).next().map_or("api-int", |helper| helper));
    for (origin, records) in zones {
        let values =
            json!({ "origin": origin, "name_server": name_server, "domain": site.domain(), "records": table(records) });
        files.insert(format!("zones/{origin}.zone"), render(include_str!("zone.j2"), Serde(values).into())?);
    }
    Ok(files)
}

pub fn install_config(site: &Site, pull_secret: Option<&PullSecret>) -> Result<String> {
    let values = context! {
        site => Value::from(Serde(Site { hosts: BTreeMap::new(), ..site.clone() }.encode().to_json())),
        replicas => site.with_role(Role::ControlPlane).count(),
        pull_secret => pull_secret.map(ToString::to_string),
    };
    render(include_str!("install-config.yaml.j2"), values)
}

fn table<'a>(records: impl IntoIterator<Item = &'a Record>) -> Json {
    records.into_iter().map(|record| json!([record.name, record.kind.to_string(), record.value])).collect()
}

/// The IPv6 networks that hold hosts, cut into /64s, because dnsmasq serves no wider range.
fn ipv6_links(site: &Site) -> BTreeSet<(String, u8)> {
    let Some(network) = site.machine_networks.iter().find(|network| network.addr().is_ipv6()) else {
        return BTreeSet::new();
    };
    let addresses = site.hosts.values().flat_map(|machine| &machine.addresses).filter(|address| address.is_ipv6());
    let links = addresses.filter_map(|address| IpNet::new(*address, network.prefix_len().max(64)).ok());
    links.map(|link| (link.network().to_string(), link.prefix_len())).collect()
}

fn render(template: &str, values: Value) -> Result<String> {
    let render = || {
        let mut engine = Environment::new();
        engine.set_syntax(
            SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?,
        );
        engine.set_undefined_behavior(UndefinedBehavior::Strict);
        engine.add_test("ipv6", |text: &str| text.contains(':'));
        engine.add_filter("netmask", |cidr: &str| cidr.parse().map(|it: IpNet| it.netmask().to_string()).ok());
        engine.render_str(template, values)
    };
    render()
        .map_err(|error| Diagnostic::error("Cannot render a file", format!("{error}. This is a bug in the provider.")))
}
