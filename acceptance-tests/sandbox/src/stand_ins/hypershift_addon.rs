//! The multicluster engine's HyperShift add-on, which installs the operator with what a ConfigMap and two Secrets say.
//! Like the real one it reports nowhere: after a failed installation the Deployments stay as they were.

use anyhow::Result;
use serde_json::{Value, json};

use crate::kinds::*;
use crate::{Cluster, Context, Controller, Object, StandIn, Step};

pub const STAND_IN: StandIn = StandIn { name: "HyperShift add-on", kinds: &[], start };

pub const FLAGS: &str = "hypershift-operator-install-flags";
pub const DNS_SECRET: &str = "hypershift-operator-external-dns-credentials";
pub const AZURE_SECRET: &str = "hypershift-operator-azure-credentials";
/// The step of the ConfigMap at which the add-on notices a change.
pub const INSTALL: &str = "install";

fn start(cluster: &Cluster) -> Result<()> {
    for name in ["local-cluster", "hypershift"] {
        cluster.create_if_absent(&NAMESPACE.key("", name).object(json!({})))?;
    }
    let flags_beside = |_: &Cluster, event: &crate::Event| vec![CONFIG_MAP.key(event.object.namespace(), FLAGS)];
    cluster.run(Controller::new(CONFIG_MAP, install).watching(SECRET, flags_beside))
}

fn install(context: &Context, flags: Value) -> Result<()> {
    if flags.name() != FLAGS || context.step(INSTALL) != Step::Go {
        return Ok(());
    }
    let secret = |name| context.cached(&SECRET.key(flags.namespace(), name));
    let words: Vec<_> = flags.text("/data/installFlagsToAdd").split_whitespace().collect();
    // The add-on's own checks see only a value after a space. The installer sees both forms.
    let spaced = |flag: &str| words.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1]);
    let given =
        |flag: &str| spaced(flag).or_else(|| words.iter().find_map(|it| it.strip_prefix(flag)?.strip_prefix('=')));
    let passes_secret = spaced("--private-platform") == Some("Azure");
    let has_credentials = secret(AZURE_SECRET).is_some_and(|found| !found.secret_data("credentials").is_empty());
    if passes_secret && (spaced("--azure-pls-resource-group").is_none() || !has_credentials) {
        return Ok(());
    }
    let (platform, client) = (given("--private-platform"), given("--azure-pls-managed-identity-client-id"));
    if platform == Some("Azure") && passes_secret == client.is_some() {
        return Ok(());
    }

    let variables = [("AZURE_RESOURCE_GROUP", given("--azure-pls-resource-group")), ("AZURE_PLS_CLIENT_ID", client)];
    let variables = variables.iter().filter_map(|(name, value)| Some(json!({"name": name, "value": (*value)?})));
    let arguments = ["run".to_owned(), format!("--private-platform={}", platform.unwrap_or("None"))];
    deploy(context, "operator", json!({"args": arguments, "env": Vec::from_iter(variables)}))?;
    if let Some(dns) = secret(DNS_SECRET) {
        let argument = |entry| format!("--{entry}={}", String::from_utf8_lossy(&dns.secret_data(entry)));
        deploy(context, "external-dns", json!({"args": [argument("domain-filter"), argument("provider")]}))?;
    }
    Ok(())
}

fn deploy(context: &Context, name: &str, mut container: Value) -> Result<()> {
    container.merge(&json!({"name": name, "image": "registry.invalid/hypershift"}));
    let (key, labels) = (DEPLOYMENT.key("hypershift", name), json!({"name": name}));
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
    let content = json!({"spec": {"selector": {"matchLabels": labels}, "template": template}});
    context.create_if_absent(&key.object(content.clone()))?;
    let generation = context.patch(&key, &content)?.generation();
    let status = json!({
        "observedGeneration": generation, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
    });
    context.patch_status(&key, &status).map(drop)
}
