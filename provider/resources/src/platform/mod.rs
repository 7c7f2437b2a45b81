//! What turns a bare OpenShift cluster into one that hosts others: operators, storage, virtualization and the hub.

mod checks;
mod ingress_policy;
mod kinds;
mod lvm_cluster;
mod multicluster;
mod operator;
mod storage_class;
mod virtualization;

pub use ingress_policy::IngressPolicy;
pub use kinds::DEPLOYMENT;
pub use lvm_cluster::{LvmCluster, planned_lvm_classes};
pub use multicluster::{ManagedCluster, MulticlusterEngine, MulticlusterHub};
pub use operator::Operator;
pub use storage_class::StorageClass;
pub use virtualization::Virtualization;
