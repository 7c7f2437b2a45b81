//! One watch for each kind, shared by all stand-ins, so that reading costs no request.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, RwLock, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::StreamExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::{Value, json};

use crate::{Cluster, Key, Kind, Object, runtime};

/// A change to an object.
pub struct Event<'a> {
    pub object: &'a Value,
    pub deleted: bool,
}

type Listener = Arc<dyn Fn(&Cluster, &Event) + Send + Sync>;

#[derive(Default)]
struct Cache {
    objects: RwLock<BTreeMap<Key, Arc<Value>>>,
    listeners: Mutex<HashMap<Kind, Vec<Listener>>>,
}

impl Cluster {
    /// Calls `listener` for each object of `kind` and each change to one. It may read the cache, and must not block.
    pub fn on_event(&self, kind: Kind, listener: impl Fn(&Cluster, &Event) + Send + Sync + 'static) -> Result<()> {
        self.watch(kind)?;
        let listener: Listener = Arc::new(listener);
        self.state::<Cache>().listeners.lock().unwrap().entry(kind).or_default().push(Arc::clone(&listener));
        self.cached_list(kind, "").iter().for_each(|object| listener(self, &Event { object, deleted: false }));
        Ok(())
    }

    /// Fills the cache with the objects of `kind`, and keeps it current.
    pub fn watch(&self, kind: Kind) -> Result<()> {
        self.once(&format!("watch {}", kind.path("")), || {
            let (listed, first_list) = mpsc::channel();
            runtime().spawn(self.stopped().clone().run_until_cancelled_owned(follow(self.clone(), kind, listed)));
            first_list.recv_timeout(Duration::from_secs(60)).with_context(|| format!("listing {}", kind.plural))
        })
    }

    /// An object of a watched kind.
    pub fn cached(&self, key: &Key) -> Option<Arc<Value>> {
        self.state::<Cache>().objects.read().unwrap().get(key).cloned()
    }

    /// The objects of a watched kind in `namespace`, or in all namespaces if that is empty.
    pub fn cached_list(&self, kind: Kind, namespace: &str) -> Vec<Arc<Value>> {
        let first = kind.key(namespace, "");
        let in_range = |key: &Key| key.kind == kind && (first.namespace.is_empty() || key.namespace == first.namespace);
        let cache = self.state::<Cache>();
        let objects = cache.objects.read().unwrap();
        objects.range(&first..).take_while(|(key, _)| in_range(key)).map(|(_, object)| Arc::clone(object)).collect()
    }

    /// The objects of all watched kinds that `wanted` picks.
    pub fn cached_where(&self, wanted: impl Fn(&Key, &Value) -> bool) -> Vec<Key> {
        let cache = self.state::<Cache>();
        let objects = cache.objects.read().unwrap();
        objects.iter().filter(|(key, object)| wanted(key, object)).map(|(key, _)| key.clone()).collect()
    }

    /// Takes in the reply to a write ahead of its event, so that the next pass does not start from the old object.
    pub(super) fn remember(&self, object: &Value) {
        if let Some(cached) = self.state::<Cache>().objects.write().unwrap().get_mut(&object.key())
            && revision(cached) < revision(object)
        {
            *cached = Arc::new(object.clone());
        }
    }

    fn record(&self, key: Key, object: Arc<Value>, deleted: bool) {
        let cache = self.state::<Cache>();
        let listeners = cache.listeners.lock().unwrap();
        let mut objects = cache.objects.write().unwrap();
        let interested = listeners.get(&key.kind).cloned().unwrap_or_default();
        if deleted {
            objects.remove(&key);
        } else if objects.get(&key).is_none_or(|cached| revision(cached) < revision(&object)) {
            objects.insert(key, Arc::clone(&object));
        }
        drop((objects, listeners));
        interested.iter().for_each(|listener| listener(self, &Event { object: &object, deleted }));
    }
}

/// With one etcd behind the server, resource versions are ordered numbers.
fn revision(object: &Value) -> u64 {
    object.text("/metadata/resourceVersion").parse().unwrap_or_default()
}

async fn follow(cluster: Cluster, kind: Kind, listed: mpsc::Sender<()>) {
    let resource =
        ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(kind.group(), kind.version(), kind.name), kind.plural);
    let api = kube::Api::<DynamicObject>::all_with(cluster.client.clone(), &resource);
    let mut events = watcher(api, watcher::Config::default()).default_backoff().boxed();
    let record = |mut object: DynamicObject, deleted| {
        // A write without these keeps the stored ones, and they are most of an object's size.
        object.metadata.managed_fields = None;
        let mut object = json!(object);
        object.merge(&json!({"apiVersion": kind.api_version, "kind": kind.name}));
        let key = kind.key(object.namespace(), object.name());
        cluster.record(key.clone(), Arc::new(object), deleted);
        key
    };
    let mut unlisted = BTreeMap::new();
    while let Some(event) = events.next().await {
        match event {
            Ok(watcher::Event::Apply(object)) => drop(record(object, false)),
            Ok(watcher::Event::Delete(object)) => drop(record(object, true)),
            Ok(watcher::Event::Init) => {
                unlisted = cluster.cached_list(kind, "").into_iter().map(|object| (object.key(), object)).collect();
            }
            Ok(watcher::Event::InitApply(object)) => drop(unlisted.remove(&record(object, false))),
            Ok(watcher::Event::InitDone) => {
                std::mem::take(&mut unlisted).into_iter().for_each(|(key, object)| cluster.record(key, object, true));
                let _ = listed.send(());
            }
            // The watcher tries again by itself.
            Err(_) => {}
        }
    }
}
