//! The DNS records of a site, and the zones that hold them.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use hickory_resolver::proto::rr::Name;
use schema::{Choice, Schema};

use super::site::{Role, Site};

/// The names under the cluster's domain that belong to the load balancer.
pub const RESERVED_NAMES: [&str; 3] = ["api", "api-int", "apps"];

#[derive(Clone, Debug, PartialEq, Schema)]
pub struct Record {
    /// The record's name, with the final dot.
    pub name: String,
    /// The record's type.
    #[schema(rename = "type")]
    pub kind: RecordKind,
    /// An address, or a name with the final dot.
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Choice)]
pub enum RecordKind {
    A,
    #[schema(rename = "AAAA")]
    Aaaa,
    #[schema(rename = "PTR")]
    Ptr,
}

/// The forward records, and then the reverse ones.
pub fn of(site: &Site) -> Vec<Record> {
    let name = |label: &str| format!("{}.", site.full_name(label));
    let balanced = |label| site.load_balancers.iter().map(move |address| (name(label), *address));
    // Without a load balancer, the API's names also point at the bootstrap host, which serves the API at first. A client
    // tries the next address when one refuses the connection.
    let has_no_balancer = site.haproxy_addresses().is_empty();
    let bootstrap =
        |label| site.addresses_of(Role::Bootstrap).filter(move |_| has_no_balancer).map(move |it| (name(label), it));
    let api = || ["api", "api-int"].into_iter().flat_map(|label| balanced(label).chain(bootstrap(label)));
    let hosts = || site.hosts.iter().flat_map(|(host, machine)| machine.addresses.iter().map(|it| (name(host), *it)));
    let forward = api().chain(balanced("*.apps")).chain(hosts()).map(|(name, address)| {
        let kind = if address.is_ipv4() { RecordKind::A } else { RecordKind::Aaaa };
        Record { name, kind, value: address.to_string() }
    });
    // A node takes its host name from its PTR record. So if a node has the load balancer's address, that address gets
    // no PTR records for `api` and `api-int`.
    let taken = named_by_reverse_lookup(site);
    let reverse = api().filter(|(_, address)| !taken.contains(address)).chain(hosts());
    let reverse = reverse.map(|(value, address)| Record { name: reverse_name(address), kind: RecordKind::Ptr, value });
    forward.chain(reverse).collect()
}

/// The addresses of the hosts that may learn their names from a reverse lookup: all hosts but the helpers.
pub fn named_by_reverse_lookup(site: &Site) -> BTreeSet<IpAddr> {
    let machines = site.hosts.values().filter(|machine| machine.role != Role::Helper);
    machines.flat_map(|machine| machine.addresses.iter().copied()).collect()
}

pub fn reverse_name(address: IpAddr) -> String {
    Name::from(address).to_ascii()
}

/// Groups the records into zones, by the zone's origin without the final dot. A reverse zone covers a /24 or a /64 even
/// if the machine network is wider, so that it hides as few of other people's PTR records as possible.
pub fn zones<'a>(site: &Site, records: &'a [Record]) -> BTreeMap<String, Vec<&'a Record>> {
    let mut zones = BTreeMap::<_, Vec<_>>::new();
    for record in records {
        let parent =
            |labels: usize| record.name.splitn(labels + 1, '.').last().unwrap_or_default().trim_end_matches('.');
        let origin = match record.kind {
            RecordKind::Ptr if record.name.ends_with(".ip6.arpa.") => parent(16).to_owned(),
            RecordKind::Ptr => parent(1).to_owned(),
            RecordKind::A | RecordKind::Aaaa => site.domain(),
        };
        zones.entry(origin).or_default().push(record);
    }
    zones
}
