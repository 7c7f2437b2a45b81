//! HyperShift's hosted clusters, their node pools, and access to them.

mod access;
mod cluster;
mod extra_spec;
mod history;
mod lookups;
mod pool;
mod versions;

pub use access::Kubeconfig;
pub use cluster::{
    Availability, HostedCluster, Status, blocker, control_plane_namespace, fits_control_plane_namespace,
    networks_are_disjoint,
};
pub use history::{Baseline, Rollout};
pub use lookups::{AllClusters, OneCluster};
pub use pool::NodePool;
use tfplugin::Choice;
pub use versions::downgrade;

use crate::kubernetes::Kind;

const API_VERSION: &str = "hypershift.openshift.io/v1beta1";
const SUPPLIER: &str = "the HyperShift operator, which the multicluster engine installs";

pub const HOSTED_CLUSTER: Kind = Kind::new(API_VERSION, "HostedCluster", "hostedclusters").supplied_by(SUPPLIER);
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

    /// The name of its block, and of its member under `spec.platform`.
    fn block(self) -> &'static str {
        match self {
            Self::KubeVirt => "kubevirt",
            Self::Azure => "azure",
            Self::Agent => "agent",
        }
    }
}
