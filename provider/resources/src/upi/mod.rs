//! Clusters on user-provisioned infrastructure.
//!
//! `inventory` validates what the user knows of the hosts into a `site`, from which `records` and `files` are derived.
//! The other resources take that site as their `inventory`.

mod bootstrap;
mod cluster;
mod files;
mod ignition;
mod image_registry;
mod inventory;
mod preflight;
mod records;
mod site;
mod topology;

pub use bootstrap::Bootstrap;
pub use cluster::Cluster;
pub use ignition::Ignition;
pub use image_registry::ImageRegistry;
pub use inventory::Inventory;
pub use preflight::Preflight;
