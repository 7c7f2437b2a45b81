//! The configuration files of a site, each from the template of its name.
//!
//! Every value that reaches a template has been parsed as a name, an address or a number, or is written as JSON.

mod dhcp;
mod install_config;
mod serving;

use std::collections::BTreeMap;

pub use install_config::{Secrets, install_config};
use ipnet::IpNet;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value};
use schema::{Diagnostic, Result, Typed};
use serde_json::{Value as Json, json};
pub use serving::{BOOT_SCRIPT, HTTPD_CONF, for_serving};

use super::records::{self, Record};
use super::site::{PUBLIC_PORTS, Role, Site};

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
        "networks": Vec::from_iter(site.networks().map(|network| network.cidr.to_string())),
        "haproxy_addresses": site.haproxy_addresses(),
        "public_ports": PUBLIC_PORTS,
        "internal_ports": internal_ports(site),
        "dhcp": dhcp::values(site),
        "has_reservations": site.hosts.values().any(|machine| machine.mac.is_some()),
    })));
    let mut files = BTreeMap::from([(INSTALL_CONFIG.to_owned(), install_config(site, Secrets::default())?)]);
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

/// The ports that the helper's firewall opens only to the hosts' networks.
fn internal_ports(site: &Site) -> Vec<(&'static str, u16)> {
    let serves_time = site.ntp_servers.iter().any(|server| site.is_helper(server));
    let ports = [
        (true, ("udp", 53)),
        (true, ("tcp", 53)),
        (site.has_pxe(), ("udp", 69)),
        (serves_time, ("udp", 123)),
        (!PUBLIC_PORTS.contains(&site.web_port()), ("tcp", site.web_port())),
        (true, ("tcp", 22623)),
    ];
    ports.into_iter().filter(|(is_needed, _)| *is_needed).map(|(_, port)| port).collect()
}

fn table<'a>(records: impl IntoIterator<Item = &'a Record>) -> Json {
    records.into_iter().map(|record| json!([record.name, record.kind.to_string(), record.value])).collect()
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
        engine.add_filter("hex16", |number: u16| format!("{number:#06x}"));
        engine.render_str(template, values)
    };
    render()
        .map_err(|error| Diagnostic::error("Cannot render a file", format!("{error}. This is a bug in the provider.")))
}
