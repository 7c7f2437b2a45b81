//! The web server behind `base_url`, and whether it fits the site.

use std::net::IpAddr;

use engine::values::FolderUrl;
use http::Uri;
use schema::{Diagnostic, Result};

use super::site::{BALANCED_PORTS, DEFAULT_WEB_PORT, PUBLIC_PORTS, Site};

pub struct WebServer {
    /// A name, or an address without brackets.
    host: String,
    pub port: u16,
    /// Empty, or a path such as `/okd`, with its percent-encoding.
    pub path: String,
    pub has_tls: bool,
}

impl WebServer {
    pub fn at(base_url: &FolderUrl) -> Result<Self> {
        let url: Uri = base_url.parse().map_err(|error| Diagnostic::invalid(format!("{base_url}: {error}.")))?;
        let has_tls = url.scheme_str() == Some("https");
        Ok(Self {
            host: url.host().unwrap_or_default().trim_matches(['[', ']']).to_owned(),
            port: url.port_u16().unwrap_or(if has_tls { 443 } else { 80 }),
            path: url.path().trim_end_matches('/').to_owned(),
            has_tls,
        })
    }

    /// The server's addresses. There are none if `base_url` has a name from outside the cluster's domain.
    pub fn addresses(&self, site: &Site) -> Vec<IpAddr> {
        site.resolve(&self.host)
    }

    /// An error if HAProxy holds the server's port, or a warning if the helper's firewall closes it.
    pub fn conflict(&self, site: &Site) -> Option<Diagnostic> {
        let (port, addresses) = (self.port, self.addresses(site));
        let shared = site.haproxy_addresses().into_iter().find(|address| addresses.contains(address));
        if let Some(address) = shared.filter(|_| BALANCED_PORTS.contains(&port)) {
            return Some(Diagnostic::invalid(format!(
                "HAProxy holds port {port} of {address}, so no web server can answer there. Use another port, such as \
                 {DEFAULT_WEB_PORT}."
            )));
        }
        let is_open = port == site.web_port() || PUBLIC_PORTS.contains(&port);
        let detail = format!(
            "firewalld.xml opens port {}, not {port}. Set `web_port = {port}` in the inventory.",
            site.web_port()
        );
        (!is_open && site.is_helper(&self.host)).then(|| Diagnostic::warning("The firewall closes this port", detail))
    }
}
