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

/// Each release of ACM, with the release of the engine that it requires. Without OLM, this plays the first.
const RELEASES: [(&str, &str); 2] = [("2.15.0", "2.10"), ("2.16.0", "2.11")];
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
    let running = olm::version_of(context, PACKAGE);
    let release = RELEASES.into_iter().find(|(version, _)| Some(*version) == running.as_deref());
    let (version, engine_release) = release.unwrap_or(RELEASES[0]);
    hub["status"].merge(&json!({"phase": "Installing", "desiredVersion": version}));
    let is_recent = keep_subscription(context, &hub, engine_release)?;
    if is_recent && keep_engine(context, &hub)? && context.step(DEPLOY) == Step::Go {
        context.install_crds(&[KLUSTERLET_ADDON_CONFIG])?;
        hub["status"].merge(&json!({"phase": "Running", "currentVersion": version}));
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
    let engine = MULTI_CLUSTER_ENGINE.key("", "multiclusterengine");
    context.create_if_absent(&engine.object(json!({"metadata": made_here, "spec": {"targetNamespace": home}})))?;
    Ok(false)
}

/// Subscribes to the engine's `release`, with the approval of ACM's own Subscription. Says whether that release runs.
fn keep_subscription(context: &Context, hub: &Value, release: &str) -> Result<bool> {
    let home = engine::PACKAGE;
    let subscriptions = context.cached_list(SUBSCRIPTION, "");
    let subscription_to = |package: &str| subscriptions.iter().find(|it| it["spec"]["name"] == package);
    let is_manual = subscription_to(PACKAGE).is_some_and(|own| own["spec"]["installPlanApproval"] == "Manual");
    let mut wanted = json!({
        "metadata": {"labels": {MANAGED_BY: "true"}},
        "spec": {"channel": format!("stable-{release}"), "installPlanApproval": if is_manual { "Manual" } else { "Automatic" }},
    });
    match subscription_to(home) {
        Some(found) if found["spec"]["channel"] == wanted["spec"]["channel"] && found.label(MANAGED_BY) == "true" => {}
        Some(found) => drop(context.patch(&found.key(), &wanted)?),
        // A test has started the engine's stand-in by itself.
        None if context.has(&engine::STAND_IN) && !olm::has_removed(context, home) => return Ok(true),
        None => {
            let made_here = json!({"labels": {INSTALLER: hub.name()}});
            let source = json!({"name": home, "source": catalog::NAME, "sourceNamespace": catalog::NAMESPACE});
            wanted.merge(&json!({"metadata": made_here, "spec": source}));
            context.create_if_absent(&NAMESPACE.key("", home).object(json!({})))?;
            let group = json!({"metadata": made_here, "spec": {"targetNamespaces": [home]}});
            context.create_if_absent(&OPERATOR_GROUP.key(home, home).object(group))?;
            context.create_if_absent(&SUBSCRIPTION.key(home, home).object(wanted))?;
        }
    }
    Ok(olm::version_of(context, home).is_some_and(|version| version.starts_with(release)))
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
