use std::fmt;
use std::net::IpAddr;

use ipnet::{IpAddrRange, IpNet, IpSubnets, Ipv4AddrRange, Ipv4Subnets, Ipv6AddrRange, Ipv6Subnets};
use schema::Text;

/// Consecutive addresses of one family, written as `first-last`, as a CIDR block or as a single address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AddressRange {
    first: IpAddr,
    last: IpAddr,
}

impl AddressRange {
    pub fn new(first: IpAddr, last: IpAddr) -> Result<Self, String> {
        if first.is_ipv4() != last.is_ipv4() {
            Err("one end is IPv4 and the other IPv6".to_owned())
        } else if first > last {
            Err("the range is reversed: its first address comes after its last".to_owned())
        } else {
            Ok(Self { first, last })
        }
    }

    pub fn first(&self) -> IpAddr {
        self.first
    }

    pub fn last(&self) -> IpAddr {
        self.last
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        (self.first..=self.last).contains(&address)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.first <= other.first && other.last <= self.last
    }

    /// Every address, in order. There may be too many to count.
    pub fn addresses(&self) -> impl Iterator<Item = IpAddr> + use<> {
        let mut addresses: Option<IpAddrRange> = match (self.first, self.last) {
            (IpAddr::V4(first), IpAddr::V4(last)) => Some(Ipv4AddrRange::new(first, last).into()),
            (IpAddr::V6(first), IpAddr::V6(last)) => Some(Ipv6AddrRange::new(first, last).into()),
            _ => None,
        };
        std::iter::from_fn(move || addresses.as_mut()?.next())
    }

    /// The fewest CIDR blocks that cover exactly this range.
    pub fn blocks(&self) -> impl Iterator<Item = IpNet> {
        let blocks: Option<IpSubnets> = match (self.first, self.last) {
            (IpAddr::V4(first), IpAddr::V4(last)) => Some(Ipv4Subnets::new(first, last, 0).into()),
            (IpAddr::V6(first), IpAddr::V6(last)) => Some(Ipv6Subnets::new(first, last, 0).into()),
            _ => None,
        };
        blocks.into_iter().flatten()
    }
}

impl From<IpNet> for AddressRange {
    fn from(block: IpNet) -> Self {
        Self { first: block.network(), last: block.broadcast() }
    }
}

impl Text for AddressRange {
    fn parse(text: &str) -> Result<Self, String> {
        let range = if text.contains('/') {
            text.trim().parse::<IpNet>().ok().map(|block| Ok(block.into()))
        } else {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            IpAddr::parse(first).ok().zip(IpAddr::parse(last).ok()).map(|(first, last)| Self::new(first, last))
        };
        range.ok_or("expected an address, a CIDR block, or two whole addresses as in 192.0.2.10-192.0.2.20")?
    }
}

impl fmt::Display for AddressRange {
    /// MetalLB refuses a bare address, so one is written as a block.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.blocks().next() {
            Some(block) if Self::from(block) == *self => write!(f, "{block}"),
            _ => write!(f, "{}-{}", self.first, self.last),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use properties::spelling;

    #[test]
    fn every_form_of_a_range_has_one_spelling() {
        for (text, canonical) in [
            ("192.0.2.8", "192.0.2.8/32"),
            ("192.0.2.8 - 192.0.2.8", "192.0.2.8/32"),
            ("192.0.2.7/24", "192.0.2.0/24"),
            ("192.0.2.0-192.0.2.255", "192.0.2.0/24"),
            ("192.0.2.5-192.0.2.37", "192.0.2.5-192.0.2.37"),
            ("2001:DB8::0-2001:db8::f", "2001:db8::/124"),
        ] {
            assert_eq!(spelling::<AddressRange>(text).as_deref(), Ok(canonical));
        }
    }

    #[test]
    fn a_bad_range_is_refused_with_its_cause() {
        for (text, cause) in [("192.0.2.9-192.0.2.5", "reversed"), ("192.0.2.1-::5", "IPv6"), ("192.0.2.5-20", "whole")]
        {
            assert!(spelling::<AddressRange>(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
