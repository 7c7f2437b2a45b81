//! Waiting until a resource says that it is ready.

use tfplugin::{Diagnostic, Result};

use super::{KubeResource, Role, claim};
use crate::kubernetes::{Query, Snapshot};
use crate::lifecycle::decision::Refusal;
use crate::lifecycle::{Context, Ownership, Readiness};

pub async fn wait<R: KubeResource>(
    resource: &R,
    live: &mut Snapshot,
    ownership: &Ownership,
    cx: &Context<'_>,
) -> Result<()> {
    let key = resource.key();
    let uid = live.get(&key).and_then(|main| main.uid().map(str::to_owned));
    let judge = |live: &Snapshot| match live.get(&key).filter(|main| main.uid() == uid.as_deref()) {
        Some(main) if main.is_terminating() => Err(Refusal::terminating(&main.deletion_progress())),
        Some(main) => Ok(resource.readiness(main, live)),
        None => {
            Err(Diagnostic::error("The object is gone", format!("{key} was deleted while the provider waited for it.")))
        }
    };
    let watched = resource.watched();
    // The replies to the writes may settle it, without a watch.
    if watched.is_empty() && judge(live)? == Readiness::Ready {
        return Ok(());
    }
    let followers = resource.parts(live).into_iter().filter(|part| part.role == Role::Follower).map(|part| part.key);
    let own: Vec<_> = followers.chain([key.clone()]).collect();
    // An update may not have written them all.
    let written = own.iter().filter(|_| ownership.is_creating()).filter_map(|key| live.get(key)).cloned().collect();
    let queries = own.into_iter().map(Query::from).chain(resource.related()).chain(watched);
    let mut waiter = cx.watch_after(queries.collect(), &written)?;
    loop {
        let latest = waiter.next().await?;
        let readiness = judge(&latest)?;
        if let Some(main) = latest.get(&key) {
            claim::object_to_claim(main, ownership, cx).await?;
        }
        resource.react(&latest, cx).await?;
        let done = waiter.is_done(readiness);
        live.update(latest);
        if done {
            return Ok(());
        }
    }
}
