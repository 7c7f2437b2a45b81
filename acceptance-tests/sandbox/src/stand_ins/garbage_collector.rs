//! Deletes objects whose owners are gone, as kube-controller-manager does. Only background deletion is played.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use super::namespaces::for_each_kind;
use crate::{Cluster, Context, Controller, Event, Key, Kind, Object, StandIn};

pub const STAND_IN: StandIn = StandIn { name: "garbage collector", kinds: &[], start };

const OWNERS: &str = "/metadata/ownerReferences";

/// The objects that have named each owner, by its UID.
#[derive(Default)]
struct Dependents(Mutex<HashMap<String, HashSet<Key>>>);

fn start(cluster: &Cluster) -> Result<()> {
    for_each_kind(cluster, |cluster, kind| {
        // The index comes first, so that an owner that goes after a dependent's first pass finds it there.
        cluster.on_event(kind, follow)?;
        cluster.run(Controller::new(kind, collect))
    })
}

fn follow(cluster: &Cluster, Event { object, deleted }: &Event) {
    let index = cluster.state::<Dependents>();
    let mut index = index.0.lock().unwrap();
    if *deleted {
        return index.remove(object.uid()).into_iter().flatten().for_each(|key| cluster.wake(&key));
    }
    for owner in object.items(OWNERS) {
        index.entry(owner.text("/uid").into()).or_default().insert(object.key());
    }
}

fn collect(context: &Context, object: Value) -> Result<()> {
    if object.items(OWNERS).is_empty() || object.is_terminating() {
        return Ok(());
    }
    for reference in object.items(OWNERS) {
        let Some(kind) = Kind::of(reference) else { return Ok(()) };
        let key = kind.key(object.namespace(), reference.text("/name"));
        let is_owner = |owner: &Value| reference["uid"] == owner.uid();
        // The cache may only be behind, so the server has the last word.
        if context.cached(&key).is_some_and(|it| is_owner(&it)) || context.get(&key)?.is_some_and(|it| is_owner(&it)) {
            return Ok(());
        }
    }
    context.request(Method::DELETE, &object.key().path(), &json!({"preconditions": {"uid": object.uid()}})).map(drop)
}
