//! The data source `metallb_pool`.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use async_trait::async_trait;
use engine::kubernetes::SERVICE;
use engine::values::{AddressRange, DnsLabel, ObjectName};
use engine::{Context, DataSource};
use schema::{Diagnostic, ErrorKind, Result, Schema};

use super::{is_buggy, ranges_of};
use crate::metallb::IP_ADDRESS_POOL;
use crate::metallb::leases::Lease;

const MOST_LISTED: usize = 256;

/// An IPAddressPool, and which of its addresses are free at the moment.
#[derive(Debug, Schema)]
pub struct PoolLookup {
    /// The pool's name.
    name: ObjectName,
    /// The namespace that MetalLB runs in.
    #[schema(default = "metallb-system")]
    namespace: DnsLabel,
}

#[derive(Debug, Schema)]
pub struct Usage {
    /// `namespace/name`.
    id: String,
    /// The pool's ranges and CIDR blocks.
    addresses: Vec<AddressRange>,
    /// Whether it serves Services that do not ask for it.
    auto_assign: bool,
    /// Whether it skips IPv4 addresses that end in `.0` or `.255`.
    avoid_buggy_ips: bool,
    /// The addresses that no Service holds, in order: the first 256 of IPv4, and then the first 256 of IPv6. Nothing
    /// reserves them, so an address leaves this list as soon as a Service takes it.
    free_addresses: Vec<IpAddr>,
    /// The Services, as `namespace/name`, by the address that they hold.
    assigned: BTreeMap<IpAddr, BTreeSet<String>>,
}

#[async_trait]
impl DataSource for PoolLookup {
    const TYPE: &'static str = "metallb_pool";
    type Outputs = Usage;

    async fn read(&self, cx: &Context) -> Result<Usage> {
        let key = IP_ADDRESS_POOL.key(&self.namespace, &self.name);
        let live = cx.kubernetes()?.snapshot(&[key.clone().into(), SERVICE.all()]).await?;
        let missing = || {
            Diagnostic::error("No such pool", format!("{key} does not exist."))
                .of_kind(ErrorKind::Conflict)
                .at(Self::NAME)
        };
        let pool = live.get(&key).ok_or_else(missing)?;
        let addresses: Vec<_> = ranges_of(pool).collect();
        let avoid_buggy_ips = pool.at("spec.avoidBuggyIPs") == true;
        let mut assigned = BTreeMap::<_, BTreeSet<_>>::new();
        for lease in Lease::all(&live).filter(|lease| addresses.iter().any(|range| range.contains(lease.address))) {
            assigned.entry(lease.address).or_default().insert(lease.service.key.id());
        }
        let in_order = BTreeSet::from_iter(&addresses);
        let free = |ipv4: bool| {
            let family = in_order.iter().filter(move |range| range.first().is_ipv4() == ipv4);
            let usable = family.flat_map(|range| range.addresses()).filter(|it| !(avoid_buggy_ips && is_buggy(*it)));
            usable.filter(|address| !assigned.contains_key(address)).take(MOST_LISTED)
        };
        let free_addresses = free(true).chain(free(false)).collect();
        let auto_assign = pool.at("spec.autoAssign") != false;
        Ok(Usage { id: key.id(), addresses, auto_assign, avoid_buggy_ips, free_addresses, assigned })
    }
}
