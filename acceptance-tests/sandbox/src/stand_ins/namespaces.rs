//! Empties a namespace that is being deleted and lets it go, as kube-controller-manager does.

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use crate::kinds::*;
use crate::{Cluster, Context, Controller, Object, StandIn, Step};

pub const STAND_IN: StandIn = StandIn { name: "namespace controller", kinds: &[], start };

/// The step at which a Namespace is emptied.
pub const TEARDOWN: &str = "teardown";

const BUILT_IN: &[Kind] = &[
    CONFIG_MAP,
    DAEMON_SET,
    DEPLOYMENT,
    PERSISTENT_VOLUME_CLAIM,
    POD,
    ROLE,
    ROLE_BINDING,
    SECRET,
    SERVICE,
    SERVICE_ACCOUNT,
];

/// Calls `action` for each kind that is cleaned up: the common built-in ones, and every custom one.
pub(super) fn for_each_kind(cluster: &Cluster, action: fn(&Cluster, Kind) -> Result<()>) -> Result<()> {
    BUILT_IN.iter().try_for_each(|&kind| action(cluster, kind))?;
    cluster.for_each_custom_kind(action)
}

fn start(cluster: &Cluster) -> Result<()> {
    for_each_kind(cluster, |cluster, kind| {
        cluster.on_event(kind, |cluster, event| {
            let key = NAMESPACE.key("", event.object.namespace());
            if cluster.cached(&key).is_some_and(|namespace| namespace.is_terminating()) {
                cluster.wake(&key);
            }
        })
    })?;
    cluster.run(Controller::new(NAMESPACE, reconcile))
}

fn reconcile(context: &Context, mut namespace: Value) -> Result<()> {
    let is_due = namespace.is_terminating() && !namespace.items("/spec/finalizers").is_empty();
    if !is_due || context.step(TEARDOWN) != Step::Go {
        return Ok(());
    }
    let name = namespace.name();
    if context.cached_where(|key, _| key.namespace == name).is_empty() {
        namespace["spec"]["finalizers"] = json!([]);
        return context.request(Method::PUT, &format!("{}/finalize", namespace.key().path()), &namespace).map(drop);
    }
    let remaining = context.cached_where(|key, object| key.namespace == name && !object.is_terminating());
    remaining.iter().try_for_each(|key| context.delete(key))
}
