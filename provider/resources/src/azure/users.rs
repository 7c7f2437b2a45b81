//! Helpers for the guards that keep an Azure resource from being deleted while it is in use.

use engine::azure::{Key, Kind};
use engine::kubernetes::Object;
use engine::{Context, in_use, possible_dependents};
use schema::{Diagnostic, Result};

use crate::hosted::HOSTED_CLUSTER;

/// The hosted clusters that a guard must consider.
pub async fn clusters(cx: &Context) -> Result<Vec<Object>> {
    possible_dependents(HOSTED_CLUSTER, cx).await
}

/// Whether the hosted cluster's field at `path` equals `text`. Azure's names and IDs ignore letter case.
pub fn names(cluster: &Object, path: &str, text: &str) -> bool {
    cluster.text(path).is_some_and(|found| found.to_lowercase() == text.to_lowercase())
}

/// Refuses to delete `parent` while it holds a child other than `ours`, because Azure would delete that child too.
pub async fn refuse_foreign_children(
    parent: &Key,
    kind: &Kind,
    ours: &str,
    cx: &Context,
) -> Result<Option<Diagnostic>> {
    let children = cx.azure()?.list(kind, &parent.id).await?.unwrap_or_default();
    let others = children.iter().filter(|child| !child.name().eq_ignore_ascii_case(ours));
    Ok(would_delete(parent, others.map(|child| format!("{} {}", kind.noun, child.name()))))
}

/// The refusal to delete `parent`, if others have added anything to it.
pub fn would_delete(parent: &Key, added: impl IntoIterator<Item = String>) -> Option<Diagnostic> {
    in_use(&format!("Deleting the {parent} would delete what others added:"), added)
}
