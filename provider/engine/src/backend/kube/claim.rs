//! Who may resume an unfinished create.
//!
//! If the object is marked as held, only the state that holds it may. Otherwise anybody may, unless the run that began
//! the create is still alive. To find that out, the new create writes a *claim* on the object and waits. A create that
//! is still running rejects the claim by removing it.

use std::time::Duration;

use schema::Result;
use serde_json::json;
use tokio::time::timeout;

use super::marks::{self, CLAIM, HELD, NOT_HELD, UNFINISHED};
use crate::kubernetes::{Key, Object, Snapshot};
use crate::{Context, Namesake, Ownership, Progress, Readiness};

/// The longest that a running create is given to reject a claim. Its watch usually shows it the claim within
/// milliseconds.
const TIME_TO_REJECT: Duration = Duration::from_secs(10);

/// Looks for an existing object at `key`, for a plan. It lists the whole namespace, because that list is cached:
/// planning 200 clusters then costs one request. A user who may not list gets a read by name.
pub async fn namesake(key: &Key, cx: &Context) -> Result<Option<Namesake>> {
    let cluster = cx.kubernetes()?;
    let siblings = key.namespace.iter().fold(key.kind.all(), |all, namespace| all.within(namespace));
    let objects = match cluster.list_for_check(&siblings).await? {
        Some(objects) => objects,
        None => cluster.list_for_check(&key.clone().into()).await?.unwrap_or_default(),
    };
    let main = objects.iter().find(|object| object.key == *key);
    Ok(main.map(|main| Namesake { id: key.id(), label: key.to_string(), marks: marks::of(main) }))
}

/// Marks the object of an unfinished create as held by a state, or as free to be resumed. It does nothing unless
/// `ownership` owns the object.
pub async fn mark_held(key: &Key, ownership: &Ownership, held: bool, cx: &Context) -> Result<()> {
    let cluster = cx.kubernetes()?;
    let flag = if held { HELD } else { NOT_HELD };
    let needs_flag =
        |main: &Object| ownership.owns(&marks::of(main), false) && main.annotation(UNFINISHED) != Some(flag);
    if let Some(main) = cluster.get(key).await?.filter(needs_flag) {
        cluster.patch(&main, json!({ "metadata": { "annotations": { UNFINISHED: flag } } })).await?;
    }
    Ok(())
}

/// Whether the run that left the object unfinished is dead. It writes a claim on the object, and waits to see whether a
/// running create removes the claim: see [`reject_claim`].
pub async fn is_abandoned(key: &Key, claimant: &Ownership, cx: &Context) -> Result<bool> {
    let cluster = cx.kubernetes()?;
    let Some(main) = cluster.get(key).await? else { return Ok(false) };
    let claimed = cluster.patch(&main, json!({ "metadata": { "annotations": { CLAIM: claimant.attempt } } })).await?;
    let claim_stands = |main: &Object| {
        main.annotation(CLAIM) == claimant.attempt.as_deref() && marks::of(main).progress == Progress::Unfinished
    };
    let is_answered = |live: &Snapshot| match live.get(key).is_some_and(claim_stands) {
        true => Readiness::Pending(format!(
            "{key} is unfinished. Waiting to hear whether another run is still creating it."
        )),
        false => Readiness::Ready,
    };
    let answer = cx.watch_after(vec![key.clone().into()], &Snapshot::from_iter([claimed]))?.until(is_answered);
    let patience = cx.grace_period()?.clamp(Duration::from_secs(1), TIME_TO_REJECT);
    match timeout(patience, answer).await {
        Ok(answer) => answer.map(|_| false),
        // No change was seen, but the watch may have been broken all along. Read the object to make sure.
        Err(_) => Ok(cluster.get(key).await?.as_ref().is_some_and(claim_stands)),
    }
}

/// Removes another run's claim from the object, which tells that run that this create is still alive.
pub async fn reject_claim(main: &Object, ownership: &Ownership, cx: &Context) -> Result<()> {
    let is_claimed = main.annotation(CLAIM).is_some_and(|claimant| Some(claimant) != ownership.attempt.as_deref());
    if is_claimed && ownership.is_creating() && ownership.owns(&marks::of(main), false) {
        cx.kubernetes()?.patch(main, json!({ "metadata": { "annotations": { CLAIM: null } } })).await?;
    }
    Ok(())
}
