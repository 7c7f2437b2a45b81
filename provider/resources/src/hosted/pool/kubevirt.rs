//! A pool's machines on KubeVirt.

use std::collections::{BTreeMap, BTreeSet};

use engine::values::{Labels, NamespacedName, ObjectName, Quantity, at_least};
use schema::{Choice, Schema};
use serde_json::{Value as Json, json};

use crate::hosted::releases;

#[derive(Clone, Debug, Schema)]
pub struct KubeVirtMachines {
    /// Each machine's memory.
    #[schema(default = "4Gi", at = "compute.memory", check = at_least::<1>)]
    memory: Quantity,
    /// Each machine's processor cores.
    #[schema(default = 2, min = 1, at = "compute.cores")]
    cores: u16,
    /// Whether the memory and the cores are reserved in full.
    #[schema(default = "Burstable", at = "compute.qosClass")]
    qos_class: QosClass,
    /// Devices to pass through, such as GPUs: how many of each, by resource name.
    #[schema(max = 10, at = "hostDevices[deviceName].count", check = counts_are_positive, since = releases::HOST_DEVICES)]
    host_devices: BTreeMap<String, u16>,
    /// The labels of the nodes that may run the machines.
    #[schema(at = "nodeSelector")]
    node_selector: Labels,
    /// NetworkAttachmentDefinitions to attach, each as `namespace/name`.
    #[schema(max = 20, at = "additionalNetworks[].name")]
    additional_networks: Vec<NamespacedName>,
    /// Attach the pod network too.
    #[schema(default = true, at = "attachDefaultNetwork", check = has_a_network(additional_networks))]
    pub attach_default_network: bool,
    /// Each machine's disk.
    #[schema(block, at = "rootVolume")]
    pub root_volume: RootVolume,
}

#[derive(Clone, Debug, Schema)]
pub struct RootVolume {
    /// Its size, at least 16Gi.
    #[schema(default = "32Gi", at = "persistent.size", check = at_least::<16>)]
    size: Quantity,
    /// Its storage class, in the cluster that runs the machines. By default, that cluster's default.
    #[schema(at = "persistent.storageClass")]
    pub storage_class: Option<ObjectName>,
    /// Its access modes. Live migration needs `ReadWriteMany`.
    #[schema(at = "persistent.accessModes")]
    access_modes: BTreeSet<AccessMode>,
    /// Its volume mode.
    #[schema(at = "persistent.volumeMode")]
    volume_mode: Option<VolumeMode>,
    /// With `PVC`, the boot image is imported once and cloned for each machine.
    #[schema(at = "cacheStrategy.type")]
    cache_strategy: Option<CacheStrategy>,
}

#[derive(Clone, Copy, Debug, Choice)]
enum QosClass {
    Burstable,
    Guaranteed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Choice)]
#[expect(clippy::enum_variant_names, reason = "upstream's spelling")]
enum AccessMode {
    ReadWriteOnce,
    ReadWriteMany,
    ReadOnly,
    ReadWriteOncePod,
}

#[derive(Clone, Copy, Debug, Choice)]
enum VolumeMode {
    Filesystem,
    Block,
}

#[derive(Clone, Copy, Debug, Choice)]
enum CacheStrategy {
    None,
    #[schema(rename = "PVC")]
    Pvc,
}

fn counts_are_positive(devices: &BTreeMap<String, u16>) -> Result<(), String> {
    devices
        .iter()
        .find(|(_, count)| **count == 0)
        .map_or(Ok(()), |(name, _)| Err(format!("the count of {name} must be at least 1.")))
}

fn has_a_network(attach_default: &bool, additional: &[NamespacedName]) -> Result<(), String> {
    let isolated = !attach_default && additional.is_empty();
    if isolated { Err("can be false only if `additional_networks` has an entry.".to_owned()) } else { Ok(()) }
}

impl KubeVirtMachines {
    pub(super) fn constants() -> Json {
        json!({ "networkInterfaceMultiqueue": "Enable", "rootVolume": { "type": "Persistent" } })
    }
}
