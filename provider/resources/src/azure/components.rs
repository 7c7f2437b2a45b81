//! The parts of a cluster that call Azure: the service accounts that each runs as, and the role that it needs.

use engine::values::{Identities, Identity};
use schema::Choice;

use super::CONTRIBUTOR;

/// A part of a cluster that has an identity of its own. The variants are named like the attributes of [`Identities`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Choice)]
pub enum Component {
    #[schema(rename = "disk")]
    Disk,
    #[schema(rename = "file")]
    File,
    #[schema(rename = "image_registry")]
    ImageRegistry,
    #[schema(rename = "ingress")]
    Ingress,
    #[schema(rename = "cloud_provider")]
    CloudProvider,
    #[schema(rename = "node_pool_management")]
    NodePoolManagement,
    #[schema(rename = "network")]
    Network,
    #[schema(rename = "control_plane_operator")]
    ControlPlaneOperator,
}

/// An identity as `hcp create iam` makes it.
pub struct Workload {
    /// The middle of the identity's name.
    pub suffix: &'static str,
    pub namespace: &'static str,
    /// The end of each federated credential's name, and the service account that it trusts.
    pub accounts: &'static [(&'static str, &'static str)],
}

/// A role as `hcp create infra` assigns it.
pub struct Grant {
    /// Upstream's name for the component, from which it derives the names of the role assignments.
    pub upstream_name: &'static str,
    pub role: &'static str,
    pub scopes: &'static [Scope],
}

/// Where a role is assigned: on the resource group that holds the cluster, or one of these objects.
#[derive(Clone, Copy)]
pub enum Scope {
    Cluster,
    SecurityGroup,
    Network,
    PublicZone,
}

pub const KMS: Workload = Workload { suffix: "kms", namespace: SYSTEM, accounts: &[("kms-fed-id", "kms-provider")] };

const SYSTEM: &str = "kube-system";
const CSI_DRIVERS: &str = "openshift-cluster-csi-drivers";

impl Component {
    pub const ALL: [Self; 8] = [
        Self::Disk,
        Self::File,
        Self::ImageRegistry,
        Self::Ingress,
        Self::CloudProvider,
        Self::NodePoolManagement,
        Self::Network,
        Self::ControlPlaneOperator,
    ];

    pub fn workload(self) -> Workload {
        let (suffix, namespace, accounts): (_, _, &[_]) = match self {
            Self::Disk => (
                "disk",
                CSI_DRIVERS,
                &[
                    ("disk-fed-id-node", "azure-disk-csi-driver-node-sa"),
                    ("disk-fed-id-operator", "azure-disk-csi-driver-operator"),
                    ("disk-fed-id-controller", "azure-disk-csi-driver-controller-sa"),
                ],
            ),
            Self::File => (
                "file",
                CSI_DRIVERS,
                &[
                    ("file-fed-id-node", "azure-file-csi-driver-node-sa"),
                    ("file-fed-id-operator", "azure-file-csi-driver-operator"),
                    ("file-fed-id-controller", "azure-file-csi-driver-controller-sa"),
                ],
            ),
            Self::ImageRegistry => (
                "image-registry",
                "openshift-image-registry",
                &[
                    ("image-registry-fed-id-registry", "registry"),
                    ("image-registry-fed-id-operator", "cluster-image-registry-operator"),
                ],
            ),
            Self::Ingress => ("ingress", "openshift-ingress-operator", &[("ingress-fed-id", "ingress-operator")]),
            Self::CloudProvider => ("cloud-provider", SYSTEM, &[("cloud-provider-fed-id", "azure-cloud-provider")]),
            Self::NodePoolManagement => ("node-pool-mgmt", SYSTEM, &[("node-pool-mgmt-fed-id", "capi-provider")]),
            Self::Network => (
                "network",
                "openshift-cloud-network-config-controller",
                &[("network-fed-id", "cloud-network-config-controller")],
            ),
            Self::ControlPlaneOperator => {
                ("control-plane-operator", SYSTEM, &[("cpo-fed-id", "control-plane-operator")])
            }
        };
        Workload { suffix, namespace, accounts }
    }

    /// Apart from Contributor, these are the built-in roles whose names begin with "Azure Red Hat OpenShift".
    pub fn grant(self) -> Grant {
        use Scope::{Cluster, Network, PublicZone, SecurityGroup};
        let (upstream_name, role, scopes): (_, _, &[_]) = match self {
            Self::Disk => ("azure-disk", "5b7237c5-45e1-49d6-bc18-a1f62f400748", &[Cluster]),
            Self::File => ("azure-file", "0d7aedc0-15fd-4a67-a412-efad370c947e", &[Cluster, SecurityGroup, Network]),
            Self::ImageRegistry => ("ciro", "8b32b316-c2f5-4ddf-b05b-83dacd2d08b5", &[Cluster]),
            Self::Ingress => ("ingress", "0336e1d3-7a87-462b-b6db-342b63f7802c", &[Cluster, Network, PublicZone]),
            Self::CloudProvider => {
                ("cloud-provider", "a1f96423-95ce-4224-ab27-4e3dc72facd4", &[Cluster, SecurityGroup, Network])
            }
            Self::NodePoolManagement => ("capz", CONTRIBUTOR, &[Cluster, Network]),
            Self::Network => ("cncc", "be7a6435-15ae-4171-8f30-4a343eff9e8f", &[Cluster, Network]),
            Self::ControlPlaneOperator => ("cpo", CONTRIBUTOR, &[Cluster, SecurityGroup, Network]),
        };
        Grant { upstream_name, role, scopes }
    }

    pub fn among(self, identities: &Identities) -> Option<&Identity> {
        match self {
            Self::Disk => Some(&identities.disk),
            Self::File => Some(&identities.file),
            Self::ImageRegistry => Some(&identities.image_registry),
            Self::Ingress => Some(&identities.ingress),
            Self::CloudProvider => Some(&identities.cloud_provider),
            Self::NodePoolManagement => Some(&identities.node_pool_management),
            Self::Network => Some(&identities.network),
            Self::ControlPlaneOperator => identities.control_plane_operator.as_ref(),
        }
    }
}
