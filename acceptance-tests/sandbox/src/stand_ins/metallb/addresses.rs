//! A pool's addresses, as MetalLB reads them.

use std::net::IpAddr;

use ipnet::{IpNet, Ipv4Subnets, Ipv6Subnets};
use serde_json::Value;

use crate::Object;

/// Both ends are included.
#[derive(Clone, Copy)]
pub struct Range {
    first: IpAddr,
    last: IpAddr,
}

impl Range {
    /// The error is in MetalLB's words.
    pub fn all_of(pool: &Value) -> Result<Vec<Self>, String> {
        let entries = pool.items("/spec/addresses").iter().map(|entry| entry.text(""));
        let invalid = |entry| format!("parsing address pool {}: invalid CIDR \"{entry}\"", pool.name());
        entries.map(|entry| Self::parse(entry).ok_or_else(|| invalid(entry))).collect()
    }

    /// A prefix or a range. A lone address is neither.
    fn parse(text: &str) -> Option<Self> {
        let Some((first, last)) = text.split_once('-') else {
            return text
                .parse::<IpNet>()
                .ok()
                .map(|network| Self { first: network.network(), last: network.broadcast() });
        };
        Some(Self { first: first.trim().parse().ok()?, last: last.trim().parse().ok()? })
            .filter(|it| it.first <= it.last)
    }

    pub fn is_ipv4(self) -> bool {
        self.first.is_ipv4()
    }

    pub fn contains(self, address: IpAddr) -> bool {
        (self.first..=self.last).contains(&address)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    /// The prefix length of the widest block in the range.
    pub fn shortest_prefix(self) -> u8 {
        let lengths = match (self.first, self.last) {
            (IpAddr::V4(first), IpAddr::V4(last)) => Ipv4Subnets::new(first, last, 0).map(|it| it.prefix_len()).min(),
            (IpAddr::V6(first), IpAddr::V6(last)) => Ipv6Subnets::new(first, last, 0).map(|it| it.prefix_len()).min(),
            _ => None,
        };
        lengths.unwrap_or_default()
    }

    pub fn addresses(self) -> impl Iterator<Item = IpAddr> {
        let next = |address: &IpAddr| match address {
            IpAddr::V4(address) => Some(IpAddr::V4(address.to_bits().checked_add(1)?.into())),
            IpAddr::V6(address) => Some(IpAddr::V6(address.to_bits().checked_add(1)?.into())),
        };
        std::iter::successors(Some(self.first), next).take_while(move |address| *address <= self.last)
    }

    pub fn capacity(self, avoid_buggy: bool) -> i64 {
        let [first, last] = [self.first, self.last].map(|address| match address {
            IpAddr::V4(address) => u128::from(address.to_bits()),
            IpAddr::V6(address) => address.to_bits(),
        });
        let mut size = last.saturating_sub(first).saturating_add(1);
        if avoid_buggy && self.is_ipv4() {
            let ending_in_0_or_255_below = |end: u128| end.div_ceil(256) + end / 256;
            size -= ending_in_0_or_255_below(last + 1) - ending_in_0_or_255_below(first);
        }
        if size >= 1 << 62 { i64::MAX } else { size as i64 }
    }
}

impl std::fmt::Display for Range {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}-{}", self.first, self.last)
    }
}
