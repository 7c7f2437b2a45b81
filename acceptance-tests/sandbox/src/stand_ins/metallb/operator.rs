//! The MetalLB operator. Its conditions name no generation, and every pass stamps them anew.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::{ACCEPT, ROLLOUT, is_installed};
use crate::kinds::METALLB;
use crate::{Cluster, Context, Controller, Object, Step, now};

/// The generation and the outcome of the last pass, by UID. A status write does not cause another pass.
#[derive(Default)]
struct Passes(Mutex<HashMap<String, (i64, String)>>);

pub fn start(cluster: &Cluster) -> Result<()> {
    cluster.run(Controller::new(METALLB, reconcile))
}

fn reconcile(context: &Context, mut instance: Value) -> Result<()> {
    if !is_installed(context, instance.namespace()) {
        return Ok(());
    }
    let (state, reason, message) = match context.step(ACCEPT) {
        Step::Wait => return Ok(()),
        _ if instance.name() != "metallb" => (
            "Degraded",
            "IncorrectMetalLBResourceName",
            format!("Incorrect MetalLB resource name: {}", instance.name()),
        ),
        Step::Fail(failure) => ("Degraded", "internal error", failure.message),
        Step::Go if instance.text("/spec/bgpBackend") == "native" => {
            ("Degraded", "internal error", "unsupported BGP backend on OpenShift: native".to_owned())
        }
        Step::Go => match context.slow_step(ROLLOUT, Duration::from_millis(100)) {
            Step::Go => ("Available", "Available", String::new()),
            _ => ("Progressing", "Progressing", "MetalLB speaker daemonset not ready".to_owned()),
        },
    };
    let (passes, pass) = (context.state::<Passes>(), (instance.generation(), format!("{state} {message}")));
    if passes.0.lock().unwrap().get(instance.uid()) == Some(&pass) {
        return Ok(());
    }
    let conditions = ["Available", "Upgradeable", "Progressing", "Degraded"].map(|name| {
        let holds = name == state || (name, state) == ("Upgradeable", "Available");
        let (status, reason, message) = if holds { ("True", reason, &*message) } else { ("False", name, "") };
        let reason = reason.replace(' ', "_");
        json!({"type": name, "status": status, "reason": reason, "message": message, "lastTransitionTime": now()})
    });
    instance["status"] = json!({"conditions": conditions});
    context.save_status(&mut instance)?;
    passes.0.lock().unwrap().insert(instance.uid().into(), pass);
    Ok(())
}
