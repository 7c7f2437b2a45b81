//! Everything that users can declare.

pub mod metallb;
pub mod platform;

use tfplugin::{Provider, Schema};

use crate::lifecycle::{Lookup, Managed, ProviderConfig, Session};

/// The registry.
pub fn provider() -> Provider<Session> {
    let resources = [
        // The management cluster
        Managed::<platform::Operator>::entry(),
        // MetalLB
        Managed::<metallb::Instance>::entry(),
        Managed::<metallb::Pool>::entry(),
        Managed::<metallb::BgpPeer>::entry(),
    ];
    let data_sources = [
        // MetalLB
        Lookup::<metallb::PoolLookup>::data_source(),
    ];
    let ephemeral_resources = [];
    Provider {
        config: ProviderConfig::block(),
        configure: Session::new,
        resources: resources.into(),
        data_sources: data_sources.into(),
        ephemeral_resources: ephemeral_resources.into(),
    }
}
