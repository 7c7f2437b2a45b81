//! Following a long-running operation to its end.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use tokio::time::{Instant, sleep};

use super::client::{Call, Reply};
use super::object::Outcome;
use super::{Azure, AzureError, Key, Object, Result};
use crate::operation::{backoff, retry_after};
use crate::values::{find, put};

/// The result that a change should have. If the status of its operation cannot be read, the object is polled until it
/// shows this result.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    /// The object exists, and no longer has the ETag that it had before.
    Written {
        former_etag: Option<&'a str>,
    },
    Deleted,
    Tagged(&'a BTreeMap<String, String>),
    Untagged(&'a BTreeMap<String, String>),
}

impl Goal<'_> {
    fn is_reached(self, found: Option<&Object>) -> bool {
        let Some(found) = found else { return matches!(self, Self::Deleted) };
        match self {
            Self::Written { former_etag } => former_etag != Some(found.text("etag")),
            Self::Deleted => false,
            Self::Tagged(tags) => tags.iter().all(|(name, value)| found.entry("tags", name) == Some(value)),
            Self::Untagged(tags) => tags.keys().all(|name| found.entry("tags", name).is_none()),
        }
    }
}

impl Azure {
    /// Waits for the operation that `call` began on `key`, if `reply` names one. Otherwise it gives the reply's body.
    pub(super) async fn await_operation(
        &self,
        key: &Key,
        goal: Goal<'_>,
        call: &Call,
        mut reply: Reply,
    ) -> Result<Option<Json>> {
        let header = |name| reply.headers.get(name).and_then(|link| link.to_str().ok());
        // Identities send `Location` with a 201, and are not long-running.
        let (status_link, result_link) =
            (header("azure-asyncoperation"), header("location").filter(|_| reply.status == 202));
        let Some(link) = status_link.or(result_link) else {
            return Ok(Some(reply.body).filter(|_| reply.status != 202));
        };
        let (poll, has_status) = (Call { just_made: true, ..call.follow(link)? }, status_link.is_some());
        self.operation.waiting_for(format!("Waiting for Azure to {}.", call.action));
        let mut delays = backoff();
        loop {
            sleep(delays.next().max(retry_after(&reply.headers)).unwrap_or_default()).await;
            reply = match self.send(&poll).await {
                // Reading an operation needs a role on the resource group, which changing the object does not. Azure
                // also loses operations, and has given links that it then could not serve.
                Err(error) if matches!(error.status(), Some(403 | 404)) => {
                    return self.await_goal(key, goal, &error).await.map(|()| None);
                }
                reply => reply?,
            };
            let outcome = match has_status {
                true => find(&reply.body, "status").as_str().and_then(Outcome::of),
                false => (reply.status != 202).then_some(Outcome::Succeeded),
            };
            match outcome {
                None => continue,
                Some(Outcome::Succeeded) => return Ok(None),
                Some(Outcome::Canceled) => put(&mut reply.body, "error.code", json!("Canceled")),
                Some(Outcome::Failed) => {}
            }
            return Err(self.refusal(call, &reply));
        }
    }

    /// Polls the object itself, because the status of its operation cannot be read. If the object never reaches `goal`,
    /// the error quotes `failed_poll`.
    async fn await_goal(&self, key: &Key, goal: Goal<'_>, failed_poll: &AzureError) -> Result<()> {
        let (started, mut delays) = (Instant::now(), backoff());
        loop {
            let found = self.wait_until_provisioned(key, self.get(key).await?).await?;
            if goal.is_reached(found.as_ref()) {
                return Ok(());
            }
            if started.elapsed() >= self.replication_time() {
                // Do not return `failed_poll` itself. It may be a "not found", which a delete would take to mean that
                // the object is gone.
                let why = format!("it has not taken effect, and its operation cannot be read. {failed_poll}");
                return Err(AzureError::malformed(
                    &format!("confirm the change to the {key}"),
                    why.trim_end_matches('.'),
                ));
            }
            sleep(delays.next().unwrap_or_default()).await;
        }
    }
}
