//! Waiting for Kubernetes objects, on watches.

use std::time::Duration;

use schema::{Diagnostic, ErrorKind, Result};
use tokio::time::{Instant, timeout_at};

use crate::Context;
use crate::kubernetes::{Object, Query, Snapshot, Watch};

/// Whether something is done. The reasons name the object, the condition and the operator's message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Readiness {
    Ready,
    Pending(String),
    /// Something needs a person's attention, and the reason says what to do. A wait ends if this lasts longer than the
    /// grace period.
    Failed(String),
}

/// Combines the verdicts on several things. The whole is failed if any has failed, else pending if any is pending, and
/// else ready.
impl FromIterator<Readiness> for Readiness {
    fn from_iter<I: IntoIterator<Item = Readiness>>(parts: I) -> Self {
        parts.into_iter().fold(Self::Ready, |whole, part| match (whole, part) {
            (Self::Failed(first), Self::Failed(second)) => Self::Failed(format!("{first}\n{second}")),
            (Self::Pending(first), Self::Pending(second)) => Self::Pending(format!("{first}\n{second}")),
            (failed @ Self::Failed(_), _) | (_, failed @ Self::Failed(_)) => failed,
            (Self::Ready, other) | (other, Self::Ready) => other,
        })
    }
}

/// A wait in progress, for callers that act on each change.
pub struct Waiter<'a> {
    cx: &'a Context,
    watch: Watch,
    grace: Duration,
    failure: Option<(Instant, String)>,
}

impl Waiter<'_> {
    /// Returns the objects as they are: at once on the first call, and after the next change on later calls. Fails if a
    /// failure has lasted longer than the grace period.
    pub async fn next(&mut self) -> Result<Snapshot> {
        self.next_or_failure().await?.map_err(|reason| {
            Diagnostic::error("Stopped waiting: this needs attention", reason).of_kind(ErrorKind::NeedsAttention)
        })
    }

    /// The inner error is the reason of a failure that has outlasted the grace period.
    async fn next_or_failure(&mut self) -> Result<Result<Snapshot, String>> {
        let Some((since, reason)) = &self.failure else { return Ok(Ok(self.watch.next().await?)) };
        // Check the time first, since a steady stream of updates would keep the timeout below from firing.
        if since.elapsed() > self.grace {
            return Ok(Err(reason.clone()));
        }
        match timeout_at(*since + self.grace, self.watch.next()).await {
            Ok(snapshot) => Ok(Ok(snapshot?)),
            Err(_) => Ok(Err(reason.clone())),
        }
    }

    /// Takes note of a verdict on the latest snapshot, and says whether the wait is over.
    pub fn is_done(&mut self, readiness: Readiness) -> bool {
        let since = self.failure.take().map_or_else(Instant::now, |(since, _)| since);
        match readiness {
            Readiness::Ready => return true,
            Readiness::Pending(reason) => self.cx.operation.waiting_for(reason),
            Readiness::Failed(reason) => {
                self.cx.operation.waiting_for(&reason);
                self.failure = Some((since, reason));
            }
        }
        false
    }

    /// Shortens the grace period.
    pub fn grace_at_most(mut self, limit: Duration) -> Self {
        self.grace = self.grace.min(limit);
        self
    }

    /// Waits until `judge` says `Ready`, or else gives the reason of a failure that has outlasted the grace period.
    pub async fn lasting_failure(mut self, judge: impl Fn(&Snapshot) -> Readiness) -> Result<Option<String>> {
        loop {
            match self.next_or_failure().await? {
                Ok(snapshot) if self.is_done(judge(&snapshot)) => return Ok(None),
                Ok(_) => {}
                Err(reason) => return Ok(Some(reason)),
            }
        }
    }

    /// Waits until `judge` says `Ready`, and returns the snapshot that it judged.
    pub async fn until(mut self, judge: impl Fn(&Snapshot) -> Readiness) -> Result<Snapshot> {
        loop {
            let snapshot = self.next().await?;
            if self.is_done(judge(&snapshot)) {
                return Ok(snapshot);
            }
        }
    }
}

impl Context {
    pub fn watch(&self, queries: Vec<Query>) -> Result<Waiter<'_>> {
        self.watch_after(queries, &Snapshot::default())
    }

    /// A watch that starts from `written`, the replies to writes of a moment ago, and so need not list those objects
    /// first.
    pub(crate) fn watch_after(&self, queries: Vec<Query>, written: &Snapshot) -> Result<Waiter<'_>> {
        let watch = Watch::new(&self.kubernetes()?, queries, written);
        Ok(Waiter { cx: self, watch, grace: self.grace_period()?, failure: None })
    }

    /// Deletes these objects, but no newer object of the same name, and waits until they are gone. It never removes a
    /// finalizer.
    pub async fn delete_all(&self, objects: &[&Object]) -> Result<()> {
        let cluster = self.kubernetes()?;
        let replies = futures::future::try_join_all(objects.iter().map(|object| cluster.delete(object))).await?;
        let lingering: Vec<_> = replies.into_iter().flatten().collect();
        if lingering.is_empty() {
            return Ok(());
        }
        let judge = |live: &Snapshot| {
            let remaining = lingering.iter().filter_map(|old| live.get(&old.key).filter(|new| new.uid() == old.uid()));
            remaining.map(|object| Readiness::Pending(object.deletion_progress())).collect()
        };
        // Start the watch from a reply only if a finalizer holds the object. Some kinds reply with the object although
        // it is gone already, and the watch would then wait for an event that never comes.
        let held = lingering.iter().filter(|it| it.is_terminating() && !it.items("metadata.finalizers").is_empty());
        let queries = lingering.iter().map(|object| object.key.clone().into()).collect();
        self.watch_after(queries, &held.cloned().collect())?.until(judge).await.map(drop)
    }
}
