//! Everything that users can declare. Each resource states facts, and the engine acts on them.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

mod architecture;
pub mod azure;
pub mod dpf;
pub mod hosted;
pub mod metallb;
pub mod platform;
#[cfg(test)]
mod samples;
mod storage;
pub mod upi;

use engine::arm::Arm;
use engine::{Kube, Lifecycle, Lookup, Wait, data_source, ephemeral, lifecycle};

/// Every managed resource, with its backend.
pub fn managed() -> Vec<Box<dyn Lifecycle>> {
    vec![
        // Hosted clusters
        lifecycle::<hosted::HostedCluster, Kube>(),
        lifecycle::<hosted::NodePool, Kube>(),
        // Azure
        lifecycle::<azure::OidcIssuer, Arm>(),
        lifecycle::<azure::Iam, Arm>(),
        lifecycle::<azure::Infrastructure, Arm>(),
        lifecycle::<azure::ExternalDns, Arm>(),
        lifecycle::<azure::NatSubnet, Arm>(),
        lifecycle::<azure::DnsLink, Arm>(),
        lifecycle::<azure::HyperShiftConfig, Kube>(),
        // The management cluster
        lifecycle::<platform::Operator, Kube>(),
        lifecycle::<platform::LvmCluster, Kube>(),
        lifecycle::<platform::StorageClass, Kube>(),
        lifecycle::<platform::Virtualization, Kube>(),
        lifecycle::<platform::MulticlusterEngine, Kube>(),
        lifecycle::<platform::MulticlusterHub, Kube>(),
        lifecycle::<platform::ManagedCluster, Kube>(),
        lifecycle::<platform::IngressPolicy, Kube>(),
        // DPF
        lifecycle::<dpf::ProvisionerConfig, Kube>(),
        lifecycle::<dpf::DpuCluster, Kube>(),
        lifecycle::<dpf::Provisioner, Kube>(),
        // MetalLB
        lifecycle::<metallb::Instance, Kube>(),
        lifecycle::<metallb::Pool, Kube>(),
        lifecycle::<metallb::BgpPeer, Kube>(),
        // User-provisioned infrastructure
        lifecycle::<upi::Inventory, upi::Inventory>(),
        lifecycle::<upi::Ignition, upi::Ignition>(),
        lifecycle::<upi::Bootstrap, Wait>(),
        lifecycle::<upi::Cluster, Wait>(),
        lifecycle::<upi::ImageRegistry, Kube>(),
    ]
}

pub fn data_sources() -> Vec<Lookup> {
    vec![
        data_source::<hosted::OneCluster>(),
        data_source::<hosted::AllClusters>(),
        data_source::<metallb::PoolLookup>(),
        data_source::<upi::Preflight>(),
        data_source::<upi::WorkerMedia>(),
    ]
}

pub fn ephemeral_resources() -> Vec<Lookup> {
    vec![ephemeral::<hosted::Kubeconfig>()]
}

#[cfg(test)]
mod tests {
    use engine::ProviderConfig;
    use schema::{Block, Schema};

    use super::*;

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
        let (managed, data_sources, ephemerals) = (managed(), data_sources(), ephemeral_resources());
        let mut schemas = vec![("provider", ProviderConfig::block())];
        schemas.extend(managed.iter().map(|it| (it.resource_type().name, it.schema())));
        schemas.extend(managed.iter().filter_map(|it| Some((it.resource_type().name, it.list_schema()?))));
        schemas.extend(data_sources.iter().chain(&ephemerals).map(|it| (it.name, it.schema())));
        let missing = schemas.into_iter().flat_map(|(name, block)| {
            block.doc.is_empty().then(|| name.to_owned()).into_iter().chain(undocumented(name, block))
        });
        assert_eq!(missing.collect::<Vec<_>>(), [""; 0]);
    }
}
