//! `metallb_pool`.

mod advertisements;
mod allocation;
mod conflicts;
mod lookup;

use std::collections::BTreeSet;
use std::net::IpAddr;

use async_trait::async_trait;
pub use conflicts::{PROVISIONER_LABEL, reserved_for};
use engine::kubernetes::{NAMESPACE, Object, Snapshot, mapping};
use engine::values::{AddressRange, DnsLabel, ObjectName};
use engine::{Context, Definition, Dependents, Desired, InUse, KubeResource, MainObject, Metadata, Reading, Type};
pub use lookup::PoolLookup;
use schema::{Diagnostic, Diagnostics, Result, Schema, Text};
use serde_json::Value as Json;

use self::advertisements::{Advertisement, Bgp, Layer2, Protocol};
use self::allocation::ServiceAllocation;
use super::leases::Lease;
use super::{IP_ADDRESS_POOL, clusters, speakers};

/// Addresses that MetalLB hands to LoadBalancer Services, with the advertisements that make them reachable.
///
/// A change or a destroy that would take an address from a Service is refused.
#[derive(Clone, Debug, Schema)]
pub struct Pool {
    /// The name of the IPAddressPool and of its advertisements.
    #[schema(identity)]
    name: ObjectName,
    /// The namespace that MetalLB runs in.
    #[schema(identity, default = "metallb-system")]
    namespace: DnsLabel,
    /// Ranges (`first-last`), CIDR blocks or single addresses, IPv4 or IPv6. A block includes its first and last address.
    #[schema(required, min = 1, max = 1000, at = "spec.addresses", check = disjoint)]
    addresses: Vec<AddressRange>,
    /// Serve Services that do not ask for this pool or for one of its addresses.
    #[schema(default = true, at = "spec.autoAssign")]
    auto_assign: bool,
    /// Skip IPv4 addresses that end in `.0` or `.255`.
    #[schema(default = false, at = "spec.avoidBuggyIPs")]
    avoid_buggy_ips: bool,
    /// Which Services may have these addresses. By default, any Service in any namespace.
    #[schema(block, at = "spec.serviceAllocation")]
    service_allocation: ServiceAllocation,
    /// How the addresses are announced. With `[]`, Services get addresses, but nothing announces them to the network.
    #[schema(default = ["l2"])]
    advertise: BTreeSet<Protocol>,
    /// Where layer 2 announcements are made.
    #[schema(block, check = Layer2::is_advertised(advertise))]
    l2: Layer2,
    /// What is announced over BGP, and to which routers.
    #[schema(block, check = Bgp::is_advertised(advertise), check = Bgp::aggregates_within(addresses))]
    bgp: Bgp,
    #[schema(flatten)]
    metadata: Metadata,
}

fn disjoint(addresses: &[AddressRange]) -> Option<Diagnostic> {
    addresses.iter().enumerate().find_map(|(index, range)| {
        let earlier = addresses.iter().take(index).find(|earlier| earlier.overlaps(range))?;
        Some(Diagnostic::invalid(format!("{range} overlaps {earlier}, in the same pool.")).at(index))
    })
}

/// The addresses of a live IPAddressPool.
pub fn ranges_of(pool: &Object) -> impl Iterator<Item = AddressRange> {
    pool.items("spec.addresses").iter().filter_map(|entry| AddressRange::parse(entry.as_str()?).ok())
}

/// Whether `avoid_buggy_ips` skips it.
fn is_buggy(address: IpAddr) -> bool {
    matches!(address, IpAddr::V4(address) if matches!(address.octets(), [.., 0 | 255]))
}

impl Pool {
    fn advertisements(&self) -> [Desired; 2] {
        [self.l2.desired(self), self.bgp.desired(self)]
    }

    /// The writes that affect BGP, for [`speakers::check`]. The advertisement of the pool's name counts as deleted only
    /// if `prior` had it, since it is otherwise somebody else's.
    fn bgp_changes(&self, prior: Option<&Self>) -> Vec<speakers::Change> {
        let is_routed = |pool: &Self| pool.advertise.contains(&Protocol::Bgp);
        let mut changes = vec![(self.key(), Some(self.render()))];
        if is_routed(self) || prior.is_some_and(is_routed) {
            let advertisement = self.bgp.desired(self);
            changes.push((advertisement.key, is_routed(self).then_some(advertisement.body)));
        }
        changes
    }

