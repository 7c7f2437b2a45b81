//! What would break, or be lost, with an Azure resource.

use tfplugin::{Diagnostic, Diagnostics, Result};

use crate::azure::{Key, Kind};
use crate::kubernetes::{Object, Snapshot};
use crate::lifecycle::{Context, Holder, in_use};
use crate::resources::hosted::HOSTED_CLUSTER;

/// The hosted clusters that the provider can see: none without a `kubernetes` block, or without the right to list them.
pub async fn clusters(cx: &Context<'_>) -> Result<Vec<Object>> {
    let Ok(cluster) = cx.kubernetes() else { return Ok(Vec::new()) };
    Ok(cluster.survey(&HOSTED_CLUSTER.all()).await?.unwrap_or_default())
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
    let heading = format!("Deleting the {parent} would delete what others added:");
    Ok(in_use(&heading, others.map(|child| format!("{} {}", kind.noun, child.name()))))
}
