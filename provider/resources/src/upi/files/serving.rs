//! The files that depend on `base_url`: the web server's configuration, and the iPXE scripts.

use std::collections::BTreeMap;

use engine::values::FolderUrl;
use minijinja::value::Serde;
use schema::Result;
use serde_json::{Value as Json, json};

use super::render;
use crate::upi::link::{bracketed, kernel_arguments};
use crate::upi::site::{Machine, Role, Site};
use crate::upi::web_server::WebServer;

pub const HTTPD_CONF: &str = "httpd.conf";
/// DHCP points iPXE at this script. It is fetched by TFTP, so that the DHCP files need not know `base_url`.
pub const BOOT_SCRIPT: &str = "boot.ipxe";

/// The files' contents, by path.
pub fn for_serving(site: &Site, base_url: &FolderUrl) -> Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::from([(HTTPD_CONF.to_owned(), httpd_conf(site, base_url)?)]);
    if !site.has_pxe() {
        return Ok(files);
    }
    let hosts = || site.hosts.iter().filter(|(_, host)| host.role != Role::Helper);
    for (name, host) in hosts() {
        let values = json!({ "name": site.full_name(name), "base_url": base_url, "arguments": install_arguments(site, name, host, base_url) });
        files.insert(format!("ipxe/{name}.ipxe"), render(include_str!("host.ipxe.j2"), Serde(values).into())?);
    }
    let macs = hosts().filter_map(|(name, host)| Some(json!([name, host.mac.as_ref()?.to_string()])));
    let values = json!({ "domain": site.domain(), "base_url": base_url, "hosts": Json::from_iter(macs) });
    files.insert(BOOT_SCRIPT.to_owned(), render(include_str!("boot.ipxe.j2"), Serde(values).into())?);
    Ok(files)
}

/// The kernel arguments that install the host. `None` if a network boot must not install it.
fn install_arguments(site: &Site, name: &str, host: &Machine, base_url: &FolderUrl) -> Option<String> {
    let disk = host.install_disk.as_ref().filter(|_| site.awaits_installation(host))?;
    let installation = [
        format!("coreos.live.rootfs_url={base_url}/rootfs.img"),
        format!("coreos.inst.install_dev={disk}"),
        format!("coreos.inst.ignition_url={base_url}/{}.ign", host.role.ignition_file()?),
    ];
    Some([installation.to_vec(), kernel_arguments(site, name, host)].concat().join(" "))
}

fn httpd_conf(site: &Site, base_url: &FolderUrl) -> Result<String> {
    let server = WebServer::at(base_url)?;
    // Listening on every address would collide with HAProxy if the port is 80.
    let mut listen =
        Vec::from_iter(server.addresses(site).iter().map(|it| format!("{}:{}", bracketed(it), server.port)));
    if listen.is_empty() {
        listen.push(server.port.to_string());
    }
    let values = json!({
        "domain": site.domain(),
        "has_tls": server.has_tls,
        "listen": listen,
        "port": server.port,
        // httpd matches the decoded path. In a pattern, `\x22` matches a quote without putting one in this file.
        "path_pattern": server.path.replace('.', r"\.").replace('[', r"\[").replace('%', r"\x"),
        "networks": Vec::from_iter(site.networks().map(|network| network.cidr.to_string())),
        "bootstrap": Vec::from_iter(site.addresses_of(Role::Bootstrap)),
    });
    render(include_str!("httpd.conf.j2"), Serde(values).into())
}
