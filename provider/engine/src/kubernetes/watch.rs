//! Watches that survive outages: whatever breaks a watch, the objects are listed again after a pause, and the watch
//! goes on.
//!
//! A dead connection looks just like a watch with no news. So each watch asks the server to end it after a short time.
//! If the server does so on time, the connection was alive, and the next watch starts where the last ended, without a
//! list.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::time::Duration;

use futures::stream::{self, BoxStream, SelectAll};
use futures::{AsyncBufReadExt, FutureExt, StreamExt, TryStreamExt, future};
use http::Method;
use http_body_util::BodyExt;
use kube::core::WatchEvent;
use serde_json::Value as Json;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::transport::request;
use super::{ApiError, Cluster, Key, Object, Query, Snapshot};
use crate::operation::{backoff, retry_after};

/// How long to retry a query that was allowed before and is now denied. Such a denial often passes: one API server
/// behind a load balancer may be starting, and OpenShift refuses tokens while its OAuth server restarts.
const LOST_ACCESS: Duration = Duration::from_secs(5);
/// If a watch breaks after it has lasted this long, the objects are listed again at once. After a shorter watch there
/// is a pause.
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

    /// Returns all objects that the queries match. The first call returns once every query has been answered, and later
    /// calls return after the next change. Dropping the future loses no event.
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

type Events = BoxStream<'static, WatchEvent<Json>>;

struct Follower {
    cluster: Cluster,
    query: Query,
    objects: BTreeMap<Key, Object>,
    /// The resource version up to which `objects` is current. `None` before the first answer, or while the CRD is
    /// missing.
    version: Option<String>,
    events: Events,
    /// The period in which the server should end `events`. An end at any other time means that the watch broke.
    due: Range<Instant>,
    listed: Option<Instant>,
    delays: Box<dyn Iterator<Item = Duration> + Send>,
}

impl Follower {
    fn new(cluster: Cluster, query: Query, written: &Snapshot) -> Self {
        let start = query.key().and_then(|key| written.get(&key));
        let version = start.and_then(|object| object.text("metadata.resourceVersion")).map(str::to_owned);
        let reply = start.filter(|_| version.is_some()).map(|object| WatchEvent::Added(object.json().clone()));
        let (objects, events, delays) = (BTreeMap::new(), stream::empty().boxed(), Box::new(backoff()));
        let due = Instant::now()..Instant::now();
        let mut follower = Self { cluster, query, objects, version, events, due, listed: None, delays };
        follower.events = stream::iter(reply).chain(follower.start_watch()).boxed();
        follower
    }

    async fn next(&mut self) -> Result<Snapshot, ApiError> {
        self.await_news().await?;
        let mut snapshot: Snapshot = self.objects.values().cloned().collect();
        if let Some(key) = self.query.key().filter(|_| self.objects.is_empty()) {
            snapshot.mark_absent(key);
        }
        Ok(snapshot)
    }

    async fn await_news(&mut self) -> Result<(), ApiError> {
        let (json, exists) = loop {
            match self.events.next().await {
                Some(WatchEvent::Added(json) | WatchEvent::Modified(json)) => break (json, true),
                Some(WatchEvent::Deleted(json)) => break (json, false),
                Some(WatchEvent::Bookmark(bookmark)) => self.version = Some(bookmark.metadata.resource_version),
                None if self.due.contains(&Instant::now()) => self.events = self.start_watch(),
                None | Some(WatchEvent::Error(_)) => return self.list().await,
            }
        };
        let object = Object::new(self.query.kind, json);
        self.version = object.text("metadata.resourceVersion").map(str::to_owned);
        if exists {
            self.objects.insert(object.key.clone(), object);
        } else {
            self.objects.remove(&object.key);
        }
        Ok(())
    }

    async fn list(&mut self) -> Result<(), ApiError> {
        match self.listed {
            Some(listed) if listed.elapsed() < HEALTHY => sleep(self.delays.next().unwrap_or_default()).await,
            _ => self.delays = Box::new(backoff()),
        }
        // While the CRD is missing, the watch ends at once and leads back here. So this polls until the CRD exists.
        let (objects, version) = self.list_despite_lost_access().await?.unzip();
        self.objects = objects.into_iter().flatten().map(|object| (object.key.clone(), object)).collect();
        self.version = version;
        self.events = self.start_watch();
        self.listed = Some(Instant::now());
        Ok(())
    }

    async fn list_despite_lost_access(&mut self) -> Result<Option<(Vec<Object>, String)>, ApiError> {
        let (had_access, mut first_denial) = (self.version.is_some(), None);
        loop {
            let answer = self.cluster.list_versioned(&self.query).await;
            let is_denied = answer.as_ref().is_err_and(ApiError::denies_access);
            if !(had_access && is_denied) || first_denial.get_or_insert_with(Instant::now).elapsed() >= LOST_ACCESS {
                return answer;
            }
            sleep(self.delays.next().unwrap_or_default()).await;
        }
    }

    /// Starts a watch from `self.version`. Its events end at the first error of any sort. The list that follows shows
    /// whether the error matters.
    fn start_watch(&mut self) -> Events {
        let now = Instant::now();
        let Some(version) = &self.version else {
            self.due = now..now;
            return stream::empty().boxed();
        };
        let lifetime = Duration::from_secs(self.cluster.connection.request_timeout().as_secs() / 3);
        self.due = now + lifetime..now + lifetime + lifetime / 3;
        let path = self.query.path(&[
            ("watch", "true"),
            ("resourceVersion", version),
            ("allowWatchBookmarks", "true"),
            ("timeoutSeconds", &lifetime.as_secs().to_string()),
        ]);
        open(self.cluster.clone(), path, self.due.end).into_stream().filter_map(future::ready).flatten().boxed()
    }
}

/// Sends a watch request, whose events are read until `deadline` at most.
async fn open(cluster: Cluster, path: String, deadline: Instant) -> Option<Events> {
    let request = request(Method::GET, &path).body(Vec::new().into()).ok()?;
    let reply = timeout_at(deadline, cluster.client().await.ok()?.send(request)).await.ok()?.ok()?;
    if !reply.status().is_success() {
        sleep(retry_after(reply.headers())?).await;
        return None;
    }
    let lines = reply.into_body().into_data_stream().map_err(io::Error::other).into_async_read().lines();
    let events = lines.scan((), |(), line| future::ready(line.ok().and_then(|line| serde_json::from_str(&line).ok())));
    Some(events.take_until(sleep_until(deadline)).boxed())
}
