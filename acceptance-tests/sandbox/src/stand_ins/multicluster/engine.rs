//! The multicluster engine's operator, and the add-on with which it installs HyperShift.

use anyhow::Result;
use serde_json::{Value, json};

use super::{complete_components, is_enabled, may_delete, registration};
use crate::kinds::{DEPLOYMENT, MANAGED_CLUSTER, MULTI_CLUSTER_ENGINE, NAMESPACE};
use crate::stand_ins::{hypershift, olm};
use crate::{Cluster, Context, Object, Review, StandIn, Step, Verdict, Webhook};

pub const STAND_IN: StandIn = StandIn { name: "multicluster engine", kinds: &[MULTI_CLUSTER_ENGINE], start };
pub const PACKAGE: &str = "multicluster-engine";

/// The step at which the components come up. Failed, the phase is `Error`.
pub const DEPLOY: &str = "deploy";
/// The step at which HyperShift is installed, after the engine is `Available`.
pub const HYPERSHIFT: &str = "hypershift";

const VERSION: &str = "2.10.0";
const FINALIZER: &str = "finalizer.multicluster.openshift.io";
const HOSTING: [&str; 3] = ["hypershift", "hypershift-local-hosting", registration::LOCAL];
const OTHER_COMPONENTS: [(&str, bool); 4] =
    [("hive", true), ("discovery", true), ("console-mce", true), ("cluster-api", false)];

fn start(cluster: &Cluster) -> Result<()> {
    let webhook = Webhook::new("multiclusterengines.multicluster.openshift.io", &[MULTI_CLUSTER_ENGINE], may_delete);
    cluster.register(webhook.operations(&["DELETE"]))?;
    cluster.register(Webhook::new("components.multicluster.openshift.io", &[MULTI_CLUSTER_ENGINE], are_exclusive))?;
    cluster.run(olm::controller(PACKAGE, MULTI_CLUSTER_ENGINE, reconcile))
}

fn are_exclusive(_: &Cluster, Review { object, .. }: &Review) -> Verdict {
    let hosts = ["hypershift", "hypershift-local-hosting"].iter().any(|name| is_enabled(object, name));
    if hosts && is_enabled(object, "cluster-api") {
        return Err("HyperShift components and Cluster API components cannot be enabled simultaneously".into());
    }
    Ok(())
}

fn reconcile(context: &Context, mut engine: Value) -> Result<()> {
    let local = MANAGED_CLUSTER.key("", registration::LOCAL);
    let operator = DEPLOYMENT.key("hypershift", "operator");
    if engine.is_terminating() {
        context.delete(&local)?;
        context.delete(&operator)?;
        engine.remove_finalizer(FINALIZER);
        return context.save(&mut engine);
    }
    engine.add_to_metadata("finalizers", json!(FINALIZER));
    complete_components(&mut engine, &[&HOSTING.map(|name| (name, true))[..], &OTHER_COMPONENTS].concat());
    context.save(&mut engine)?;

    let phase = match context.step(DEPLOY) {
        Step::Wait => "Progressing",
        Step::Fail(failure) => {
            engine.set_plain_condition("Progressing", "False", &failure.reason, &failure.message);
            "Error"
        }
        Step::Go => {
            context.install(&registration::STAND_IN)?;
            engine.remove_condition("Progressing");
            engine["status"]["currentVersion"] = json!(VERSION);
            "Available"
        }
    };
    engine["status"].merge(&json!({"phase": phase, "desiredVersion": VERSION}));
    context.save_status(&mut engine)?;

    if phase == "Available" && is_enabled(&engine, registration::LOCAL) {
        let entry = json!({"metadata": {"labels": {registration::LOCAL: "true"}}, "spec": {"hubAcceptsClient": true}});
        context.create_if_absent(&local.object(entry))?;
        if HOSTING.iter().all(|name| is_enabled(&engine, name)) && context.step(HYPERSHIFT) == Step::Go {
            context.install(&hypershift::STAND_IN)?;
            context.install(&registration::AUTO_IMPORT)?;
            context.create_if_absent(&NAMESPACE.key("", &operator.namespace).object(json!({})))?;
            let labels = json!({"name": "operator"});
            let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "operator", "image": "hypershift"}]}});
            context.create_if_absent(
                &operator.object(json!({"spec": {"selector": {"matchLabels": labels}, "template": pod}})),
            )?;
            context.patch_status(&operator, &json!({"conditions": [{"type": "Available", "status": "True"}]}))?;
        }
    }
    Ok(())
}
