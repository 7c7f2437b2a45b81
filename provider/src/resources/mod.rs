//! Everything that users can declare.

pub mod azure;
pub mod dpf;
pub mod hosted;
pub mod metallb;
pub mod platform;
#[cfg(test)]
mod samples;
mod storage;
pub mod upi;

use tfplugin::{Provider, Schema};

use crate::lifecycle::{Lookup, Managed, ProviderConfig, Session};

/// The registry.
pub fn provider() -> Provider<Session> {
    let resources = [
        // Hosted clusters
        Managed::<hosted::HostedCluster>::entry(),
        Managed::<hosted::NodePool>::entry(),
        // Azure
        Managed::<azure::OidcIssuer>::entry(),
        Managed::<azure::Iam>::entry(),
        Managed::<azure::Infrastructure>::entry(),
        Managed::<azure::ExternalDns>::entry(),
        Managed::<azure::NatSubnet>::entry(),
        Managed::<azure::DnsLink>::entry(),
        Managed::<azure::HyperShiftConfig>::entry(),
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
        // User-provisioned infrastructure
        Managed::<upi::Inventory>::entry(),
        Managed::<upi::Ignition>::entry(),
        Managed::<upi::Bootstrap>::entry(),
        Managed::<upi::Cluster>::entry(),
        Managed::<upi::ImageRegistry>::entry(),
    ];
    let data_sources = [
        // Hosted clusters
        Lookup::<hosted::OneCluster>::data_source(),
        Lookup::<hosted::AllClusters>::data_source(),
        // MetalLB
        Lookup::<metallb::PoolLookup>::data_source(),
        // User-provisioned infrastructure
        Lookup::<upi::Preflight>::data_source(),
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

#[cfg(test)]
mod tests {
    use tfplugin::schema::Block;

    fn undocumented(path: &str, block: &Block) -> Vec<String> {
        let of_field = block.fields.iter().flat_map(|field| {
            let path = format!("{path}.{}", field.name);
            let members = field.ty.body().map(|body| undocumented(&path, body)).unwrap_or_default();
            field.doc.is_empty().then_some(path).into_iter().chain(members)
        });
        of_field.collect()
    }

    #[test]
    fn every_schema_and_every_field_has_a_doc_comment() {
        let provider = super::provider();
        let mut schemas = vec![("provider", provider.config)];
        schemas.extend(provider.resources.iter().map(|(name, handler)| (*name, handler.schema())));
        schemas.extend(provider.resources.iter().filter_map(|(name, handler)| Some((*name, handler.list_schema()?))));
        schemas.extend(provider.data_sources.iter().map(|(name, handler)| (*name, handler.schema())));
        schemas.extend(provider.ephemeral_resources.iter().map(|(name, handler)| (*name, handler.schema())));
        let missing = schemas.into_iter().flat_map(|(name, block)| {
            block.doc.is_empty().then(|| name.to_owned()).into_iter().chain(undocumented(name, block))
        });
        assert_eq!(missing.collect::<Vec<_>>(), [""; 0]);
    }
}
