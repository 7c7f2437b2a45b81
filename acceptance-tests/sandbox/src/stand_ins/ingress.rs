//! OpenShift's ingress operator, with the IngressController that every cluster has.

use anyhow::Result;
use serde_json::{Value, json};

use crate::kinds::{INGRESS_CONTROLLER, NAMESPACE, ROUTE};
use crate::{Cluster, Context, Controller, Key, Object, StandIn, Step};

pub const STAND_IN: StandIn = StandIn { name: "ingress operator", kinds: &[INGRESS_CONTROLLER, ROUTE], start };

/// The step at which the operator takes in a spec. Held, the status goes stale.
pub const OBSERVE: &str = "observe";

pub fn default_controller() -> Key {
    INGRESS_CONTROLLER.key("openshift-ingress-operator", "default")
}

fn start(cluster: &Cluster) -> Result<()> {
    let key = default_controller();
    cluster.create_if_absent(&NAMESPACE.key("", &key.namespace).object(json!({})))?;
    cluster.create_if_absent(&key.object(json!({"spec": {"replicas": 2}})))?;
    cluster.run(Controller::new(INGRESS_CONTROLLER, reconcile))
}

fn reconcile(context: &Context, mut controller: Value) -> Result<()> {
    if context.step(OBSERVE) != Step::Go {
        return Ok(());
    }
    controller["status"]["observedGeneration"] = json!(controller.generation());
    controller["status"]["domain"] = json!("apps.sandbox.test");
    controller.set_plain_condition("Available", "True", "AsExpected", "");
    context.save_status(&mut controller)
}
