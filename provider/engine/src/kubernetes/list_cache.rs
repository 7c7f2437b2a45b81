//! Lists for checks. In a plan, each list is fetched once and cached for the run, however many resources ask for it.
//! Otherwise 200 new pools would each list all the others.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::future::try_join_all;
use serde_json::Value as Json;
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::{Cluster, Kind, Object, Query, Result, Snapshot};

/// How long a best-effort request waits for the API server.
pub(super) const BRIEF: Duration = Duration::from_secs(3);

/// The answers to several queries, as far as the user has the right to see them.
#[derive(Default)]
pub struct VisibleObjects {
    pub visible: Snapshot,
    /// The queries that the user has no right to.
    pub hidden: Vec<Query>,
}

impl Cluster {
    /// The objects that match, or `None` if the user may not list them, in which case a check is usually skipped. If
    /// the cluster is `best_effort`, the answer comes from the run's cache.
    pub async fn list_for_check(&self, query: &Query) -> Result<Option<Vec<Object>>> {
        if !self.best_effort {
            return self.list_if_permitted(query).await;
        }
        let brief =
            || async { timeout(BRIEF, self.list_if_permitted(query)).await.unwrap_or_else(|_| Err(self.silence())) };
        let answer = self.connection.list_cache.lock().entry(query.clone()).or_default().clone();
        answer.get_or_init(brief).await.clone()
    }

    /// The objects that match, from a list that this run began at most `age` ago.
    pub async fn list_recent(&self, query: &Query, age: Duration) -> Result<Arc<Vec<Object>>> {
        let list = {
            let mut lists = self.connection.list_cache.recent.lock().unwrap_or_else(PoisonError::into_inner);
            lists.retain(|other, (began, _)| other != query || began.elapsed() < age);
            lists.entry(query.clone()).or_insert_with(|| (Instant::now(), Arc::default())).1.clone()
        };
        list.get_or_try_init(async || self.list(query).await.map(Arc::new)).await.cloned()
    }

    /// [`Self::list_for_check`] for all of `queries` at once.
    pub async fn snapshot_for_check(&self, queries: impl IntoIterator<Item = Query>) -> Result<VisibleObjects> {
        let queries = Vec::from_iter(queries);
        let answers = try_join_all(queries.iter().map(|query| self.list_for_check(query))).await?;
        let mut found = VisibleObjects::default();
        for (query, answer) in queries.into_iter().zip(answers) {
            match answer {
                Some(objects) => found.visible.update(objects.into_iter().collect()),
                None => found.hidden.push(query),
            }
        }
        Ok(found)
    }
}

type SharedList = Arc<OnceCell<Arc<Vec<Object>>>>;
type CachedList = Arc<OnceCell<Result<Option<Vec<Object>>>>>;

/// The lists that a run's best-effort checks share.
#[derive(Default)]
pub(super) struct ListCache {
    answers: Mutex<BTreeMap<Query, CachedList>>,
    /// The lists of [`Cluster::list_recent`], each with the time at which it began.
    recent: Mutex<BTreeMap<Query, (Instant, SharedList)>>,
}

impl ListCache {
    /// Keeps the cached lists true after one of the run's own writes. `written` is the object that a create or an
    /// update returned, or `None` after a delete or a failure.
    ///
    /// The object is put into the lists that have no selector, so that creating many objects of a kind does not list
    /// the kind again for each. Every other list of the kind is dropped.
    pub fn note_write(&self, kind: Kind, written: Option<&Json>) {
        self.lock().retain(|query, answer| {
            if query.kind != kind {
                return true;
            }
            let (Some(written), Some(Ok(Some(known)))) = (written, answer.get()) else { return false };
            let written = Object::new(kind, written.clone());
            if !query.takes_all_beside(&written.key) {
                return false;
            }
            let others = known.iter().filter(|other| other.key != written.key).cloned();
            *answer = Arc::new(Ok(Some(others.chain([written.clone()]).collect())).into());
            true
        });
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<Query, CachedList>> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
