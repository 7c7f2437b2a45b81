//! `hcp_storage_class`.

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde_json::{Map, Value as Json, json};
use tfplugin::{Choice, Draft, Result, Schema};

use crate::kubernetes::{Kind, Object, Query, STORAGE_CLASS, Snapshot, mapping};
use crate::lifecycle::{Context, Definition, Dependents, KubeResource, Metadata, Readiness, marks, unmanaged_settings};
use crate::resources::hosted::needs;
use crate::resources::storage::{DEFAULT_MARK, DEFAULT_MARKS, default_marks};
use crate::values::{ObjectName, put};

/// A StorageClass, and with `default` the cluster's only default one. Replacing or destroying it leaves its volumes.
/// A destroy is refused while a hosted cluster takes its volumes from it.
#[derive(Clone, Debug, Schema)]
pub struct StorageClass {
    /// The name of the class.
    #[schema(identity)]
    name: ObjectName,
    /// The driver that makes the volumes, such as `topolvm.io` for LVM Storage.
    #[schema(immutable, min = 1, at = "provisioner")]
    storage_provisioner: String,
    /// Settings for the driver.
    #[schema(immutable, exact, at = "parameters")]
    parameters: BTreeMap<String, String>,
    /// When a claim gets its volume: at once, or when its first pod has a node.
    #[schema(immutable, default = "Immediate", at = "volumeBindingMode")]
    volume_binding_mode: BindingMode,
    /// What happens to a volume when its claim is deleted.
    #[schema(immutable, default = "Delete", at = "reclaimPolicy")]
    reclaim_policy: ReclaimPolicy,
    /// Let claims grow.
    #[schema(default = true, at = "allowVolumeExpansion")]
    allow_volume_expansion: bool,
    /// Options with which the volumes are mounted.
    #[schema(at = "mountOptions")]
    mount_options: Vec<String>,
    /// Serve the claims that name no class. Every other class then loses its default mark, and destroy does not give
    /// that back.
    #[schema(default = false, check = is_only_mark(metadata))]
    default: bool,
    /// A set of nodes on which volumes may be made. By default, all nodes.
    #[schema(block, at = "allowedTopologies")]
    allowed_topology: Vec<Topology>,
    #[schema(flatten)]
    metadata: Metadata,
}

#[derive(Clone, Debug, Schema)]
struct Topology {
    /// The values that each of these labels of a node may have, such as zones for `topology.kubernetes.io/zone`.
    #[schema(required, min = 1, at = "matchLabelExpressions[key].values")]
    labels: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum BindingMode {
    Immediate,
    WaitForFirstConsumer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
enum ReclaimPolicy {
    Delete,
    Retain,
}

fn is_only_mark(_: &bool, metadata: &Metadata) -> Result<(), String> {
    let mark = metadata.annotations.keys().find(|key| DEFAULT_MARKS.contains(&&***key));
    mark.map_or(Ok(()), |mark| Err(format!("set this in place of the annotation {mark}.")))
}

/// Taking the mark from a class that another resource keeps as the default would start a tug of war.
fn is_managed(class: &Object) -> bool {
    class.annotation(marks::ATTEMPT).is_some()
}

impl StorageClass {
    /// Kubernetes accepts several defaults, and silently picks the newest.
    fn rivals<'a>(&'a self, live: &'a Snapshot) -> impl Iterator<Item = &'a Object> {
        let others = live.all(STORAGE_CLASS).filter(|class| self.default && class.key.name != *self.name);
        others.filter(|class| default_marks(class).next().is_some())
    }
}

#[async_trait]
impl Definition for StorageClass {
    const TYPE: &'static str = "hcp_storage_class";
    const CAN_BE_IN_USE: bool = true;
    type Outputs = ();

    async fn dependents(&self, _: &Context) -> Result<Option<Dependents<'_>>> {
        Ok(Some(needs::clusters_with_volumes(|class| class.key.name == *self.name).surviving_recreation()))
    }

    async fn lost_by_replacement(&self, cx: &Context) -> Result<Vec<String>> {
        unmanaged_settings(self, cx).await
    }
}

#[async_trait]
impl KubeResource for StorageClass {
    const KIND: Kind = STORAGE_CLASS;
    const LISTED: bool = true;

    fn render(&self) -> Json {
        let mut class = mapping::render(self);
        if self.default {
            put(&mut class, "metadata.annotations", json!({ DEFAULT_MARK: "true" }));
        }
        class
    }

    fn read_rest(seen: &mut Draft<Self>, _: Option<&Self>, main: &Object, _: &Snapshot) {
        seen.set(Self::DEFAULT, main.annotation(DEFAULT_MARK) == Some("true"));
        seen.set(Self::ALLOW_VOLUME_EXPANSION, main.at("allowVolumeExpansion") == true);
    }

    fn related(&self) -> Vec<Query> {
        self.default.then(|| STORAGE_CLASS.all()).into_iter().collect()
    }

    fn drift(&self, live: &Snapshot) -> Vec<String> {
        self.rivals(live).map(|rival| format!("{} is a default too.", rival.key)).collect()
    }

    fn readiness(&self, _: &Object, live: &Snapshot) -> Readiness {
        let verdict = |rival: &Object| match is_managed(rival) {
            true => Readiness::Failed(format!("{} sets `default = true` too. Set it on one class only.", rival.key)),
            false => Readiness::Pending(format!("{} is still a default.", rival.key)),
        };
        self.rivals(live).map(verdict).collect()
    }

    /// This comes after the class is marked: LVM Storage takes the mark back whenever no other class has it.
    async fn react(&self, live: &Snapshot, cx: &Context) -> Result<()> {
        for rival in self.rivals(live).filter(|rival| !is_managed(rival)) {
            let cleared: Map<_, _> = default_marks(rival).map(|mark| (mark.to_owned(), "false".into())).collect();
            cx.kubernetes()?.patch(rival, json!({ "metadata": { "annotations": cleared } })).await?;
        }
        Ok(())
    }
}
