//! `hcp_storage_class`.

use std::collections::BTreeMap;

use async_trait::async_trait;
use engine::kubernetes::{Object, STORAGE_CLASS, Snapshot, mapping};
use engine::values::{ObjectName, put};
use engine::{
    Context, Definition, Dependents, InUse, KubeResource, MainObject, Metadata, Readiness, Reading, Related, Successor,
    Type, marks, unmanaged_settings,
};
use schema::{Choice, Result, Schema};
use serde_json::{Map, Value as Json, json};

use crate::hosted::needs;
use crate::storage::{DEFAULT_MARK, DEFAULT_MARKS, default_marks};

/// A StorageClass. With `default`, it is the cluster's only default class. Replacing or destroying the class leaves its
/// volumes in place. A destroy is refused while a hosted cluster takes its volumes from the class.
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
    /// Make this the class for claims that name no class. Every other class then stops being a default, and a destroy
    /// does not undo that.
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
    /// For each of these node labels, the values that a node may have. An example is a list of zones for
    /// `topology.kubernetes.io/zone`.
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

/// Whether the provider made the class. Such a class keeps its default annotation: if two resources each removed the
/// other's, every apply would undo the last.
fn is_managed(class: &Object) -> bool {
    class.annotation(marks::ATTEMPT).is_some()
}

impl StorageClass {
    /// The other classes that are marked as default, if this class should be the default. Kubernetes accepts several
    /// defaults, and silently picks the newest.
    fn other_defaults<'a>(&'a self, live: &'a Snapshot) -> impl Iterator<Item = &'a Object> {
        let others = live.all(STORAGE_CLASS).filter(|class| self.default && class.key.name != *self.name);
        others.filter(|class| default_marks(class).next().is_some())
    }
}

#[async_trait]
impl Definition for StorageClass {
    const TYPE: Type<Self> = Type { in_use: Some(&Users), ..Type::named("hcp_storage_class") };
    type Outputs = ();

    async fn losses(&self, successor: Successor<'_, Self>, cx: &Context) -> Result<Vec<String>> {
        let Successor::Replacement = successor else { return Ok(Vec::new()) };
        unmanaged_settings(self, cx).await
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<StorageClass> for Users {
    async fn dependents<'a>(&self, storage_class: &'a StorageClass, _: &Context) -> Result<Option<Dependents<'a>>> {
        Ok(Some(needs::clusters_with_volumes(|class| class.key.name == *storage_class.name).surviving_recreation()))
    }
}

#[async_trait]
impl KubeResource for StorageClass {
    const MAIN: MainObject<Self> =
        MainObject { is_listed: true, operator_keys: &DEFAULT_MARKS, ..MainObject::of(STORAGE_CLASS) };

    fn render(&self) -> Json {
        let mut class = mapping::render(self);
        if self.default {
            put(&mut class, "metadata.annotations", json!({ DEFAULT_MARK: "true" }));
        }
        class
    }

    fn related(&self) -> Related {
        Related::always(self.default.then(|| STORAGE_CLASS.all()))
    }

    fn read(reading: &mut Reading<Self>, prior: Option<&Self>, main: &Object, live: &Snapshot) {
        reading.inputs.set(Self::DEFAULT, main.annotation(DEFAULT_MARK) == Some("true"));
        reading.inputs.set(Self::ALLOW_VOLUME_EXPANSION, main.at("allowVolumeExpansion") == true);
        let other_defaults = prior.into_iter().flat_map(|class| class.other_defaults(live));
        reading.drift.extend(other_defaults.map(|other| format!("{} is a default too.", other.key)));
    }

    fn readiness(&self, _: &Object, live: &Snapshot) -> Readiness {
        let verdict = |other: &Object| match is_managed(other) {
            true => Readiness::Failed(format!("{} sets `default = true` too. Set it on one class only.", other.key)),
            false => Readiness::Pending(format!("{} is still a default.", other.key)),
        };
        self.other_defaults(live).map(verdict).collect()
    }

    /// Removes the default annotation from the other classes. This must come after this class has the annotation,
    /// because LVM Storage makes its own class the default again whenever there is none.
    async fn on_wait(&self, live: &Snapshot, cx: &Context) -> Result<()> {
        for other in self.other_defaults(live).filter(|other| !is_managed(other)) {
            let cleared: Map<_, _> = default_marks(other).map(|mark| (mark.to_owned(), "false".into())).collect();
            cx.kubernetes()?.patch(other, json!({ "metadata": { "annotations": cleared } })).await?;
        }
        Ok(())
    }
}
