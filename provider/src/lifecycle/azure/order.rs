//! Working on all parts at once, as far as their dependencies allow.

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tfplugin::Result;

use super::{Inventory, Part};
use crate::azure::Object;

/// Starts `work` on each part as soon as it waits for no other, and records the object that it leaves.
/// After a failure nothing more starts, and what runs gets its answer, so that no write lands after the report.
pub async fn concurrently<'a, F: Future<Output = Result<Option<Object>>>>(
    mut waiting: Vec<&'a Part>,
    waits_for: impl Fn(&Part, &Part) -> bool,
    live: &mut Inventory,
    work: impl Fn(&'a Part, Option<Object>) -> F,
) -> Result<()> {
    let mut unfinished = waiting.clone();
    let mut running = FuturesUnordered::new();
    let mut outcome = Ok(());
    loop {
        let is_free = |part: &Part| !unfinished.iter().any(|other| other.key != part.key && waits_for(part, other));
        for part in waiting.extract_if(.., |part| outcome.is_ok() && is_free(part)) {
            let job = work(part, live.fulfilment(part).cloned());
            running.push(async move { (part, job.await) });
        }
        match running.next().await {
            Some((part, Ok(object))) => {
                // A grant that exists under another name is recorded there.
                let is_its_own = |found: &Object| !part.is_grant() || found.parse("id") == Some(part.key.id.clone());
                live.record(&part.key, object.filter(is_its_own));
                unfinished.retain(|other| other.key != part.key);
            }
            Some((_, Err(error))) => outcome = outcome.and(Err(error)),
            None => return outcome,
        }
    }
}
