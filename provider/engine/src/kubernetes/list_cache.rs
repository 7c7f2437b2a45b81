//! Lists for checks that can be skipped, which a run makes once however many resources ask.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::future::try_join_all;
use serde_json::Value as Json;
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::{Cluster, Kind, Object, Query, Result, Snapshot};

/// How long a cursory check waits for a cluster that it can do without.
pub(super) const BRIEF: Duration = Duration::from_secs(3);

/// What the user may see of several queries.
#[derive(Default)]
pub struct VisibleObjects {
    pub visible: Snapshot,
    /// The queries that the user has no right to.
    pub hidden: Vec<Query>,
}

impl Cluster {
    /// The objects that match; `None` if the user may not see them.
    pub async fn list_for_check(&self, query: &Query) -> Result<Option<Vec<Object>>> {
        if !self.best_effort {
            return self.list_if_permitted(query).await;
        }
        let brief =
            || async { timeout(BRIEF, self.list_if_permitted(query)).await.unwrap_or_else(|_| Err(self.silence())) };
        let answer = self.connection.list_cache.lock().entry(query.clone()).or_default().clone();
        answer.get_or_init(brief).await.clone()
    }

    /// The objects that match, by a list that this run began at most `age` ago.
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

/// The answers that a run's cursory checks share.
#[derive(Default)]
pub(super) struct ListCache {
    answers: Mutex<BTreeMap<Query, CachedList>>,
    /// The lists of [`Cluster::list_recent`], each with the time at which it began.
    recent: Mutex<BTreeMap<Query, (Instant, SharedList)>>,
}

impl ListCache {
    /// Keeps them true to the run's own writes. `written` is the object that a create or an update left. It is put
    /// into the plain lists, so that creating many objects of a kind does not list that kind again for each.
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
