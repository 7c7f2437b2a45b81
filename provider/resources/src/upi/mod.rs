//! Clusters on user-provisioned infrastructure.
//!
//! `inventory` validates what the user knows of the hosts into a `site`, from which `records` and `files` are derived.
//! The other resources take that site as their `inventory`.

mod boot_images;
mod bootstrap;
mod cluster;
mod files;
mod ignition;
mod image_registry;
mod inventory;
mod link;
mod preflight;
mod proxy;
mod records;
mod site;
mod topology;
mod values;
mod web_server;
mod worker_media;

pub use bootstrap::Bootstrap;
pub use cluster::Cluster;
pub use ignition::Ignition;
pub use image_registry::ImageRegistry;
pub use inventory::Inventory;
pub use preflight::Preflight;
pub use worker_media::WorkerMedia;
