//! The Operator Lifecycle Manager. A product's CRDs and its stand-in come only when its operator is installed.

pub(super) mod catalog;
mod install;
mod subscription;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use serde_json::Value;

use crate::kinds::{CLUSTER_SERVICE_VERSION, INSTALL_PLAN, OPERATOR_GROUP, SUBSCRIPTION};
use crate::{Cluster, Context, Controller, Event, Key, Kind, Object, StandIn};

pub const STAND_IN: StandIn =
    StandIn { name: "OLM", kinds: &[SUBSCRIPTION, OPERATOR_GROUP, INSTALL_PLAN, CLUSTER_SERVICE_VERSION], start };

/// The steps that a test can script.
pub mod step {
    /// Subscription: OLM picks a version. Failed, `ResolutionFailed` is true.
    pub const RESOLVE: &str = "resolve";
    /// Subscription: OLM unpacks the bundle that it has picked. Held, `BundleUnpacking` is true and the rest is stale.
    pub const UNPACK: &str = "unpack";
    /// ClusterServiceVersion: the CRDs are installed and the operator starts. Failed, its phase is `Failed`.
    pub const INSTALL: &str = "install";
}

/// The packages that OLM has installed at some time.
#[derive(Default)]
struct Installed(Mutex<HashSet<&'static str>>);

/// A controller that stops when OLM removes the package's operator, so that its finalizers stick.
pub fn controller(package: &'static str, kind: Kind, reconcile: fn(&Context, Value) -> Result<()>) -> Controller {
    Controller::new(
        kind,
        move |context, object| if has_removed(context, package) { Ok(()) } else { reconcile(context, object) },
    )
}

/// Whether OLM has installed the package's operator, and removed it since.
pub fn has_removed(cluster: &Cluster, package: &str) -> bool {
    cluster.state::<Installed>().0.lock().unwrap().contains(package) && csvs_of(cluster, package, "").is_empty()
}

/// The namespace in which OLM runs the package's operator, if it does.
pub fn namespace_of(cluster: &Cluster, package: &str) -> Option<String> {
    csvs_of(cluster, package, "").first().map(|csv| csv.namespace().into())
}

/// The version of the package's operator that OLM runs, if it does.
pub fn version_of(cluster: &Cluster, package: &str) -> Option<String> {
    let running = csvs_of(cluster, package, "").into_iter().rfind(|csv| csv["status"]["phase"] == "Succeeded");
    running.map(|csv| csv.text("/spec/version").into())
}

fn start(cluster: &Cluster) -> Result<()> {
    STAND_IN.kinds.iter().try_for_each(|kind| cluster.watch(*kind))?;
    let subscriptions = Controller::new(SUBSCRIPTION, subscription::reconcile);
    let kinds = [SUBSCRIPTION, INSTALL_PLAN, CLUSTER_SERVICE_VERSION];
    cluster.run(kinds.into_iter().fold(subscriptions, |all, kind| all.watching(kind, neighbours(SUBSCRIPTION))))?;
    cluster.run(Controller::new(INSTALL_PLAN, install::execute).watching(OPERATOR_GROUP, neighbours(INSTALL_PLAN)))?;
    let csvs = Controller::new(CLUSTER_SERVICE_VERSION, install::run);
    cluster.run(csvs.watching(OPERATOR_GROUP, neighbours(CLUSTER_SERVICE_VERSION)))
}

/// The objects of `kind` in the namespace of an event.
pub(super) fn neighbours(kind: Kind) -> impl Fn(&Cluster, &Event) -> Vec<Key> {
    move |cluster, event| cluster.cached_list(kind, event.object.namespace()).iter().map(|it| it.key()).collect()
}

/// Oldest first: the catalog's versions sort as text.
fn csvs_of(cluster: &Cluster, package: &str, namespace: &str) -> Vec<Arc<Value>> {
    let mut csvs = cluster.cached_list(CLUSTER_SERVICE_VERSION, namespace);
    csvs.retain(|csv| catalog::bundle(csv.name()).is_some_and(|(of, _)| of.name == package));
    csvs
}
