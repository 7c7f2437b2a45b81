//! `hcp_lvm_cluster`.

mod changes;
mod device_class;
mod volumes;

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use device_class::{DeviceClass, are_compatible};
use engine::kubernetes::{Object, STORAGE_CLASS, Snapshot, mapping};
use engine::values::{DnsLabel, ObjectName, find, put};
use engine::{
    Context, Definition, Dependents, InUse, KubeResource, MainObject, Metadata, Protection, Readiness, Reading,
    Successor, Type,
};
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Path, Result, Schema, Value};
use serde_json::{Value as Json, json};

use super::checks::{singleton, with_conditions};
use super::kinds::LVM_CLUSTER;
use super::operator::packages::LVM_STORAGE;
use crate::hosted::needs;
use crate::storage::DEFAULT_MARK;

const DEVICE_CLASSES: &str = "spec.storage.deviceClasses";

/// LVM Storage: volume groups on the nodes' own disks. Destroy erases them, so it is refused while any volume of the
/// driver `topolvm.io` exists, whatever its StorageClass.
#[derive(Clone, Debug, Schema)]
pub struct LvmCluster {
    /// The name of the LVMCluster. A cluster can have one.
    #[schema(identity, default = "lvmcluster")]
    name: ObjectName,
    /// The namespace of the operator.
    #[schema(identity, default = "openshift-lvm-storage")]
    namespace: DnsLabel,
    /// A volume group on each selected node, named after the block's label. The operator makes the StorageClass
    /// `lvms-<label>` for it. Removing a device class needs LVM Storage 4.21, and the default device class cannot be
    /// removed.
    #[schema(block, required, max = 100, check = are_compatible)]
    device_class: BTreeMap<DnsLabel, DeviceClass>,
    #[schema(flatten)]
    metadata: Metadata,
}

#[derive(Debug, Schema)]
pub struct Storage {
    /// The StorageClass that the operator makes for each device class.
    #[schema(follows(device_class))]
    storage_classes: BTreeMap<String, String>,
}

fn class_name(device_class: &str) -> String {
    format!("lvms-{device_class}")
}

/// The StorageClasses that the operator will make for the LVMClusters of this plan. That of the default device class
/// becomes the cluster's default if it has none.
pub fn planned_lvm_classes(cx: &Context) -> Vec<Object> {
    let clusters = cx.planned_objects(LVM_CLUSTER);
    let classes = clusters.iter().flat_map(|cluster| cluster.items(DEVICE_CLASSES)).filter_map(|device_class| {
        let name = class_name(find(device_class, "name").as_str()?);
        let annotations = json!({ DEFAULT_MARK: find(device_class, "default").to_string() });
        let class = json!({ "metadata": { "name": name, "annotations": annotations } });
        Some(Object::new(STORAGE_CLASS, class))
    });
    classes.collect()
}

impl Storage {
    fn of<'a>(device_classes: impl Iterator<Item = &'a str>) -> Draft<Self> {
        let storage_classes = device_classes.map(|name| (name.to_owned(), class_name(name))).collect();
        Draft::from(&Self { storage_classes })
    }
}

#[async_trait]
impl Definition for LvmCluster {
    const TYPE: Type<Self> = Type {
        protection: Protection::Always,
        in_use: Some(&Users),
        timeout: Duration::from_mins(15),
        ..Type::named("hcp_lvm_cluster")
    };
    type Outputs = Storage;

    fn predict(inputs: &mut Draft<Self>, _: Option<&Draft<Storage>>) -> Draft<Storage> {
        match inputs.labelled(Self::DEVICE_CLASS) {
            classes if classes.is_empty() => Draft::unknown(),
            classes => Storage::of(classes.iter().map(|(name, _)| name.as_str())),
        }
    }

