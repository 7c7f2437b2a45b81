//! MetalLB, which gives addresses to LoadBalancer Services on bare metal.

mod pool;

pub use pool::Pool;

use crate::kubernetes::Kind;

const SUPPLIER: &str = "the MetalLB operator (the package metallb-operator)";

const IP_ADDRESS_POOL: Kind = Kind::new("metallb.io/v1beta1", "IPAddressPool", "ipaddresspools").supplied_by(SUPPLIER);
const L2_ADVERTISEMENT: Kind =
    Kind::new("metallb.io/v1beta1", "L2Advertisement", "l2advertisements").supplied_by(SUPPLIER);