    fn contains(&self, address: IpAddr) -> bool {
        self.addresses.iter().any(|range| range.contains(address)) && !(self.avoid_buggy_ips && is_buggy(address))
    }

    /// Whether the Service keeps its address, and keeps being reached at it, when this pool becomes `next`.
    fn spares(&self, lease: &Lease, next: &Self, live: &Snapshot) -> bool {
        let admitted =
            next.service_allocation == self.service_allocation || next.service_allocation.admits(lease, live);
        next.contains(lease.address) && admitted && !self.falls_silent(next)
    }

    fn falls_silent(&self, next: &Self) -> bool {
        next.advertise.is_empty() && !self.advertise.is_empty()
    }

    /// Whether `next` serves every address and Service that this pool does. If so, the change is safe without a look at
    /// the Services.
    fn is_covered_by(&self, next: &Self) -> bool {
        self.addresses.iter().all(|range| next.addresses.iter().any(|wider| wider.covers(range)))
            && (self.avoid_buggy_ips || !next.avoid_buggy_ips)
            && self.service_allocation == next.service_allocation
            && !self.falls_silent(next)
    }
}

#[async_trait]
impl Definition for Pool {
    const TYPE: Type<Self> = Type { in_use: Some(&Users), is_serial: true, ..Type::named("metallb_pool") };
    type Outputs = ();

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let changes = self.bgp_changes(prior);
        let (mut found, selection, aliases, shared, unloadable) = futures::try_join!(
            cx.check_cached_first(|cluster| conflicts::check(self, prior, cluster, cx)),
            self.service_allocation.check(cx),
            self.bgp.check_aliases(&self.namespace, cx),
            advertisements::check_takeover(self, prior, cx),
            speakers::check(&self.namespace, &changes, cx),
        )?;

        found.add(selection.at(Self::SERVICE_ALLOCATION));
        found.add(aliases.at(Self::BGP));
        found.add(shared.at(Self::ADVERTISE));
        found.add(unloadable.at(Self::ADDRESSES));
        found.add(advertisements::check_selectors(self, prior, cx).await?);
        Ok(found)
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<Pool> for Users {
    async fn dependents<'a>(&self, pool: &'a Pool, _: &Context) -> Result<Option<Dependents<'a>>> {
        Ok(Some(clusters::served_by(&pool.namespace, |served, _| served.key.name == *pool.name).as_second_guard()))
    }

    /// Refuses a change that would take an address from a Service. MetalLB itself would take the address away at once,
    /// and hand out another.
    async fn ensure_unused(&self, pool: &Pool, next: Option<&Pool>, cx: &Context) -> Result<Diagnostics> {
        if next.is_some_and(|next| pool.is_covered_by(next)) {
            return Ok(Diagnostics::default());
        }
        let mut queries = Lease::queries(cx).await?;
        queries.extend(next.filter(|next| next.service_allocation.selects_namespaces()).map(|_| NAMESPACE.all()));
        let blockers = |live: &Snapshot| {
            let own = Lease::all(live).filter(|lease| pool.contains(lease.address));
            let stranded = own.filter(|lease| !next.is_some_and(|next| pool.spares(lease, next, live)));
            stranded.map(|lease| lease.blocker(live)).collect()
        };
        cx.refuse_if_blocked(next.is_none(), queries, blockers).await
    }
}

impl KubeResource for Pool {
    const MAIN: MainObject<Self> = MainObject { is_listed: true, ..MainObject::of(IP_ADDRESS_POOL) };

    fn render(&self) -> Json {
        let mut pool = mapping::render(self);
        self.service_allocation.render_selectors(&mut pool);
        pool
    }

    fn parts(&self, _: &Snapshot) -> Vec<Desired> {
        self.advertisements().into()
    }

    fn read(reading: &mut Reading<Self>, prior: Option<&Self>, main: &Object, live: &Snapshot) {
        let mut allocation = reading.inputs.part(Self::SERVICE_ALLOCATION);
        ServiceAllocation::read_selectors(&mut allocation, main);
        reading.inputs.set_raw(Self::SERVICE_ALLOCATION, allocation);
        let Some(prior) = prior else { return };
        let protocols =
            [Layer2::read(&mut reading.inputs, prior, main, live), Bgp::read(&mut reading.inputs, prior, main, live)];
        reading.inputs.set(Self::ADVERTISE, protocols.into_iter().flatten().collect());
    }
}
