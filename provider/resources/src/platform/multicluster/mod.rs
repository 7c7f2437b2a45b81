//! The multicluster engine, ACM's hub, and the clusters that they manage.

mod engine;
mod hosting;
mod hub;
mod managed_cluster;
mod settings;

pub use engine::MulticlusterEngine;
pub use hub::MulticlusterHub;
pub use managed_cluster::ManagedCluster;