    fn validate_update(&self, _: &Draft<Storage>, next: &Draft<Self>) -> Diagnostics {
        let switched = next.labelled(Self::DEVICE_CLASS).into_iter().filter(|(name, next)| {
            let before = self.device_class.iter().find(|(label, _)| ***label == **name);
            before
                .zip(next.get(DeviceClass::USE_ALL_DISKS))
                .is_some_and(|((_, before), all)| before.use_all_disks != all)
        });
        let detail = "LVM Storage cannot switch a device class between all disks and listed ones. Undo the change.";
        let refusal = |(name, _): (String, _)| {
            Diagnostic::error("This cannot change", detail)
                .of_kind(ErrorKind::Invalid)
                .at(Path::from(Self::DEVICE_CLASS).key(&name))
        };
        let mut found: Diagnostics = switched.map(refusal).collect();
        if let Some(next) = next.get(Self::DEVICE_CLASS) {
            found.add(changes::default_stays(&self.device_class, &next));
        }
        found
    }

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        match prior {
            None => singleton(self, &[LVM_STORAGE], cx).await,
            Some(prior) => changes::suit_the_operator(&prior.device_class, self, cx).await,
        }
    }

    async fn losses(&self, successor: Successor<'_, Self>, _: &Context) -> Result<Vec<String>> {
        let Successor::Update(next) = successor else { return Ok(Vec::new()) };
        Ok(next.get(Self::DEVICE_CLASS).map(|next| changes::losses(&self.device_class, &next)).unwrap_or_default())
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<LvmCluster> for Users {
    async fn dependents<'a>(&self, _: &'a LvmCluster, _: &Context) -> Result<Option<Dependents<'a>>> {
        Ok(Some(needs::clusters_with_volumes(|class| class.at("provisioner") == volumes::DRIVER)))
    }

    async fn ensure_unused(&self, lvm: &LvmCluster, next: Option<&LvmCluster>, cx: &Context) -> Result<Diagnostics> {
        let Some(next) = next else {
            return cx.refuse_if_blocked(true, volumes::queries(), |live| volumes::blockers(live, |_| true)).await;
        };
        let shrinking = lvm.device_class.iter().filter(|(name, class)| {
            next.device_class.get(*name).is_none_or(|next| !class.disks().is_subset(&next.disks()))
        });
        let shrinking: Vec<&str> = shrinking.map(|(name, _)| &**name).collect();
        if shrinking.is_empty() {
            return Ok(Diagnostics::default());
        }
        let blockers = |live: &Snapshot| volumes::blockers(live, |class| shrinking.contains(&class));
        cx.refuse_if_blocked(false, volumes::queries(), blockers).await
    }
}

impl KubeResource for LvmCluster {
    const MAIN: MainObject<Self> = MainObject { named_list: Some(DEVICE_CLASSES), ..MainObject::of(LVM_CLUSTER) };

    fn render(&self) -> Json {
        let mut cluster = mapping::render(self);
        put(&mut cluster, DEVICE_CLASSES, self.device_class.iter().map(|(name, class)| class.render(name)).collect());
        cluster
    }

    fn read(reading: &mut Reading<Self>, _: Option<&Self>, main: &Object, _: &Snapshot) {
        let read = |class| Some((find(class, "name").as_str()?.to_owned(), DeviceClass::read(class).into()));
        reading
            .inputs
            .set_raw(Self::DEVICE_CLASS, main.items(DEVICE_CLASSES).iter().filter_map(read).collect::<Value>());
    }

    fn outputs(&self, _: Option<&Object>, _: &Snapshot) -> Draft<Storage> {
        Storage::of(self.device_class.keys().map(|name| &**name))
    }

    /// The status has no `observedGeneration`, so `Ready` may be about an earlier spec. It counts only once the status
    /// shows every device class with all of its disks.
    fn readiness(&self, main: &Object, _: &Snapshot) -> Readiness {
        let state = main.text("status.state").unwrap_or("not seen by the operator yet");
        let mut news = with_conditions(format!("{} is {state}.", main.key), main);
        let mut is_ready = state == "Ready";
        for (name, class) in &self.device_class {
            let status = main.items("status.deviceClassStatuses").iter().find(|status| *find(status, "name") == **name);
            let nodes = status.and_then(|status| find(status, "nodeStatus").as_array()).map_or(&[][..], Vec::as_slice);
            if nodes.is_empty() {
                is_ready = false;
                news += &format!("\n  No node has the volume group {name} yet.");
            }
            for node in nodes {
                let [host, status, reason] =
                    ["node", "status", "reason"].map(|it| find(node, it).as_str().unwrap_or_default());
                let disks = find(node, "devices").as_array().map_or(0, Vec::len);
                if status != "Ready" || disks < class.paths.len() {
                    is_ready = false;
                    news += &format!("\n  {name} on {host} is {status}, with {disks} disk(s). {reason}");
                }
            }
        }
        match state {
            "Failed" | "Degraded" => Readiness::Failed(format!(
                "{news}\nEach of `paths` must be an unused disk, with no partition or file system, on every selected node."
            )),
            _ if is_ready => Readiness::Ready,
            _ => Readiness::Pending(news),
        }
    }
}
