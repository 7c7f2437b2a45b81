//! Sharing the answers to a run's dry runs among objects of the same *shape*, which differ only in their names.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::list_cache::BRIEF;
use super::{Cluster, Key, Result};

/// What the API server said to a dry run.
#[derive(Clone)]
pub struct DryRunAnswer {
    /// The object that was sent.
    pub key: Key,
    pub outcome: Result<()>,
}

#[derive(Default)]
pub(super) struct DryRuns {
    by_shape: Mutex<BTreeMap<String, Arc<OnceCell<DryRunAnswer>>>>,
    /// Set once a plan's dry run has gone unanswered, so that a silent server or webhook delays the plan only once.
    stalled: AtomicBool,
    crds_may_change: AtomicBool,
}

impl Cluster {
    /// Sends `request` if it is the run's first dry run of this shape. Otherwise it returns the answer that the first
    /// got.
    pub async fn shared_dry_run(
        &self,
        shape: String,
        key: &Key,
        request: impl Future<Output = Result<()>>,
    ) -> DryRunAnswer {
        let by_shape = &self.connection.dry_runs.by_shape;
        let answer = by_shape.lock().unwrap_or_else(PoisonError::into_inner).entry(shape).or_default().clone();
        let ask = || async { DryRunAnswer { key: key.clone(), outcome: self.own_dry_run(request).await } };
        answer.get_or_init(ask).await.clone()
    }

    /// Sends `request`. A plan waits for the answer only briefly.
    pub async fn own_dry_run(&self, request: impl Future<Output = Result<()>>) -> Result<()> {
        let stalled = &self.connection.dry_runs.stalled;
        if !self.best_effort {
            return request.await;
        }
        if !stalled.load(Ordering::Relaxed)
            && let Ok(outcome) = timeout(BRIEF, request).await
        {
            return outcome;
        }
        stalled.store(true, Ordering::Relaxed);
        Err(self.silence())
    }

    /// Notes that this run installs or changes an operator. A front end plans a resource after the resources that it
    /// depends on, so the note is in place when the operator's objects are planned.
    pub fn expect_new_crds(&self) {
        self.connection.dry_runs.crds_may_change.store(true, Ordering::Relaxed);
    }

    /// Whether the apply may bring newer CRDs than those that the plan can see.
    pub fn expects_new_crds(&self) -> bool {
        self.connection.dry_runs.crds_may_change.load(Ordering::Relaxed)
    }
}
