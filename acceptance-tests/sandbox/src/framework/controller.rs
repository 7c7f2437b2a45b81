//! Runs a reconcile function whenever its object, or one that it depends on, changes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::{Cluster, Context, Event, Key, Kind, runtime, status_code};

const WORKERS: usize = 10;
const RETRY_AFTER: Duration = Duration::from_millis(500);

type Reconcile = Box<dyn Fn(&Context, Value) -> Result<()> + Send + Sync>;
type Dependents = Box<dyn Fn(&Cluster, &Event) -> Vec<Key> + Send + Sync>;

/// Describes a controller, which [`Cluster::run`] starts.
pub struct Controller {
    kind: Kind,
    reconcile: Reconcile,
    watches: Vec<(Kind, Dependents)>,
}

impl Controller {
    /// `reconcile` never runs twice at once for one object, nor for one that is gone. It is retried after an error.
    pub fn new(kind: Kind, reconcile: impl Fn(&Context, Value) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { kind, reconcile: Box::new(reconcile), watches: Vec::new() }
    }

    /// Also reconciles the objects that `dependents` names for each change to an object of `kind`.
    pub fn watching(
        mut self,
        kind: Kind,
        dependents: impl Fn(&Cluster, &Event) -> Vec<Key> + Send + Sync + 'static,
    ) -> Self {
        self.watches.push((kind, Box::new(dependents)));
        self
    }
}

struct Queue {
    kind: Kind,
    reconcile: Reconcile,
    workers: Semaphore,
    /// The objects that have a task, and whether each needs a further pass.
    active: Mutex<HashMap<Key, bool>>,
}

#[derive(Default)]
struct Queues(RwLock<Vec<Arc<Queue>>>);

impl Cluster {
    /// Starts a controller, which runs for as long as the sandbox does.
    pub fn run(&self, Controller { kind, reconcile, watches }: Controller) -> Result<()> {
        let queue = Arc::new(Queue { kind, reconcile, workers: Semaphore::new(WORKERS), active: Mutex::default() });
        self.watch(kind)?;
        watches.iter().try_for_each(|(kind, _)| self.watch(*kind))?;
        self.state::<Queues>().0.write().unwrap().push(Arc::clone(&queue));
        let itself: Dependents = Box::new(|_, event| vec![crate::Object::key(event.object)]);
        for (kind, dependents) in watches.into_iter().chain([(kind, itself)]) {
            let queue = Arc::clone(&queue);
            self.on_event(kind, move |cluster, event| {
                dependents(cluster, event).into_iter().for_each(|key| queue.add(cluster, key));
            })?;
        }
        Ok(())
    }

    /// Has the controllers of an object look at it again.
    pub fn wake(&self, key: &Key) {
        let queues = self.state::<Queues>();
        let queues = queues.0.read().unwrap();
        queues.iter().filter(|queue| queue.kind == key.kind).for_each(|queue| queue.add(self, key.clone()));
    }

    pub fn wake_after(&self, key: &Key, delay: Duration) {
        let (cluster, key) = (self.clone(), key.clone());
        runtime().spawn(async move {
            tokio::time::sleep(delay).await;
            cluster.wake(&key);
        });
    }
}

impl Queue {
    fn add(self: &Arc<Self>, cluster: &Cluster, key: Key) {
        if self.active.lock().unwrap().insert(key.clone(), true).is_none() {
            let work = Arc::clone(self).work(cluster.clone(), key);
            runtime().spawn(cluster.stopped().clone().run_until_cancelled_owned(work));
        }
    }

    async fn work(self: Arc<Self>, cluster: Cluster, key: Key) {
        let _worker = self.workers.acquire().await;
        while self.take_turn(&key) {
            let (queue, cluster, key) = (Arc::clone(&self), cluster.clone(), key.clone());
            // The panic hook has already reported a stand-in that panics.
            let _ = tokio::task::spawn_blocking(move || queue.pass(&cluster, &key)).await;
        }
    }

    fn take_turn(&self, key: &Key) -> bool {
        let mut active = self.active.lock().unwrap();
        let wanted = active.insert(key.clone(), false) == Some(true);
        if !wanted {
            active.remove(key);
        }
        wanted
    }

    fn pass(&self, cluster: &Cluster, key: &Key) {
        let Some(object) = cluster.cached(key) else { return };
        let context = Context::new(cluster.clone(), Arc::clone(&object));
        if let Err(error) = (self.reconcile)(&context, Value::clone(&object)) {
            // Losing a race with another writer, or with a deletion, is normal.
            if !matches!(status_code(&error), Some(404 | 409)) && !cluster.stopped().is_cancelled() {
                eprintln!("sandbox: reconciling {key}: {error:#}");
            }
            cluster.wake_after(key, RETRY_AFTER);
        }
    }
}
