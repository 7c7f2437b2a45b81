//! MetalLB, which gives addresses to LoadBalancer Services on bare metal.

mod clusters;
mod instance;
mod leases;
mod peer;
mod pool;
mod selectors;
mod speakers;

use engine::kubernetes::Kind;
pub use instance::Instance;
pub use peer::BgpPeer;
pub use pool::{PROVISIONER_LABEL, Pool, PoolLookup, ranges_of, reserved_for};

pub const METALLB: Kind = kind("metallb.io/v1beta1", "MetalLB", "metallbs");
pub const IP_ADDRESS_POOL: Kind = kind("metallb.io/v1beta1", "IPAddressPool", "ipaddresspools");
const L2_ADVERTISEMENT: Kind = kind("metallb.io/v1beta1", "L2Advertisement", "l2advertisements");
const BGP_ADVERTISEMENT: Kind = kind("metallb.io/v1beta1", "BGPAdvertisement", "bgpadvertisements");
const BGP_PEER: Kind = kind("metallb.io/v1beta2", "BGPPeer", "bgppeers");
const BFD_PROFILE: Kind = kind("metallb.io/v1beta1", "BFDProfile", "bfdprofiles");
const COMMUNITY: Kind = kind("metallb.io/v1beta1", "Community", "communities");

const fn kind(api_version: &'static str, name: &'static str, plural: &'static str) -> Kind {
    Kind::new(api_version, name, plural).supplied_by("the MetalLB operator (the package metallb-operator)")
}
