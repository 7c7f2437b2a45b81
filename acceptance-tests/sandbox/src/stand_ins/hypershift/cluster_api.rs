//! The Cluster API objects by which the operator rolls a pool's nodes. Only the name of the machines' user data is kept.

use anyhow::Result;
use serde_json::{Value, json};

use crate::kinds::{MACHINE_DEPLOYMENT, MACHINE_SET};
use crate::{Context, Object, StandIn};

/// Few tests need these objects, so they are written only in a sandbox that has this stand-in too.
pub const STAND_IN: StandIn =
    StandIn { name: "Cluster API", kinds: &[MACHINE_DEPLOYMENT, MACHINE_SET], start: |_| Ok(()) };

/// Points the pool's machines at the configuration with `hash`. That is what begins a rollout.
pub fn set_target(context: &Context, pool: &Value, hash: &str) -> Result<()> {
    if !context.has(&STAND_IN) {
        return Ok(());
    }
    let kind = if pool.text("/spec/management/upgradeType") == "InPlace" { MACHINE_SET } else { MACHINE_DEPLOYMENT };
    let key = kind.key(&format!("{}-{}", pool.namespace(), pool.text("/spec/clusterName")), pool.name());
    let bootstrap = json!({"dataSecretName": format!("user-data-{}-{hash}", pool.name())});
    let content = json!({"spec": {"template": {"spec": {"bootstrap": bootstrap}}}});
    match context.get(&key)? {
        None => context.create_if_absent(&key.object(content)),
        Some(stored) if stored["spec"] != content["spec"] => context.patch(&key, &content).map(drop),
        Some(_) => Ok(()),
    }
}
