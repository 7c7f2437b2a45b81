//! Which proxy a request goes through. The rules are those of Go's standard library, so that the provider behaves as
//! kubectl does.

use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use url::{Host, Url};

#[derive(Clone)]
pub struct Proxy {
    /// The proxy's address. It may hold a password, so messages use [`Self::address`].
    pub url: Url,
    /// The setting or variable that names it.
    source: &'static str,
}

impl Proxy {
    /// An address with no scheme is an HTTP proxy's. The error never quotes the address.
    pub fn parse(address: &str, source: &'static str) -> Result<Self, String> {
        let address = address.trim();
        let address = if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
        let url = Url::parse(&address).map_err(|error| {
            format!("{source} is not a proxy's address ({error}). In a password, write characters such as / and # as %2F and %23")
        })?;
        match url.scheme() {
            "http" | "https" | "socks5" | "socks5h" if url.has_host() => Ok(Self { url, source }),
            _ => Err(format!("{source} must be an http://, https:// or socks5:// address")),
        }
    }

    /// The proxy that `HTTPS_PROXY` or `HTTP_PROXY` names for `target`, unless `NO_PROXY` exempts it.
    pub fn for_target(target: &Url, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Self>, String> {
        let exemptions = either_case("NO_PROXY", &variable).unwrap_or_default();
        if is_exempt(target, &exemptions) { Ok(None) } else { Self::for_scheme(target.scheme(), variable) }
    }

    /// The proxy that the environment names for targets of `scheme` that are not exempt.
    pub fn for_scheme(scheme: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Self>, String> {
        let name = if scheme == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" };
        either_case(name, &variable).map(|address| Self::parse(&address, name)).transpose()
    }

    pub fn is_socks(&self) -> bool {
        self.url.scheme().starts_with("socks")
    }

    /// Its scheme, host and port.
    pub fn address(&self) -> String {
        let port = self.url.port_or_known_default().unwrap_or(SOCKS_PORT);
        format!("{}://{}:{port}", self.url.scheme(), self.url.host_str().unwrap_or_default())
    }

    /// The user name and the password.
    pub fn credentials(&self) -> Option<(String, String)> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let user = Some(self.url.username()).filter(|user| !user.is_empty())?;
        Some((decode(user), decode(self.url.password().unwrap_or_default())))
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the proxy {}, which {} names", self.address(), self.source)
    }
}

const SOCKS_PORT: u16 = 1080;

fn either_case(name: &str, variable: &impl Fn(&str) -> Option<String>) -> Option<String> {
    variable(name).or_else(|| variable(&name.to_lowercase()))
}

/// Loopback is always exempt. An entry that makes no sense exempts nothing.
fn is_exempt(target: &Url, exemptions: &str) -> bool {
    let name = target.domain();
    let address = match target.host() {
        Some(Host::Ipv4(address)) => Some(IpAddr::from(address)),
        Some(Host::Ipv6(address)) => Some(IpAddr::from(address)),
        _ => None,
    };
    let covers = |entry: &str| {
        if let Ok(network) = entry.parse::<IpNet>() {
            return address.is_some_and(|address| network.contains(&address));
        }
        let (host, port) = split_port(entry);
        let has_host = match host.parse::<IpAddr>() {
            Ok(listed) => address == Some(listed),
            Err(_) => name.is_some_and(|name| is_in_domain(name, host)),
        };
        entry == "*" || (has_host && port.is_none_or(|port| port.parse().ok() == target.port_or_known_default()))
    };
    let is_loopback = name == Some("localhost") || address.is_some_and(|address| address.is_loopback());
    is_loopback || exemptions.to_lowercase().split(',').map(str::trim).any(covers)
}

/// `host`, `host:port`, an IPv6 address, or `[address]:port`.
fn split_port(entry: &str) -> (&str, Option<&str>) {
    match entry.rsplit_once(':').filter(|_| entry.parse::<IpAddr>().is_err()) {
        Some((host, port)) => (host.trim_matches(['[', ']']), Some(port).filter(|port| !port.is_empty())),
        None => (entry, None),
    }
}

/// `example.com` covers itself and its subdomains. `.example.com` and `*.example.com` cover only the subdomains.
fn is_in_domain(name: &str, domain: &str) -> bool {
    match domain.strip_prefix("*.").or(domain.strip_prefix('.')) {
        Some(parent) => name.ends_with(&format!(".{parent}")),
        None => !domain.is_empty() && (name == domain || name.ends_with(&format!(".{domain}"))),
    }
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;

    fn chosen(target: &str, variables: &[(&str, &str)]) -> Result<Option<String>, String> {
        let variable =
            |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned());
        Ok(Proxy::for_target(&target.parse().unwrap(), variable)?.map(|proxy| proxy.address()))
    }

