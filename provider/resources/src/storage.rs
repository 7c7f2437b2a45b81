//! Which StorageClass serves a volume.

use engine::Context;
use engine::kubernetes::{Object, STORAGE_CLASS};
use engine::values::ObjectName;

use crate::platform::planned_lvm_classes;

pub const DEFAULT_MARK: &str = "storageclass.kubernetes.io/is-default-class";
/// Both spellings of the annotation, since Kubernetes still honours the older spelling.
pub const DEFAULT_MARKS: [&str; 2] = [DEFAULT_MARK, "storageclass.beta.kubernetes.io/is-default-class"];

/// The annotations that make `class` a default class.
pub fn default_marks(class: &Object) -> impl Iterator<Item = &'static str> {
    DEFAULT_MARKS.into_iter().filter(|mark| class.annotation(mark) == Some("true"))
}

/// Says why no class would serve a volume that asks for `wanted`, or for the default class if `wanted` is `None`.
/// Returns `None` if a class would. In a plan, the classes that the same apply makes count too.
pub fn missing_class(wanted: Option<&ObjectName>, existing: &[Object], cx: &Context) -> Option<String> {
    let classes = [existing, &cx.planned_objects(STORAGE_CLASS), &planned_lvm_classes(cx)].concat();
    let names: Vec<_> = existing.iter().map(|class| class.key.name.as_str()).collect();
    match wanted {
        Some(name) => classes
            .iter()
            .all(|class| class.key.name != **name)
            .then(|| format!("the management cluster has no storage class {name}. It has {names:?}.")),
        None => classes
            .iter()
            .all(|class| default_marks(class).next().is_none())
            .then(|| format!("is not set, and the management cluster has no default storage class. It has {names:?}.")),
    }
}
