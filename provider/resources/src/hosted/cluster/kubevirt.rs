//! A cluster on KubeVirt.

use engine::kubernetes::KubeconfigText;
use engine::values::{DnsLabel, LabelValue, ObjectName};
use schema::{Diagnostic, Draft, ErrorKind, Schema, Secret};
use serde_json::{Value as Json, json};

use super::HostedCluster;

#[derive(Clone, Debug, Schema)]
#[schema(at_most_one_of(infra_kubeconfig_wo, infra_kubeconfig_secret_name))]
pub struct KubeVirt {
    /// The kubeconfig of another cluster that runs the machines. By default they run in the provider's cluster.
    #[schema(requires(infra_namespace))]
    pub infra_kubeconfig_wo: Option<Secret<KubeconfigText>>,
    /// The name of an existing Secret that holds the other cluster's kubeconfig as `kubeconfig`. The name cannot
    /// change.
    #[schema(requires(infra_namespace), at = "credentials.infraKubeConfigSecret.name")]
    pub infra_kubeconfig_secret_name: Option<ObjectName>,
    /// The namespace of the machines in the other cluster. It must exist.
    #[schema(immutable, at = "credentials.infraNamespace")]
    #[schema(check = has_credentials(infra_kubeconfig_wo, infra_kubeconfig_secret_name))]
    pub infra_namespace: Option<DnsLabel>,
    /// Offers a storage class of the machines' cluster to the guest.
    #[schema(block, immutable, max = 50, at = "storageDriver.manual.storageClassMapping")]
    storage_class_mapping: Vec<StorageClassMapping>,
    /// Offers a volume snapshot class of the machines' cluster to the guest.
    #[schema(block, immutable, max = 50, at = "storageDriver.manual.volumeSnapshotClassMapping")]
    volume_snapshot_class_mapping: Vec<SnapshotClassMapping>,
}

#[derive(Clone, Debug, Schema)]
struct StorageClassMapping {
    /// The class in the machines' cluster.
    #[schema(at = "infraStorageClassName")]
    infra_storage_class: ObjectName,
    /// Its name in the guest.
    #[schema(at = "guestStorageClassName")]
    guest_storage_class: ObjectName,
    /// A name that pairs this class with the `volume_snapshot_class_mapping` blocks of the same group.
    #[schema(at = "group")]
    group: Option<LabelValue>,
}

#[derive(Clone, Debug, Schema)]
struct SnapshotClassMapping {
    /// The class in the machines' cluster.
    #[schema(at = "infraVolumeSnapshotClassName")]
    infra_snapshot_class: ObjectName,
    /// Its name in the guest.
    #[schema(at = "guestVolumeSnapshotClassName")]
    guest_snapshot_class: ObjectName,
    /// The group of the storage classes that it can snapshot.
    #[schema(at = "group")]
    group: Option<LabelValue>,
}

fn has_credentials(
    namespace: &Option<DnsLabel>,
    text: &Option<Secret<KubeconfigText>>,
    name: &Option<ObjectName>,
) -> Result<(), String> {
    let alone = namespace.is_some() && text.is_none() && name.is_none();
    if alone { Err("set `infra_kubeconfig_wo` or `infra_kubeconfig_secret_name` too.".to_owned()) } else { Ok(()) }
}

impl KubeVirt {
    /// The fields of the HostedCluster's `spec` that follow from this block and have no `at` path.
    pub fn spec(&self, cluster: &HostedCluster) -> Json {
        let secret = self.infra_kubeconfig(cluster);
        let credentials = self
            .infra_namespace
            .as_ref()
            .map(|_| json!({ "infraKubeConfigSecret": { "name": secret.name(), "key": "kubeconfig" } }));
        let mapped = !self.storage_class_mapping.is_empty() || !self.volume_snapshot_class_mapping.is_empty();
        json!({
            "dns": { "baseDomain": cluster.base_domain.as_deref().unwrap_or_default() },
            "platform": { "kubevirt": {
                "baseDomainPassthrough": cluster.base_domain.is_none().then_some(true),
                "credentials": credentials,
                "storageDriver": mapped.then(|| json!({ "type": "Manual" })),
            }},
        })
    }

    /// Refuses to change which Secret holds the kubeconfig, since the CRD holds its name immutable. Going from
    /// `infra_kubeconfig_wo` to naming the Secret that was made from it is no such change.
    pub fn review(&self, cluster: &HostedCluster, next: &Draft<Self>) -> Option<Diagnostic> {
        let old = self.infra_kubeconfig(cluster);
        let new = self.infra_kubeconfig(cluster).or_named(next.get(Self::INFRA_KUBECONFIG_SECRET_NAME)?.as_ref());
        let (before, after) = (old.name()?, new.name()?);
        let detail =
            format!("the cluster's Secret cannot change from {before} to {after}. Change what {before} holds instead.");
        (before != after).then(|| {
            Diagnostic::error("This change needs a replacement", detail)
                .of_kind(ErrorKind::Guarded)
                .at(Self::INFRA_KUBECONFIG_SECRET_NAME)
        })
    }
}
