//! Waiting until a resource says that it is ready.

use schema::{Diagnostic, ErrorKind, Result};

use super::{KubeResource, Related, Role, claim};
use crate::kubernetes::{Query, Snapshot};
use crate::{Context, Ownership, Readiness, Refusal};

pub async fn wait<R: KubeResource>(
    resource: &R,
    live: &mut Snapshot,
    ownership: &Ownership,
    cx: &Context,
) -> Result<()> {
    let key = resource.key();
    let uid = live.get(&key).and_then(|main| main.uid().map(str::to_owned));
    let judge = |live: &Snapshot| match live.get(&key).filter(|main| main.uid() == uid.as_deref()) {
        Some(main) if main.is_terminating() => Err(Refusal::terminating(&main.deletion_progress())),
        Some(main) => Ok(resource.readiness(main, live)),
        None => {
            Err(Diagnostic::error("The object is gone", format!("{key} was deleted while the provider waited for it."))
                .of_kind(ErrorKind::Conflict))
        }
    };
    let Related { always, for_readiness } = resource.related();
    // The replies to the writes may show already that the resource is ready, which saves a watch.
    if for_readiness.is_empty() && judge(live)? == Readiness::Ready {
        return Ok(());
    }
    let followers = resource.parts(live).into_iter().filter(|part| part.role == Role::Follower).map(|part| part.key);
    let own: Vec<_> = followers.chain([key.clone()]).collect();
    // A create has just written all of these, so the watch can start from the replies. An update may have left some
    // unwritten, and its copies of them may be old.
    let written = own.iter().filter(|_| ownership.is_creating()).filter_map(|key| live.get(key)).cloned().collect();
    let queries = own.into_iter().map(Query::from).chain(always).chain(for_readiness);
    let mut waiter = cx.watch_after(queries.collect(), &written)?;
    loop {
        let latest = waiter.next().await?;
        let readiness = judge(&latest)?;
        if let Some(main) = latest.get(&key) {
            claim::reject_claim(main, ownership, cx).await?;
        }
        resource.on_wait(&latest, cx).await?;
        let done = waiter.is_done(readiness);
        live.update(latest);
        if done {
            return Ok(());
        }
    }
}
