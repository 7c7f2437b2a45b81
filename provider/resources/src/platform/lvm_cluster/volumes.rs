//! The volumes that live on an LVMCluster. The operator has a guard of its own, but that guard misses volumes whose
//! StorageClass the operator did not make.

use engine::Blocker;
use engine::kubernetes::{Object, Query, STORAGE_CLASS, Snapshot};

use super::super::kinds::PERSISTENT_VOLUME;

pub const DRIVER: &str = "topolvm.io";

pub fn queries() -> Vec<Query> {
    vec![PERSISTENT_VOLUME.all(), STORAGE_CLASS.all()]
}

/// The volumes of the device classes for which `is_affected` is true. A volume whose device class cannot be found
/// counts too.
pub fn blockers(live: &Snapshot, is_affected: impl Fn(&str) -> bool) -> Vec<Blocker> {
    let volumes = live.all(PERSISTENT_VOLUME).filter(|volume| volume.at("spec.csi.driver") == DRIVER);
    volumes.filter(|volume| device_class(volume, live).is_none_or(&is_affected)).map(describe).collect()
}

fn device_class<'a>(volume: &Object, live: &'a Snapshot) -> Option<&'a str> {
    let class = live.get(&STORAGE_CLASS.named(volume.text("spec.storageClassName")?))?;
    class.at("parameters").get("topolvm.io/device-class")?.as_str()
}

fn describe(volume: &Object) -> Blocker {
    let claim = volume.text("spec.claimRef.namespace").zip(volume.text("spec.claimRef.name"));
    let claim = claim.map(|(namespace, name)| format!(", of the claim {namespace}/{name}")).unwrap_or_default();
    let terminating = match volume.text("status.phase") {
        Some("Bound") => false,
        Some("Released") if volume.at("spec.persistentVolumeReclaimPolicy") == "Delete" => true,
        _ => volume.is_terminating(),
    };
    Blocker { description: format!("{}{claim}", volume.key), terminating }
}