    #[test]
    fn no_proxy_exempts_what_it_does_in_go() {
        const API: &str = "https://api.hub.example.test:6443";
        for (target, no_proxy, is_exempt) in [
            (API, "", false),
            (API, "other.test,", false),
            (API, " , other.test , EXAMPLE.test,", true),
            (API, "api.hub.example.test", true),
            (API, "ample.test", false),
            (API, ".example.test", true),
            (API, "*.example.test", true),
            (API, ".api.hub.example.test", false),
            (API, "example.test:6443", true),
            (API, "example.test:443", false),
            (API, "other.test,*", true),
            (API, "10.0.0.0/99,<local>,http://,:,[", false),
            ("https://example.test", "example.test:443", true),
            ("https://192.0.2.7:6443", "192.0.2.0/24", true),
            ("https://192.0.2.7:6443", "192.0.2.9/24", true),
            ("https://192.0.2.7:6443", "192.0.2.7:6443", true),
            ("https://192.0.2.7:6443", "2.7,192.0.2.8", false),
            ("https://[2001:db8::7]:6443", "2001:db8:0::7", true),
            ("https://[2001:db8::7]:6443", "[2001:db8::7]:6443", true),
            ("https://[2001:db8::7]:6443", "2001:db8::/32", true),
            ("https://localhost:6443", "", true),
            ("https://127.0.0.2:6443", "", true),
            ("https://[::1]:6443", "", true),
        ] {
            let proxy = chosen(target, &[("HTTPS_PROXY", "proxy.test:3128"), ("no_proxy", no_proxy)]).unwrap();
            assert_eq!(proxy.is_none(), is_exempt, "{target} with NO_PROXY={no_proxy}");
        }
    }

    #[test]
    fn the_targets_scheme_picks_the_variable() {
        let variables = [
            ("https_proxy", "lower.test"),
            ("HTTPS_PROXY", "me:pw@upper.test:3128"),
            ("http_proxy", "socks5://plain.test"),
        ];
        assert_eq!(chosen("https://hub.test", &variables).unwrap().unwrap(), "http://upper.test:3128");
        assert_eq!(chosen("https://hub.test", &variables[..1]).unwrap().unwrap(), "http://lower.test:80");
        assert_eq!(chosen("http://hub.test", &variables).unwrap().unwrap(), "socks5://plain.test:1080");
        assert_eq!(chosen("http://hub.test", &variables[..2]), Ok(None));
    }

    #[test]
    fn no_address_panics_or_shows_its_password() {
        let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let texts =
            ("(https?://|socks[45]://|ftp://)?me:hunter2[/#@%:]?@[a-z.:0-9\\[\\]]{0,8}", "[a-z0-9.,:*/ \\[\\]é]{0,16}");
        let check = |(address, no_proxy): (String, String)| {
            let outcome = chosen("https://hub.test", &[("HTTPS_PROXY", &address), ("NO_PROXY", &no_proxy)]);
            assert!(!format!("{outcome:?}").contains("hunter2"), "{outcome:?}");
            Ok(())
        };
        TestRunner::new(config).run(&texts, check).unwrap();
    }
}
