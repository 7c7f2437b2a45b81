//! Checks that several of these resources share.

use futures::future::try_join_all;
use tfplugin::{Diagnostic, Diagnostics, Result};

use super::kinds::{MULTI_CLUSTER_HUB, SUBSCRIPTION};
use crate::kubernetes::{Key, Object, Query, Snapshot};
use crate::lifecycle::{Context, Holder};

/// What a preflight may see of `queries`.
pub async fn survey(queries: impl IntoIterator<Item = Query>, cx: &Context<'_>) -> Result<Snapshot> {
    let cluster = &cx.kubernetes()?;
    let answers = queries.into_iter().map(|query| async move { cluster.survey(&query).await });
    Ok(try_join_all(answers).await?.into_iter().flatten().flatten().collect())
}

/// Before the create of an object of which a cluster has one, beside the operator that one of `packages` installs.
pub async fn singleton(key: &Key, packages: &[&str], cx: &Context<'_>) -> Result<Diagnostics> {
    let live = survey([key.kind.all(), SUBSCRIPTION.all()], cx).await?;
    let mut found = Diagnostics::default();
    for other in live.all(key.kind).filter(|other| other.key != *key) {
        let (other, id) = (&other.key, other.key.id());
        let detail = format!("{other} exists, and a cluster can have only one. Import it, with the ID {id:?}.");
        found.add(cx.obstacle("There is one already", detail));
    }
    let operators =
        live.all(SUBSCRIPTION).filter(|it| it.text("spec.name").is_some_and(|name| packages.contains(&name)));
    let homes: Vec<_> = operators.filter_map(|subscription| subscription.key.namespace.as_ref()).collect();
    if let (Some(home), Some(namespace)) = (homes.first(), &key.namespace)
        && !homes.contains(&namespace)
    {
        let detail = format!("The operator runs in {home}, and accepts its {} only there.", key.kind.name);
        found.add(cx.obstacle("The operator is in another namespace", detail).at("namespace"));
    }
    Ok(found)
}

/// Before the create of an engine or of its operator. It fails the plan, since the apply would find ACM's own object,
/// and advise importing it.
pub async fn engine_is_acms(cx: &Context<'_>) -> Result<Option<Diagnostic>> {
    let live = survey([MULTI_CLUSTER_HUB.all()], cx).await?;
    Ok(live.all(MULTI_CLUSTER_HUB).next().map(|hub| {
        let detail = format!("{} installs and upgrades the multicluster engine itself. Remove this resource.", hub.key);
        Diagnostic::error("ACM manages the engine", detail)
    }))
}

/// An object that stands in the way by being there.
pub fn holder(object: &Object) -> Holder {
    Holder { description: object.key.to_string(), terminating: object.is_terminating() }
}

/// `headline`, and under it the object's conditions that have something to say.
pub fn with_conditions(headline: String, object: &Object) -> String {
    let news = object.conditions().filter(|condition| !condition.message().is_empty());
    news.fold(headline, |text, condition| format!("{text}\n  {condition}"))
}

/// Whether `status.observedGeneration` has caught up with the spec.
pub fn is_observed(object: &Object) -> bool {
    object.number("status.observedGeneration").is_some_and(|seen| seen >= object.generation())
}
