//! The changes to an inventory that the Ignition files cannot follow, because they are made only once.

use crate::upi::site::{Phase, Role, Site};

/// Names each setting that is part of the Ignition files and differs between the two inventories. The flag says whether
/// the change makes the files useless.
pub fn baked_changes(before: &Site, after: &Site) -> Vec<(&'static str, bool)> {
    let networks = |site: &Site| {
        (
            site.machine_networks.clone(),
            site.cluster_cidrs.clone(),
            site.service_cidrs.clone(),
            site.host_prefix,
            site.join_subnet,
        )
    };
    let size = |site: &Site| site.with_role(Role::ControlPlane).count();
    // Once the cluster runs, its administrator can change these settings in the cluster, and the inventory must be able
    // to follow.
    let is_installing = after.phase == Phase::Bootstrap;
    let settings = [
        (before.domain() != after.domain(), "the cluster's name or domain", true),
        (networks(before) != networks(after), "the networks", is_installing),
        (size(before) != size(after), "the size of the control plane", is_installing),
        (
            before.control_plane_schedulable != after.control_plane_schedulable,
            "`control_plane_schedulable`",
            is_installing,
        ),
        (before.architecture != after.architecture, "`architecture`", is_installing),
        (before.fips != after.fips, "`fips`", is_installing),
        (before.proxy != after.proxy, "`proxy`", is_installing),
        (before.image_mirrors != after.image_mirrors, "`image_mirrors`", is_installing),
        (before.additional_trust_bundle != after.additional_trust_bundle, "`additional_trust_bundle`", is_installing),
        (before.extra_install_config != after.extra_install_config, "`extra_install_config`", is_installing),
        (before.ssh_public_key != after.ssh_public_key, "`ssh_public_key`", false),
        (before.ntp_servers != after.ntp_servers, "`ntp_servers`", false),
        // The subnets matter to the installer only as networks that bypass the proxy.
        (after.proxy.is_some() && before.subnets != after.subnets, "the subnets that bypass the proxy", false),
    ];
    settings.into_iter().filter(|(differs, ..)| *differs).map(|(_, what, fatal)| (what, fatal)).collect()
}
