//! The changes to device classes that lose something, or that the operator's webhook refuses.

use std::collections::BTreeMap;

use engine::Context;
use engine::values::DnsLabel;
use schema::{Diagnostic, Diagnostics, ErrorKind, Path, Result};

use super::super::kinds::SUBSCRIPTION;
use super::super::operator::packages::LVM_STORAGE;
use super::super::operator::version::minor_release_of;
use super::LvmCluster;
use super::device_class::DeviceClass;

type Classes = BTreeMap<DnsLabel, DeviceClass>;

/// Before this release, device classes and their lists of disks can only grow.
const SHRINKS_SINCE: (u64, u64) = (4, 21);

/// Refuses to remove the default device class, which no release of LVM Storage allows.
pub fn default_stays(before: &Classes, after: &Classes) -> Diagnostics {
    let removed = before.iter().filter(|(name, class)| class.default && !after.contains_key(*name));
    let refusal = |(name, _)| {
        let detail = format!(
            "LVM Storage cannot remove {name}, the default device class. Keep it or, from release 4.21, apply \
             `default = false` first."
        );
        Diagnostic::error("This cannot change", detail).of_kind(ErrorKind::Invalid).at(LvmCluster::DEVICE_CLASS)
    };
    removed.map(refusal).collect()
}

/// The volume groups and disks that the operator wipes.
pub fn losses(before: &Classes, after: &Classes) -> Vec<String> {
    let losses = before.iter().flat_map(|(name, old)| match after.get(name) {
        None => vec![format!("the volume group {name}, on every node")],
        Some(new) => {
            old.disks().difference(&new.disks()).map(|disk| format!("{disk}, from the volume group {name}")).collect()
        }
    });
    losses.collect()
}

/// Refuses the changes that the installed operator is too old for. If the operator's release cannot be seen, the check
/// is left to its webhook.
pub async fn suit_the_operator(before: &Classes, after: &LvmCluster, cx: &Context) -> Result<Diagnostics> {
    let changes = needing_recent_operator(before, &after.device_class);
    if changes.is_empty() {
        return Ok(Diagnostics::default());
    }
    let subscriptions =
        cx.kubernetes()?.list_for_check(&SUBSCRIPTION.all().within(&after.namespace)).await?.unwrap_or_default();
    let operator = subscriptions.iter().find(|subscription| subscription.text("spec.name") == Some(LVM_STORAGE));
    let installed = operator.and_then(|subscription| subscription.text("status.installedCSV"));
    let Some(csv) = installed.filter(|csv| minor_release_of(csv).is_some_and(|release| release < SHRINKS_SINCE)) else {
        return Ok(Diagnostics::default());
    };
    let refusal = |(path, change): (Path, String)| {
        let detail =
            format!("{csv} cannot {change}: that needs release 4.21. Undo the change, or upgrade the operator.");
        cx.error_at_apply("LVM Storage is too old for this change", detail).at(path)
    };
    Ok(changes.into_iter().map(refusal).collect())
}

/// The changes that need release 4.21. Each has the path of its attribute, and a phrase that follows "cannot".
fn needing_recent_operator(before: &Classes, after: &Classes) -> Vec<(Path, String)> {
    let mut changes = Vec::new();
    for (name, old) in before {
        let Some(new) = after.get(name) else {
            changes.push((LvmCluster::DEVICE_CLASS.into(), format!("remove the device class {name}")));
            continue;
        };
        let lists = [("paths", &old.paths, &new.paths), ("optional_paths", &old.optional_paths, &new.optional_paths)];
        for (list, old, new) in lists {
            let place = Path::from(LvmCluster::DEVICE_CLASS).key(name).join(list);
            if let Some(disk) = old.difference(new).next() {
                changes.push((place, format!("take {disk} out of `{list}`")));
            } else if old.is_empty() && !new.is_empty() {
                changes.push((place, format!("add `{list}` to a device class that was made without")));
            }
        }
    }
    changes
}
