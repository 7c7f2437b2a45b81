//! One volume group of an LVMCluster.

use std::collections::{BTreeMap, BTreeSet};

use engine::kubernetes::mapping;
use engine::values::{DevicePath, DnsLabel, Labels, find, put};
use schema::{Choice, Diagnostic, Diagnostics, Draft, Path, Schema};
use serde_json::{Value as Json, json};

use super::super::storage_class::BindingMode;

#[derive(Clone, Debug, Schema)]
pub struct DeviceClass {
    /// Disks that every selected node must have. More can be added later. Prefer `/dev/disk/by-path/…` to `/dev/sdb`,
    /// which may name another disk after a reboot.
    #[schema(exact, at = "deviceSelector.paths")]
    pub paths: BTreeSet<DevicePath>,
    /// Disks that are used on the nodes that have them. Before LVM Storage 4.21, no disk can be removed from `paths` or
    /// `optional_paths`, and a list that was empty at first must stay empty.
    #[schema(exact, at = "deviceSelector.optionalPaths")]
    pub optional_paths: BTreeSet<DevicePath>,
    /// Take every unused disk of every selected node, instead of listing `paths`. A device class cannot switch between
    /// the two later.
    #[schema(default = false, check = names_its_disks(paths, optional_paths))]
    pub use_all_disks: bool,
    /// Erase whatever is on the listed disks. Without it, a disk that holds a file system is passed over.
    #[schema(immutable, default = false, check = wipes_listed_disks(use_all_disks))]
    wipe_devices_and_destroy_all_data: bool,
    /// The labels of the nodes that have this volume group. By default, all nodes.
    #[schema(immutable, exact)]
    node_selector: Labels,
    /// Serve volumes that name no device class. Its StorageClass becomes the cluster's default if there is no other.
    #[schema(default = false, at = "default")]
    pub default: bool,
    /// The file system of its StorageClass.
    #[schema(immutable, default = "xfs", at = "fstype")]
    fstype: FileSystem,
    /// The binding mode of its StorageClass. Older operators lack this, and always use `WaitForFirstConsumer`.
    #[schema(immutable, at = "storageClassOptions.volumeBindingMode")]
    volume_binding_mode: Option<BindingMode>,
    /// Make the volumes in a thin pool. Without a thin pool there are no snapshots or clones.
    #[schema(immutable, default = true)]
    thin_provisioning: bool,
    /// The thin pool, if there is one.
    #[schema(block, at = "thinPoolConfig")]
    thin_pool: ThinPool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
enum FileSystem {
    #[schema(rename = "xfs")]
    Xfs,
    #[schema(rename = "ext4")]
    Ext4,
}

#[derive(Clone, Debug, Schema)]
struct ThinPool {
    /// The name of the thin pool's logical volume.
    #[schema(immutable, min = 1, default = "thin-pool-1", at = "name")]
    name: String,
    /// The thin pool's share of the volume group, in percent.
    #[schema(immutable, min = 10, max = 100, default = 90, at = "sizePercent")]
    size_percent: u8,
    /// The volumes may together be this many times as large as the thin pool.
    #[schema(min = 1, max = 100, default = 10, at = "overprovisionRatio")]
    overprovision_ratio: u8,
}

const WIPE: &str = "deviceSelector.forceWipeDevicesAndDestroyAllData";

impl DeviceClass {
    pub fn render(&self, name: &str) -> Json {
        let mut class = mapping::render(self);
        put(&mut class, "name", name.into());
        if self.wipe_devices_and_destroy_all_data {
            put(&mut class, WIPE, true.into());
        }
        if !self.node_selector.is_empty() {
            let terms = self
                .node_selector
                .iter()
                .map(|(key, value)| json!({ "key": key, "operator": "In", "values": [value] }));
            put(&mut class, "nodeSelector.nodeSelectorTerms", json!([{ "matchExpressions": Vec::from_iter(terms) }]));
        }
        if !self.thin_provisioning {
            put(&mut class, "thinPoolConfig", Json::Null);
        }
        class
    }

    pub fn read(class: &Json) -> Draft<Self> {
        let mut seen = Draft::default();
        mapping::read(&mut seen, class);
        let is_unlisted = |list| find(class, list).as_array().is_none_or(Vec::is_empty);
        seen.set(
            Self::USE_ALL_DISKS,
            ["deviceSelector.paths", "deviceSelector.optionalPaths"].into_iter().all(is_unlisted),
        );
        seen.set(Self::WIPE_DEVICES_AND_DESTROY_ALL_DATA, find(class, WIPE) == true);
        seen.set(Self::THIN_PROVISIONING, !find(class, "thinPoolConfig").is_null());
        let terms = find(class, "nodeSelector.nodeSelectorTerms.0.matchExpressions").as_array().into_iter().flatten();
        let labels = terms.filter(|term| find(term, "operator") == "In" && find(term, "values.1").is_null());
        let labels =
            labels.filter_map(|term| Some((find(term, "key").as_str()?.to_owned(), find(term, "values.0").into())));
        seen.set_raw(Self::NODE_SELECTOR, labels.collect::<schema::Value>());
        seen
    }

    pub fn disks(&self) -> BTreeSet<&DevicePath> {
        self.paths.iter().chain(&self.optional_paths).collect()
    }
}

/// Requires either a list of disks or `use_all_disks`. If no disk is listed, LVM Storage takes every disk that it
/// finds, which must not happen by accident.
fn names_its_disks(all: &bool, paths: &BTreeSet<DevicePath>, optional: &BTreeSet<DevicePath>) -> Result<(), String> {
    match (all, paths.is_empty() && optional.is_empty(), paths.intersection(optional).next()) {
        (false, true, _) => {
            Err("list the disks in `paths`, or set this to take every unused disk of every node.".into())
        }
        (true, false, _) => Err("cannot be combined with `paths` or `optional_paths`. Remove one.".into()),
        (.., Some(path)) => Err(format!("{path} is in both `paths` and `optional_paths`.")),
        _ => Ok(()),
    }
}

fn wipes_listed_disks(wipe: &bool, all: &bool) -> Result<(), String> {
    if *wipe && *all { Err("only disks that are listed in `paths` can be wiped.".to_owned()) } else { Ok(()) }
}

/// Finds the conflicts between device classes that the operator's webhook would refuse only at apply.
pub fn are_compatible(classes: &BTreeMap<DnsLabel, DeviceClass>) -> Diagnostics {
    let mut found = Diagnostics::default();
    for (name, class) in classes {
        let mut refuse = |why: String| found.add(Diagnostic::invalid(why).at(Path::default().key(name)));
        if class.use_all_disks && classes.len() > 1 {
            refuse("with several device classes, each must list its `paths`.".to_owned());
        }
        for (other, earlier) in classes.range(..name.clone()) {
            if class.default && earlier.default {
                refuse(format!("only one device class can be the default, and {other} is."));
            }
            let shared = class.disks().intersection(&earlier.disks()).next().copied();
            if let Some(path) = shared.filter(|_| class.node_selector == earlier.node_selector) {
                refuse(format!("{path} belongs to the device class {other}."));
            }
        }
    }
    found
}
