//! Everything that users can declare.

pub mod dpf;
pub mod hosted;
pub mod metallb;
pub mod platform;

use tfplugin::{Provider, Schema};

use crate::lifecycle::{Lookup, Managed, ProviderConfig, Session};

/// The registry.
pub fn provider() -> Provider<Session> {
    let resources = [
        // Hosted clusters
        Managed::<hosted::HostedCluster>::entry(),
        Managed::<hosted::NodePool>::entry(),
        // The management cluster
        Managed::<platform::Operator>::entry(),
        Managed::<platform::LvmCluster>::entry(),
        Managed::<platform::StorageClass>::entry(),
        Managed::<platform::Virtualization>::entry(),
        Managed::<platform::MulticlusterEngine>::entry(),
        Managed::<platform::MulticlusterHub>::entry(),
        Managed::<platform::ManagedCluster>::entry(),
        Managed::<platform::IngressPolicy>::entry(),
        // DPF
        Managed::<dpf::ProvisionerConfig>::entry(),
        Managed::<dpf::DpuCluster>::entry(),
        Managed::<dpf::Provisioner>::entry(),
        // MetalLB
        Managed::<metallb::Instance>::entry(),
        Managed::<metallb::Pool>::entry(),
        Managed::<metallb::BgpPeer>::entry(),
    ];
    let data_sources = [
        // Hosted clusters
        Lookup::<hosted::OneCluster>::data_source(),
        Lookup::<hosted::AllClusters>::data_source(),
        // MetalLB
        Lookup::<metallb::PoolLookup>::data_source(),
    ];
    let ephemeral_resources = [Lookup::<hosted::Kubeconfig>::ephemeral()];
    Provider {
        config: ProviderConfig::block(),
        configure: Session::new,
        resources: resources.into(),
        data_sources: data_sources.into(),
        ephemeral_resources: ephemeral_resources.into(),
    }
}
