//! Deletes objects whose owners are gone, as kube-controller-manager does. Only background deletion is played.

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use super::namespaces::for_each_kind;
use crate::{Cluster, Context, Controller, Kind, Object, StandIn};

pub const STAND_IN: StandIn = StandIn { name: "garbage collector", kinds: &[], start };

const OWNERS: &str = "/metadata/ownerReferences";

fn start(cluster: &Cluster) -> Result<()> {
    for_each_kind(cluster, |cluster, kind| {
        cluster.run(Controller::new(kind, collect))?;
        cluster.on_event(kind, |cluster, event| {
            if event.deleted {
                let uid = &event.object["metadata"]["uid"];
                let is_dependent = |object: &Value| {
                    let owners = object["metadata"]["ownerReferences"].as_array();
                    owners.is_some_and(|owners| owners.iter().any(|owner| owner["uid"] == *uid))
                };
                cluster.cached_where(|_, object| is_dependent(object)).iter().for_each(|key| cluster.wake(key));
            }
        })
    })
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
