//! ACM's operator. It installs the multicluster engine through OLM, or adopts the one that it finds.

use anyhow::Result;
use serde_json::{Value, json};

use super::{complete_components, engine, may_delete};
use crate::kinds::*;
use crate::stand_ins::olm::{self, catalog};
use crate::{Cluster, Context, Event, Object, StandIn, Step, Webhook};

pub const STAND_IN: StandIn = StandIn { name: "ACM", kinds: &[MULTI_CLUSTER_HUB], start };
pub const PACKAGE: &str = "advanced-cluster-management";

/// The step at which the hub's own components come up, after the engine.
pub const DEPLOY: &str = "deploy";

const VERSION: &str = "2.15.0";
const FINALIZER: &str = "finalizer.operator.open-cluster-management.io";
const MANAGED_BY: &str = "multiclusterhubs.operator.open-cluster-management.io/managed-by";
/// On what the hub made, and so removes.
const INSTALLER: &str = "installer.name";
const COMPONENTS: [(&str, bool); 4] =
    [(engine::PACKAGE, true), ("search", true), ("grc", true), ("cluster-backup", false)];

fn start(cluster: &Cluster) -> Result<()> {
    let webhook =
        Webhook::new("multiclusterhub.validating-webhook.open-cluster-management.io", &[MULTI_CLUSTER_HUB], may_delete);
    cluster.register(webhook.operations(&["DELETE"]))?;
    cluster.install(&olm::STAND_IN)?;
    cluster.run(olm::controller(PACKAGE, MULTI_CLUSTER_HUB, reconcile).watching(CLUSTER_SERVICE_VERSION, hubs))?;
    cluster.for_each_custom_kind(|cluster, kind| match kind {
        MULTI_CLUSTER_ENGINE => {
            cluster.on_event(kind, |cluster, event| hubs(cluster, event).iter().for_each(|hub| cluster.wake(hub)))
        }
        _ => Ok(()),
    })
}

fn hubs(cluster: &Cluster, _: &Event) -> Vec<crate::Key> {
    cluster.cached_where(|key, _| key.kind == MULTI_CLUSTER_HUB)
}

fn reconcile(context: &Context, mut hub: Value) -> Result<()> {
    if hub.is_terminating() {
        return tear_down(context, hub);
    }
    hub.add_to_metadata("finalizers", json!(FINALIZER));
    complete_components(&mut hub, &COMPONENTS);
    context.save(&mut hub)?;
    hub["status"].merge(&json!({"phase": "Installing", "desiredVersion": VERSION}));
    if keep_engine(context, &hub)? && context.step(DEPLOY) == Step::Go {
        context.install_crds(&[KLUSTERLET_ADDON_CONFIG])?;
        hub["status"].merge(&json!({"phase": "Running", "currentVersion": VERSION}));
    }
    context.save_status(&mut hub)
}

/// Takes the next step towards an engine, and says whether it is available.
fn keep_engine(context: &Context, hub: &Value) -> Result<bool> {
    let (home, made_here) = (engine::PACKAGE, json!({"labels": {INSTALLER: hub.name()}}));
    if let Some(engine) = context.cached_list(MULTI_CLUSTER_ENGINE, "").first() {
        if engine.label(MANAGED_BY).is_empty() {
            context.patch(&engine.key(), &json!({"metadata": {"labels": {MANAGED_BY: "true"}}}))?;
        }
        return Ok(engine["status"]["phase"] == "Available");
    }
    let csvs = context.cached_list(CLUSTER_SERVICE_VERSION, home);
    if csvs.iter().any(|csv| csv["status"]["phase"] == "Succeeded") {
        let engine = MULTI_CLUSTER_ENGINE.key("", "multiclusterengine");
        context.create_if_absent(&engine.object(json!({"metadata": made_here, "spec": {"targetNamespace": home}})))?;
    } else if context.cached_list(SUBSCRIPTION, home).is_empty() {
        let source = json!({"name": home, "source": catalog::NAME, "sourceNamespace": catalog::NAMESPACE});
        context.create_if_absent(&NAMESPACE.key("", home).object(json!({})))?;
        for (kind, spec) in [(OPERATOR_GROUP, json!({"targetNamespaces": [home]})), (SUBSCRIPTION, source)] {
            context.create_if_absent(&kind.key(home, home).object(json!({"metadata": made_here, "spec": spec})))?;
        }
    }
    Ok(false)
}

/// The engine goes before its operator. One that was only adopted stays.
fn tear_down(context: &Context, mut hub: Value) -> Result<()> {
    if let Some(engine) = context.cached_list(MULTI_CLUSTER_ENGINE, "").first() {
        if engine.label(INSTALLER) == hub.name() {
            return context.delete(&engine.key());
        }
        context.patch(&engine.key(), &json!({"metadata": {"labels": {MANAGED_BY: null}}}))?;
    }
    for made in context.cached_where(|_, object| object.label(INSTALLER) == hub.name()) {
        let csv = context.cached(&made).map(|it| it.text("/status/installedCSV").to_owned()).unwrap_or_default();
        context.delete(&made)?;
        if !csv.is_empty() {
            context.delete(&CLUSTER_SERVICE_VERSION.key(&made.namespace, &csv))?;
        }
    }
    hub.remove_finalizer(FINALIZER);
    context.save(&mut hub)
}
