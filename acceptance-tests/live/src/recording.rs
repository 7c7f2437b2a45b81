//! The file of what happened: a line of JSON for each change to the HostedCluster or its NodePool, and for each step.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use acceptance_tests::{HOSTED_CLUSTER, NODE_POOL, Object, Value, json};
use anyhow::{Context, Result};
use futures::{Stream, StreamExt};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use sandbox::{Kind, runtime};

use crate::hub::Hub;
use crate::redaction::Redaction;
use crate::settings::Settings;

/// How long the last deletions may take to arrive by the watches.
const WATCH_LAG: Duration = Duration::from_secs(10);

pub struct Recording(Arc<Mutex<Log>>);

struct Log {
    file: File,
    started: Instant,
    redaction: Redaction,
    /// The `resourceVersion` of each object that exists, by its UID.
    versions: HashMap<String, String>,
    failed_write: Option<io::Error>,
}

impl Recording {
    /// Returns once both kinds are watched, so it also finds out whether the server has HyperShift.
    pub fn start(settings: &Settings, hub: &Hub) -> Result<Self> {
        let watches = [watch(HOSTED_CLUSTER, settings, hub)?, watch(NODE_POOL, settings, hub)?];
        let path = &settings.recording;
        let log = Arc::new(Mutex::new(Log {
            file: File::create_new(path).with_context(|| format!("cannot create {}", path.display()))?,
            started: Instant::now(),
            redaction: Redaction::new(settings),
            versions: HashMap::new(),
            failed_write: None,
        }));
        for mut events in watches {
            let log = Arc::clone(&log);
            runtime().spawn(async move {
                while let Some(event) = events.next().await {
                    // After an error, the watcher starts again by itself.
                    event.into_iter().for_each(|event| log.lock().unwrap().note_event(event));
                }
            });
        }
        Ok(Self(log))
    }

    pub fn note_step(&self, step: &str, hcl: &str) {
        self.0.lock().unwrap().write(json!({"type": "STEP", "step": step, "hcl": hcl}));
    }

    pub fn note_return(&self, step: &str, exit_code: Option<i32>) {
        self.0.lock().unwrap().write(json!({"type": "RETURNED", "step": step, "exit": exit_code}));
    }

    pub fn finish(self, is_everything_deleted: bool) -> Result<()> {
        let waiting = Instant::now();
        while is_everything_deleted && !self.0.lock().unwrap().versions.is_empty() && waiting.elapsed() < WATCH_LAG {
            std::thread::sleep(Duration::from_millis(50));
        }
        let failed_write = self.0.lock().unwrap().failed_write.take();
        failed_write.map_or(Ok(()), Err).context("the recording is incomplete")
    }
}

fn watch(
    kind: Kind,
    settings: &Settings,
    hub: &Hub,
) -> Result<impl Stream<Item = watcher::Result<Event<DynamicObject>>> + Unpin + use<>> {
    let resource =
        ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(kind.group(), kind.version(), kind.name), kind.plural);
    let api = kube::Api::namespaced_with(hub.client.clone(), &settings.namespace, &resource);
    runtime().block_on(async {
        let mut events = watcher::watcher(api, watcher::Config::default()).default_backoff().boxed();
        while let Some(event) = events.next().await {
            let event = event.with_context(|| format!("cannot list {} on {}", kind.plural, settings.server))?;
            if matches!(event, Event::InitDone) {
                break;
            }
        }
        Ok(events)
    })
}

impl Log {
    fn note_event(&mut self, event: Event<DynamicObject>) {
        let (mut object, is_deleted) = match event {
            Event::Apply(object) | Event::InitApply(object) => (object, false),
            Event::Delete(object) => (object, true),
            Event::Init | Event::InitDone => return,
        };
        object.metadata.managed_fields = None;
        let object = json!(object);
        let version = object.text("/metadata/resourceVersion");
        let change = match self.versions.insert(object.uid().to_owned(), version.to_owned()) {
            _ if is_deleted => "DELETED",
            None => "ADDED",
            // A watch that starts again lists what is already recorded.
            Some(recorded) if recorded == version => return,
            Some(_) => "MODIFIED",
        };
        if is_deleted {
            self.versions.remove(object.uid());
        }
        self.write(json!({"type": change, "object": object}));
    }

    fn write(&mut self, mut line: Value) {
        line["ms"] = json!(self.started.elapsed().as_millis());
        self.redaction.apply(&mut line);
        if let Err(error) = self.file.write_all(format!("{line}\n").as_bytes()) {
            self.failed_write = Some(error);
        }
    }
}
