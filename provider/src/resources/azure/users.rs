//! What would break, or be lost, with an Azure resource.

use tfplugin::{Diagnostic, Diagnostics, Result};

use crate::azure::{Key, Kind};
use crate::kubernetes::{Object, Snapshot};
use crate::lifecycle::{Context, Holder, in_use};
use crate::resources::hosted::HOSTED_CLUSTER;

/// The hosted clusters that a guard must consider. A guard that is not allowed to look refuses, though a plan only
/// warns of that. With no cluster configured there is nowhere to look, which is said in a warning.
pub async fn clusters(cx: &Context<'_>) -> Result<Vec<Object>> {
    const SUMMARY: &str = "Cannot tell whether hosted clusters use the resource";
    let Ok(cluster) = cx.kubernetes() else {
        let detail = "The provider has no `kubernetes` block, so it goes ahead without looking for them.";
        cx.report(Diagnostic::warning(SUMMARY, detail));
        return Ok(Vec::new());
    };
    if let Some(clusters) = cluster.survey(&HOSTED_CLUSTER.all()).await? {
        return Ok(clusters);
    }
    let detail = "That needs the right to list and watch hostedclusters.hypershift.openshift.io in all namespaces. \
                  Grant it, or apply `force_destroy = true` to go ahead without looking.";
    let refusal = cx.obstacle(SUMMARY, detail.to_owned());
    if !cx.is_planning() {
        return Err(refusal);
    }
    cx.report(refusal);
    Ok(Vec::new())
}

/// Refuses while a hosted cluster `depends` on what would go.
pub async fn refuse_clusters(
    deleting: bool,
    depends: impl Fn(&Object) -> bool,
    cx: &Context<'_>,
) -> Result<Diagnostics> {
    if !clusters(cx).await?.iter().any(&depends) {
        return Ok(Diagnostics::default());
    }
    let holders =
        |live: &Snapshot| live.all(HOSTED_CLUSTER).filter(|cluster| depends(cluster)).map(Holder::from).collect();
    cx.refuse_holders(deleting, vec![HOSTED_CLUSTER.all()], holders).await
}

/// Whether a cluster's field holds `text`, in any letter case.
pub fn names(cluster: &Object, path: &str, text: &str) -> bool {
    cluster.text(path).is_some_and(|found| found.to_lowercase() == text.to_lowercase())
}

/// Refuses to delete `parent` while it holds children besides `ours`: Azure would delete them with it.
pub async fn refuse_lodgers(parent: &Key, kind: &Kind, ours: &str, cx: &Context<'_>) -> Result<Option<Diagnostic>> {
    let children = cx.azure()?.list(kind, &parent.id).await?.unwrap_or_default();
    let others = children.iter().filter(|child| !child.name().eq_ignore_ascii_case(ours));
    Ok(would_delete(parent, others.map(|child| format!("{} {}", kind.noun, child.name()))))
}

/// The refusal to delete `parent`, if others have added anything to it.
pub fn would_delete(parent: &Key, added: impl IntoIterator<Item = String>) -> Option<Diagnostic> {
    in_use(&format!("Deleting the {parent} would delete what others added:"), added)
}
