//! The proxy through which a site reaches the internet.

use engine::text_type;
use engine::values::{CertificateBundle, Cidr, DomainName, put};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use schema::{Schema, Text};
use serde_json::{Value as Json, json};

use super::values::{HostAddress, is_word};

/// The URLs are plain strings, because the error of a value that does not parse would quote a password in it.
#[derive(Clone, Debug, PartialEq, Schema)]
pub struct Proxy {
    /// The proxy for HTTP, as `http://host:port`. A user name and password go in `proxy_credentials_wo` of
    /// `upi_ignition`.
    #[schema(check = is_http_url)]
    http_proxy: Option<String>,
    /// The proxy for HTTPS, as `http://host:port` or `https://host:port`. Set this, `http_proxy` or both.
    #[schema(check = is_http_or_https_url(http_proxy))]
    https_proxy: Option<String>,
    /// The domains, addresses and networks that are reached directly, such as a mirror registry. A leading dot means
    /// the names under a domain, and `*` means everything. The cluster's own domain and networks are always exempt.
    no_proxy: Vec<Exemption>,
    /// The CA certificates, in PEM, of a proxy that signs the connections that it intercepts.
    pub trusted_ca: Option<CertificateBundle>,
}

text_type!(
    /// An entry of `no_proxy`.
    Exemption,
    |text| {
        let name = text.strip_prefix('.').unwrap_or(text);
        let valid = text == "*" || (is_word(text, ".:/-") && (Cidr::parse(text).is_ok() || HostAddress::parse(name).is_ok()));
        let rule = "expected one domain such as .example.com, one address, one network, or *";
        valid.then(|| text.to_ascii_lowercase()).ok_or_else(|| rule.to_owned())
    }
);

text_type!(
    /// `user:password`.
    ProxyCredentials,
    |text| {
        let text = text.trim_end_matches(['\r', '\n']);
        let has_user = text.split_once(':').is_some_and(|(user, _)| !user.is_empty());
        has_user.then(|| text.to_owned()).ok_or_else(|| "expected user:password".to_owned())
    }
);

impl ProxyCredentials {
    /// The credentials as they are written in a URL.
    pub fn encoded(&self) -> String {
        let parts = self.splitn(2, ':').map(|part| utf8_percent_encode(part, NON_ALPHANUMERIC).to_string());
        Vec::from_iter(parts).join(":")
    }
}

fn is_http_url(url: &Option<String>) -> Result<(), String> {
    url.as_ref().map_or(Ok(()), |url| check_url(url, &["http"]))
}

fn is_http_or_https_url(url: &Option<String>, http_proxy: &Option<String>) -> Result<(), String> {
    match (url, http_proxy) {
        (Some(url), _) => check_url(url, &["http", "https"]),
        (None, Some(_)) => Ok(()),
        (None, None) => Err("is required, unless `http_proxy` is set.".to_owned()),
    }
}

fn check_url(url: &str, schemes: &[&str]) -> Result<(), String> {
    if url.contains('@') {
        return Err("must not hold a user name or a password, because it is stored in the state. Give them in \
                    `proxy_credentials_wo` of `upi_ignition`."
            .to_owned());
    }
    let is_server = |server: &str| {
        let port = server.rsplit_once(':').map(|(_, port)| port).filter(|_| !server.ends_with(']'));
        is_word(server, ".:[]-") && !server.starts_with(':') && port.is_none_or(|port| port.parse::<u16>().is_ok())
    };
    match url.trim_end_matches('/').split_once("://") {
        Some((scheme, server)) if schemes.contains(&scheme) && is_server(server) => Ok(()),
        _ => Err(format!("must be {}://host:port.", schemes.join("://host:port or "))),
    }
}

impl Proxy {
    /// The `proxy` of `install-config.yaml`, for the cluster of `domain`.
    pub fn render(&self, domain: &str, credentials: Option<&ProxyCredentials>) -> Json {
        let login = credentials.map(|credentials| format!("{}@", credentials.encoded())).unwrap_or_default();
        let mut proxy = json!({ "noProxy": self.exemptions(domain).join(",") });
        for (name, url) in [("httpProxy", &self.http_proxy), ("httpsProxy", &self.https_proxy)] {
            if let Some(url) = url {
                put(&mut proxy, name, url.replacen("://", &format!("://{login}"), 1).into());
            }
        }
        proxy
    }

    /// The installer exempts `api-int`, but neither `api` nor the routes. The console's and OAuth's health checks would
    /// then go through the proxy, so the cluster's whole domain is added.
    fn exemptions(&self, domain: &str) -> Vec<String> {
        // The installer accepts `*` only by itself.
        if self.no_proxy.iter().any(|entry| &**entry == "*") {
            return vec!["*".to_owned()];
        }
        let covers_domain = |entry: &Exemption| {
            DomainName::parse(domain).is_ok_and(|domain| domain.is_within(entry.trim_start_matches('.')))
        };
        let own = (!self.no_proxy.iter().any(covers_domain)).then(|| format!(".{domain}"));
        self.no_proxy.iter().map(ToString::to_string).chain(own).collect()
    }
}
