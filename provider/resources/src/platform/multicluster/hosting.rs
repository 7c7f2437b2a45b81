//! What makes an engine able to host clusters, and what depends on that.

use async_trait::async_trait;
use engine::kubernetes::{Key, Object, Query, Snapshot};
use engine::{Blocker, Context, Dependents, InUse, Readiness};
use schema::{Diagnostics, Result};

use super::super::kinds::{CRD, DEPLOYMENT, MANAGED_CLUSTER, MULTI_CLUSTER_ENGINE};
use super::managed_cluster::is_local;
use super::settings::is_enabled;
use crate::hosted::{HOSTED_CLUSTER, needs};

/// The engine installs HyperShift only while all of these are on, as they are by default.
pub const COMPONENTS: [&str; 3] = ["hypershift", "hypershift-local-hosting", "local-cluster"];

fn crd() -> Key {
    CRD.named("hostedclusters.hypershift.openshift.io")
}

fn operator() -> Key {
    DEPLOYMENT.key("hypershift", "operator")
}

pub fn watched() -> Vec<Query> {
    vec![crd().into(), operator().into()]
}

/// Whether HyperShift is up. The engine reports `Available` some time before its add-on has installed HyperShift.
pub fn readiness(engine: &Object, live: &Snapshot) -> Readiness {
    let is_wanted = COMPONENTS.iter().all(|component| is_enabled(engine, component) != Some(false));
    let awaited = [(crd(), "Established"), (operator(), "Available")].into_iter();
    let missing = awaited.filter(|(key, condition)| is_wanted && !live.get(key).is_some_and(|it| it.is(condition)));
    let reason = |(key, condition)| {
        format!("HyperShift is not up: {key} is not {condition}. See `oc get managedclusteraddons -A`.")
    };
    missing.map(reason).map(Readiness::Pending).collect()
}

/// Every hosted cluster depends on the engine. The operators' webhooks refuse an uninstall while managed clusters
/// exist, but they do not look for hosted clusters.
fn hosted_clusters() -> Dependents<'static> {
    needs::clusters("the HyperShift operator", |_| true)
}

/// A resource that installs HyperShift: the engine itself, or ACM's hub.
pub trait Host: Sync {
    /// Whether `next` turns off a component that hosted clusters need, and that `self` leaves on.
    fn stops_hosting(&self, next: &Self) -> bool;

    /// What blocks an uninstall, besides hosted and imported clusters.
    fn other_blockers(&self, _live: &Snapshot) -> Vec<Blocker> {
        Vec::new()
    }
}

/// Finds what would break without a [`Host`].
pub struct Users;

#[async_trait]
impl<R: Host> InUse<R> for Users {
    async fn dependents<'a>(&self, _: &'a R, _: &Context) -> Result<Option<Dependents<'a>>> {
        Ok(Some(hosted_clusters()))
    }

    async fn ensure_unused(&self, host: &R, next: Option<&R>, cx: &Context) -> Result<Diagnostics> {
        match next {
            None => refuse_uninstall(host, cx).await,
            Some(next) if host.stops_hosting(next) => hosted_clusters().refuse(false, cx).await,
            Some(_) => Ok(Diagnostics::default()),
        }
    }
}

/// Refuses while clusters are imported into the hub, or `host` has other blockers.
async fn refuse_uninstall(host: &impl Host, cx: &Context) -> Result<Diagnostics> {
    let queries = vec![HOSTED_CLUSTER.all(), MANAGED_CLUSTER.all(), MULTI_CLUSTER_ENGINE.all()];
    let blockers = |live: &Snapshot| {
        let is_hosted = |managed: &Object| live.all(HOSTED_CLUSTER).any(|hosted| hosted.key.name == managed.key.name);
        let imported = live.all(MANAGED_CLUSTER).filter(|managed| !is_local(managed) && !is_hosted(managed));
        imported.map(Blocker::from).chain(host.other_blockers(live)).collect()
    };
    cx.refuse_if_blocked(true, queries, blockers).await
}
