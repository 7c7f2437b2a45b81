//! The provider's configuration, and what all operations under it share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use schema::{Draft, Schema, Value};
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;

use crate::azure;
use crate::kubernetes::{self, Connection, Object};
use crate::values::{GoDuration, find};

/// Builds OpenShift hosted clusters and what they run on, through the Kubernetes and Azure APIs.
#[derive(Clone, Debug, Schema)]
pub struct ProviderConfig {
    /// The cluster to manage. Without this block, only `KUBE_CONFIG_PATH` and `KUBE_CTX` are read.
    #[schema(block)]
    kubernetes: Option<kubernetes::Settings>,
    /// The subscription to manage. Without this block, the `ARM_*` variables are read.
    #[schema(block)]
    azure: azure::Settings,
    /// Accept that the state was written against another cluster or subscription, as after a migration or a restore.
    #[schema(default = false)]
    pub(crate) allow_cluster_change: bool,
    /// How long an operator must keep reporting a failure before a wait gives up. Some failures, such as an unreachable
    /// registry, clear by themselves. Azure gets four times as long to notice a new object, and ten times as long to
    /// release a deleted object.
    #[schema(default = "30s")]
    pub(crate) failure_grace_period: GoDuration,
}

/// One configuration of the provider. Its clients are built on first use.
pub struct Session {
    /// `None` while any part of the configuration is unknown.
    pub(crate) config: Option<ProviderConfig>,
    pub(crate) kubernetes: Option<Arc<Connection>>,
    pub(crate) azure: Arc<azure::Connection>,
    /// One lock for each family of serial types. See `Context::take_turn`.
    pub(crate) turns: Mutex<BTreeMap<&'static str, Arc<Mutex<()>>>>,
    /// The names that resources are about to use, each with the resource that has reserved it.
    pub(crate) reservations: std::sync::Mutex<BTreeMap<String, String>>,
    pub(crate) planned_deletes: PlannedDeletes,
    /// See [`crate::Context::planned_objects`].
    pub(crate) planned_writes: std::sync::Mutex<crate::kubernetes::Snapshot>,
}

impl Session {
    /// `config` is a [`ProviderConfig`], any part of which may be unknown.
    pub fn new(config: Value) -> Self {
        let config = Draft::<ProviderConfig>::new(config).complete().ok();
        let settings =
            config.as_ref().and_then(|c| c.kubernetes.clone().or_else(kubernetes::Settings::from_environment));
        let azure = azure::Connection::new(config.as_ref().map(|c| c.azure.clone()).unwrap_or_default());
        Self {
            kubernetes: settings.map(Connection::new),
            azure,
            config,
            turns: Mutex::default(),
            reservations: Default::default(),
            planned_deletes: PlannedDeletes::default(),
            planned_writes: Default::default(),
        }
    }
}

/// The UIDs of the main objects whose delete this run has planned. A plan need not warn of a dependent that it deletes
/// too.
#[derive(Default)]
pub(crate) struct PlannedDeletes(watch::Sender<BTreeSet<String>>);

impl PlannedDeletes {
    pub fn add(&self, uid: Option<String>) {
        self.0.send_modify(|uids| uids.extend(uid));
    }

    /// Whether the delete of the object, or of the object's owner, has been planned.
    pub fn include(&self, object: &Object) -> bool {
        is_among(object, &self.0.borrow())
    }

    /// Returns once all of `objects` are included, or `limit` has passed.
    pub async fn wait_for(&self, objects: &[Object], limit: Duration) {
        let mut planned = self.0.subscribe();
        let _ = timeout(limit, planned.wait_for(|uids| objects.iter().all(|object| is_among(object, uids)))).await;
    }
}

fn is_among(object: &Object, uids: &BTreeSet<String>) -> bool {
    let owners = object.items("metadata.ownerReferences").iter().filter_map(|owner| find(owner, "uid").as_str());
    owners.chain(object.uid()).any(|uid| uids.contains(uid))
}
