//! Values that go into the generated files. None can hold a space, a quote or a line break.

use std::net::IpAddr;

use engine::text_type;
use engine::values::DomainName;

text_type!(
    /// An IP address or a DNS name.
    HostAddress,
    |text| {
        if let Ok(address) = IpAddr::parse(text) {
            return Ok(address.to_string());
        }
        // A name never ends in a number, so `10.0.0.256` is a mistyped address.
        let ends_in_a_number = |name: &DomainName| name.rsplit('.').next().is_some_and(|it| it.parse::<u64>().is_ok());
        let name = DomainName::parse(text).ok().filter(|name| !ends_in_a_number(name));
        name.map(|name| name.to_string()).ok_or_else(|| "expected an IPv4 or IPv6 address, or a DNS name".to_owned())
    }
);

impl HostAddress {
    /// `None` for a name.
    pub fn ip(&self) -> Option<IpAddr> {
        self.0.parse().ok()
    }
}

/// The kernel's limit.
pub const LONGEST_INTERFACE_NAME: usize = 15;

text_type!(
    /// The name of a network interface, such as `eno1`.
    InterfaceName,
    |text| {
        let starts_with_a_letter = text.starts_with(|c: char| c.is_ascii_alphabetic());
        let valid = starts_with_a_letter && text.len() <= LONGEST_INTERFACE_NAME && is_word(text, "_-");
        let rule = "expected an interface such as eno1: at most 15 letters, digits and _-. For a VLAN, set `vlan`";
        valid.then(|| text.to_owned()).ok_or_else(|| rule.to_owned())
    }
);

text_type!(
    /// Options of the kernel's bonding driver, such as `mode=802.3ad,miimon=100`.
    BondOptions,
    |text| {
        let is_option =
            |option: &str| option.split_once('=').is_some_and(|(name, value)| is_word(name, "_") && is_word(value, "_.+-"));
        let rule = "expected options such as mode=802.3ad,miimon=100, with no spaces";
        text.split(',').all(is_option).then(|| text.to_owned()).ok_or_else(|| rule.to_owned())
    }
);

text_type!(
    /// A registry, or a repository in a registry, such as `mirror.example.com:5000/okd`.
    Repository,
    |text| {
        let (registry, path) = text.split_once('/').map_or((text, None), |(registry, path)| (registry, Some(path)));
        let (host, port) = registry.split_once(':').unwrap_or((registry, "443"));
        let is_segment = |segment: &str| is_word(segment, "_.-") && segment == segment.to_ascii_lowercase();
        let valid = is_word(host, ".-") && port.parse::<u16>().is_ok() && path.is_none_or(|it| it.split('/').all(is_segment));
        let rule = "expected a repository such as mirror.example.com:5000/okd, with no scheme, tag or digest";
        valid.then(|| text.to_owned()).ok_or_else(|| rule.to_owned())
    }
);

pub fn is_word(text: &str, punctuation: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}
