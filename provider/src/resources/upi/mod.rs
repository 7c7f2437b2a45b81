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

pub use bootstrap::Bootstrap;
pub use cluster::Cluster;
pub use ignition::Ignition;
pub use image_registry::ImageRegistry;
pub use inventory::Inventory;
pub use preflight::Preflight;

/// The first few of what may be thousands of hosts or requests, and how many more there are.
fn abridged(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    const MOST_NAMED: usize = 30;
    let mut items = items.into_iter();
    let mut named: Vec<_> = items.by_ref().take(MOST_NAMED).collect();
    named.extend(Some(items.count()).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more")));
    named.join(separator)
}
