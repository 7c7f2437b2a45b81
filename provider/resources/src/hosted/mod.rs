//! HyperShift's hosted clusters, their node pools, and access to them.

mod access;
mod cluster;
pub mod collisions;
mod extra_spec;
mod history;
mod lookups;
pub mod needs;
mod outage;
mod pool;
pub mod releases;
mod versions;

pub use access::Kubeconfig;
pub use cluster::{
    Availability, HostedCluster, Status, blocker, control_plane_first, control_plane_namespace, divides_pod_network,
    fits_control_plane_namespace, networks_are_disjoint,
};
use engine::kubernetes::{Kind, Object};
pub use history::{Baseline, Rollout};
pub use lookups::{AllClusters, OneCluster};
pub use pool::NodePool;
use schema::{Choice, Text};
pub use versions::{check_live_move, check_move};

const API_VERSION: &str = "hypershift.openshift.io/v1beta1";
const SUPPLIER: &str = "the HyperShift operator, which the multicluster engine installs";
/// Only Private Link uses this identity, and the two came together in MCE 2.17.
const CONTROL_PLANE_OPERATOR_IDENTITY: &str =
    "spec.platform.azure.azureAuthenticationConfig.workloadIdentities.controlPlaneOperator";

/// The label that ties an object to the cluster with that infra ID.
const INFRA_LABEL: &str = "hypershift.openshift.io/auto-created-for-infra";

pub const HOSTED_CLUSTER: Kind = Kind::new(API_VERSION, "HostedCluster", "hostedclusters")
    .supplied_by(SUPPLIER)
    .dispensing_with(&[CONTROL_PLANE_OPERATOR_IDENTITY]);
pub const NODE_POOL: Kind = Kind::new(API_VERSION, "NodePool", "nodepools").supplied_by(SUPPLIER);

/// What a cluster's nodes run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Platform {
    KubeVirt,
    Azure,
    Agent,
}

impl Platform {
    const ALL: [Self; 3] = [Self::KubeVirt, Self::Azure, Self::Agent];

    /// The platform of a HostedCluster or a NodePool, or why the provider cannot manage the object.
    fn of(object: &Object) -> Result<Self, String> {
        let name = object.text("spec.platform.type").unwrap_or_default();
        let supported = Self::CHOICES.join(", ");
        Self::parse(name)
            .map_err(|_| format!("{} is of the platform {name}. The provider manages only {supported}.", object.key))
    }

    /// The name of its block, and of its member under `spec.platform`.
    fn block(self) -> &'static str {
        match self {
            Self::KubeVirt => "kubevirt",
            Self::Azure => "azure",
            Self::Agent => "agent",
        }
    }
}
