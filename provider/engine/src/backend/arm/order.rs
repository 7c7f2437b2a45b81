//! Working on all parts at once, as far as their dependencies allow.

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use schema::{Diagnostic, Result};

use super::{Inventory, Part};
use crate::azure::Object;
use crate::messages::listing;

/// Starts `work` on each part as soon as the parts that it `waits_for` are done, and records the resulting object in
/// `live`.
///
/// After a failure no more work starts. Work that is running is awaited, so that no write takes effect after the error
/// has been reported.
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
            let job = work(part, live.object_for(part).cloned());
            running.push(async move { (part, job.await) });
        }
        match running.next().await {
            Some((part, Ok(object))) => {
                // If an assignment of another name grants the role, `live` has it under its own key. Do not record it
                // under this part's key too.
                let is_its_own = |found: &Object| !part.is_grant() || found.parse("id") == Some(part.key.id.clone());
                live.record(&part.key, object.filter(is_its_own));
                unfinished.retain(|other| other.key != part.key);
            }
            Some((_, Err(error))) => outcome = outcome.and(Err(error)),
            None => return outcome.and_then(|()| check_none_left(&waiting)),
        }
    }
}

/// Fails if parts are still waiting although nothing runs, which means that their dependencies form a cycle.
fn check_none_left(waiting: &[&Part]) -> Result<()> {
    let heading = "These wait for each other, so none of them was changed. This is a fault of the provider.";
    let stuck = listing(heading, waiting.iter().map(|part| &part.key));
    stuck.map_or(Ok(()), |detail| Err(Diagnostic::error("Azure objects depend on each other", detail)))
}

#[cfg(test)]
mod tests {
    use schema::Text;
    use serde_json::json;

    use super::*;
    use crate::azure::Account;
    use crate::azure::kind::{PUBLIC_IP, group};
    use crate::values::Guid;

    #[tokio::test]
    async fn a_cycle_is_an_error_that_names_its_parts() {
        let subscription = Guid::parse("11111111-1111-1111-1111-111111111111").unwrap();
        let key = |name| PUBLIC_IP.under(&group(&subscription, "group").id, name);
        let parts = [("first", "second"), ("second", "first"), ("free", "absent")]
            .map(|(name, needed)| Part::new(key(name), json!({ "id": key(needed).id })));
        let mut live =
            Inventory::new(Account { tenant: subscription.clone(), subscription: subscription.clone(), cloud: "" });
        let make = async |_, _| Ok(Some(Object::new(json!({}))));
        let error = concurrently(parts.iter().collect(), Part::depends_on, &mut live, make).await.unwrap_err();
        assert_eq!(["first", "second", "free"].map(|name| error.detail.contains(name)), [true, true, false]);
        assert_eq!(parts.each_ref().map(|part| live.get(&part.key).is_some()), [false, false, true]);
    }
}
