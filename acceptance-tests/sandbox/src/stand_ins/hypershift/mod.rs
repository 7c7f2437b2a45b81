//! The HyperShift operator and the control planes that it runs.

mod canonical;
mod checks;
mod cluster;
pub mod cluster_api;
mod configuration;
mod core_configs;
mod era;
mod node_pool;
mod private_link;
pub mod release;
mod secrets;
mod version;

use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

pub use era::Era;
pub use private_link::CONDITIONS as PRIVATE_LINK_STEPS;
pub use secrets::set_guest;

use crate::kinds::{CONFIG_MAP, HOSTED_CLUSTER, NAMESPACE, NODE_POOL, SECRET};
use crate::{Cluster, Controller, Event, Failure, Key, Object, StandIn};

pub const STAND_IN: StandIn = StandIn { name: "HyperShift", kinds: &[HOSTED_CLUSTER, NODE_POOL], start };

/// The steps that a test can script. [`PRIVATE_LINK_STEPS`] has five more, for private Azure clusters.
pub mod step {
    /// Cluster or pool: the operator looks at it. Held, nothing is written, so the status goes stale.
    /// Failed, `ValidConfiguration` or `ValidMachineConfig` is false.
    pub const ACCEPT: &str = "accept";
    /// Cluster or pool: the release is looked up. Failed, `ValidReleaseImage` is false.
    pub const RELEASE: &str = "release";
    /// Cluster: its API server comes up. Failed, `Available` is false, even if it has been true.
    pub const AVAILABLE: &str = "available";
    /// Cluster: the kubeconfig is published.
    pub const KUBECONFIG: &str = "kubeconfig";
    /// Cluster of the older era: what needs the API server starts, and the password, the core ignition configs and the
    /// version appear. By default that takes 2 s, which is longer than the tests' grace period.
    pub const COMPONENTS: &str = "components";
    /// Cluster: its identity providers are set up. Failed, `ValidIDPConfiguration` is false.
    pub const LOGINS: &str = "logins";
    /// Cluster: a new release enters the history. Until then, 300 ms by default, the old entry stays on top.
    pub const UPGRADE: &str = "upgrade";
    /// Cluster: `controlPlaneVersion` completes.
    pub const CONTROL_PLANE: &str = "control-plane";
    /// Cluster: the history's top entry completes, given workers. Failed, `ClusterVersionSucceeding` is false.
    pub const ROLLOUT: &str = "rollout";
    /// Pool: the ignition server renders its configuration. Failed, `ValidGeneratedPayload` has an empty status.
    pub const PAYLOAD: &str = "payload";
    /// Pool: machines come or go until the count is right. Failed, `AllMachinesReady` and `Ready` are false.
    pub const MACHINES: &str = "machines";
    /// Pool: a new release, configuration or machine template reaches every node, in 200 ms by default.
    pub const UPDATE: &str = "update";
    /// Cluster or pool: the finalizer goes. Failed, a cluster's `CloudResourcesDestroyed` is false.
    pub const TEARDOWN: &str = "teardown";
}

pub const FINALIZER: &str = "hypershift.openshift.io/finalizer";

/// Marks a control plane namespace, and names its cluster as `namespace/name`.
const CLUSTER_ANNOTATION: &str = "hypershift.openshift.io/cluster";

fn start(cluster: &Cluster) -> Result<()> {
    cluster.watch(CONFIG_MAP)?;
    cluster.run(
        Controller::new(HOSTED_CLUSTER, cluster::reconcile)
            .watching(NODE_POOL, |_, event| vec![cluster_of(event.object)])
            .watching(SECRET, secrets::clusters_using)
            .watching(NAMESPACE, clusters_awaiting),
    )?;
    cluster.run(
        Controller::new(NODE_POOL, node_pool::reconcile)
            .watching(CONFIG_MAP, pools_using)
            .watching(HOSTED_CLUSTER, |cluster, event| {
                pools_of(cluster, event.object).iter().map(|pool| pool.key()).collect()
            }),
    )
}

fn cluster_of(pool: &Value) -> Key {
    HOSTED_CLUSTER.key(pool.namespace(), pool.text("/spec/clusterName"))
}

fn pools_of(cluster: &Cluster, hosted: &Value) -> Vec<Arc<Value>> {
    let name = &hosted["metadata"]["name"];
    let mut pools = cluster.cached_list(NODE_POOL, hosted.namespace());
    pools.retain(|pool| pool["spec"]["clusterName"] == *name);
    pools
}

fn pools_using(cluster: &Cluster, Event { object: config_map, .. }: &Event) -> Vec<Key> {
    let pools = cluster.cached_list(NODE_POOL, config_map.namespace());
    let names_it = |pool: &&Arc<Value>| pool.items("/spec/config").iter().any(|it| it["name"] == config_map.name());
    pools.iter().filter(names_it).map(|pool| pool.key()).collect()
}

/// The clusters that wait for a namespace: for their control plane's to go, or for their agents' to come.
fn clusters_awaiting(cluster: &Cluster, event: &Event) -> Vec<Key> {
    match event.object.annotation(CLUSTER_ANNOTATION).split_once('/') {
        Some((namespace, name)) => vec![HOSTED_CLUSTER.key(namespace, name)],
        None => cluster.cached_where(|key, hosted| {
            key.kind == HOSTED_CLUSTER && hosted.text("/spec/platform/agent/agentNamespace") == event.object.name()
        }),
    }
}

/// Sets a condition that is true unless there is a failure, and says whether it is true.
fn report(object: &mut Value, condition: &str, failure: Option<&Failure>) -> bool {
    match failure {
        Some(Failure { reason, message }) => object.set_condition(condition, "False", reason, message),
        None => object.set_condition(condition, "True", "AsExpected", ""),
    };
    failure.is_none()
}

/// Sets a condition for which false is as normal as true.
fn note(object: &mut Value, condition: &str, holds: bool, message: &str) {
    let (status, message) = if holds { ("True", message) } else { ("False", "") };
    object.set_condition(condition, status, "AsExpected", message);
}
