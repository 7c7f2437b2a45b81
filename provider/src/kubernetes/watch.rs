//! Watches that survive outages: whatever ends one, it lists again after a pause and goes on.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::stream::{self, BoxStream, SelectAll};
use futures::{FutureExt, StreamExt, future};
use http::Method;
use kube::core::WatchEvent;
use serde_json::Value as Json;
use tokio::time::{Instant, sleep};

use super::transport::request;
use super::{ApiError, Cluster, Key, Object, Query, Snapshot};
use crate::operation::backoff;

/// When the server is asked to end a watch. One that outlasts it by much has lost its connection unnoticed.
const LIFETIME: Duration = Duration::from_secs(290);
/// A watch that lasted this long was healthy, so the next follows without delay.
const HEALTHY: Duration = Duration::from_secs(10);

/// Follows several queries at once.
pub struct Watch {
    updates: SelectAll<BoxStream<'static, (usize, Result<Snapshot, ApiError>)>>,
    latest: Vec<Option<Snapshot>>,
}

impl Watch {
    /// `written` holds the replies to writes of a moment ago. A query for one of those objects needs no list.
    pub fn new(cluster: &Cluster, queries: Vec<Query>, written: &Snapshot) -> Self {
        let latest = vec![None; queries.len()];
        let updates = queries.into_iter().enumerate().map(|(index, query)| {
            let follower = Follower::new(cluster.clone(), query, written);
            stream::unfold(
                follower,
                move |mut follower| async move { Some(((index, follower.next().await), follower)) },
            )
            .boxed()
        });
        Self { updates: updates.collect(), latest }
    }

    /// All that the queries match: at first as soon as each is answered, then after each change. Cancelling loses nothing.
    pub async fn next(&mut self) -> Result<Snapshot, ApiError> {
        loop {
            let Some(update) = self.updates.next().await else { return future::pending().await };
            self.record(update)?;
            while let Some(Some(update)) = self.updates.next().now_or_never() {
                self.record(update)?;
            }
            if self.latest.iter().all(Option::is_some) {
                let mut whole = Snapshot::default();
                self.latest.iter().flatten().for_each(|part| whole.update(part.clone()));
                return Ok(whole);
            }
        }
    }

    fn record(&mut self, (index, update): (usize, Result<Snapshot, ApiError>)) -> Result<(), ApiError> {
        if let Some(slot) = self.latest.get_mut(index) {
            *slot = Some(update?);
        }
        Ok(())
    }
}

struct Follower {
    cluster: Cluster,
    query: Query,
    objects: BTreeMap<Key, Object>,
    events: BoxStream<'static, WatchEvent<Json>>,
    listed: Option<Instant>,
    delays: Box<dyn Iterator<Item = Duration> + Send>,
}

impl Follower {
    fn new(cluster: Cluster, query: Query, written: &Snapshot) -> Self {
        let start = query.key().and_then(|key| written.get(&key));
        let (objects, events, delays) = (BTreeMap::new(), stream::empty().boxed(), Box::new(backoff()));
        let mut follower = Self { cluster, query, objects, events, listed: None, delays };
        if let Some((object, version)) = start.zip(start.and_then(|it| it.text("metadata.resourceVersion"))) {
            let reply = stream::iter([WatchEvent::Added(object.json().clone())]);
            follower.events = reply.chain(follower.events_since(version)).boxed();
        }
        follower
    }

    async fn next(&mut self) -> Result<Snapshot, ApiError> {
        let kind = self.query.kind;
        match self.events.next().await {
            Some(WatchEvent::Added(json) | WatchEvent::Modified(json)) => {
                let object = Object::new(kind, json);
                self.objects.insert(object.key.clone(), object);
            }
            Some(WatchEvent::Deleted(json)) => drop(self.objects.remove(&Object::new(kind, json).key)),
            _ => self.list().await?,
        }
        let mut snapshot: Snapshot = self.objects.values().cloned().collect();
        if let Some(key) = self.query.key().filter(|_| self.objects.is_empty()) {
            snapshot.mark_absent(key);
        }
        Ok(snapshot)
    }

    async fn list(&mut self) -> Result<(), ApiError> {
        match self.listed {
            Some(listed) if listed.elapsed() < HEALTHY => sleep(self.delays.next().unwrap_or_default()).await,
            _ => self.delays = Box::new(backoff()),
        }
        // With no CRD there is nothing to watch, so this comes back here, and polls until there is one.
        let (objects, version) = self.cluster.list_versioned(&self.query).await?.unzip();
        self.objects = objects.into_iter().flatten().map(|object| (object.key.clone(), object)).collect();
        self.events = version.map_or_else(|| stream::empty().boxed(), |version| self.events_since(&version));
        self.listed = Some(Instant::now());
        Ok(())
    }

    /// Ends at the first error of any sort: the list that follows tells whether it matters.
    fn events_since(&self, version: &str) -> BoxStream<'static, WatchEvent<Json>> {
        let seconds = LIFETIME.as_secs().to_string();
        let path = self.query.path(&[("watch", "true"), ("resourceVersion", version), ("timeoutSeconds", &seconds)]);
        let cluster = self.cluster.clone();
        let opening = async move {
            let request = request(Method::GET, &path).body(Vec::new()).ok()?;
            cluster.client().await.ok()?.request_events::<Json>(request).await.ok()
        };
        let events = opening.into_stream().filter_map(future::ready).flatten();
        events.scan((), |(), event| future::ready(event.ok())).take_until(sleep(LIFETIME + HEALTHY)).boxed()
    }
}
