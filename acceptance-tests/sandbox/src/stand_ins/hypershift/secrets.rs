//! The Secrets that a cluster refers to, and those that the operator publishes for it.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::configuration;
use crate::kinds::{CONFIG_MAP, HOSTED_CLUSTER, SECRET};
use crate::{Access, Cluster, Context, Event, Key, Object, SECRET_MARKER};

const REFERENCES: [&str; 5] = [
    "/spec/pullSecret/name",
    "/spec/sshKey/name",
    "/spec/secretEncryption/aescbc/activeKey/name",
    "/spec/serviceAccountSigningKey/name",
    "/spec/platform/kubevirt/credentials/infraKubeConfigSecret/name",
];
const REFERENCED_BY: &str = "referenced-resource.hypershift.openshift.io/";

#[derive(Default)]
struct Guests(Mutex<HashMap<Key, Access>>);

/// Has a hosted cluster's kubeconfig and endpoint lead to `guest`. Otherwise they lead back to its own sandbox.
pub fn set_guest(cluster: &Cluster, hosted: Key, guest: Access) {
    cluster.state::<Guests>().0.lock().unwrap().insert(hosted, guest);
}

fn guest(context: &Context, hosted: &Value) -> Option<Access> {
    context.state::<Guests>().0.lock().unwrap().get(&hosted.key()).cloned()
}

pub fn endpoint(context: &Context, hosted: &Value) -> Value {
    json!({"host": "127.0.0.1", "port": guest(context, hosted).map_or(context.admin().port, |guest| guest.port)})
}

pub fn references(hosted: &Value) -> impl Iterator<Item = &str> {
    REFERENCES
        .iter()
        .map(|path| hosted.text(path))
        .chain(configuration::secrets(hosted))
        .filter(|name| !name.is_empty())
}

/// The clusters that a Secret is marked for, or else those that refer to it.
pub fn clusters_using(cluster: &Cluster, Event { object: secret, .. }: &Event) -> Vec<Key> {
    let annotations = secret["metadata"]["annotations"].as_object().into_iter().flatten();
    let marked = annotations.filter_map(|(name, _)| name.strip_prefix(REFERENCED_BY));
    let owners = secret.items("/metadata/ownerReferences").iter().map(|owner| owner.text("/name"));
    let mut keys: Vec<_> = marked.chain(owners).map(|name| HOSTED_CLUSTER.key(secret.namespace(), name)).collect();
    if secret.items("/metadata/ownerReferences").is_empty() {
        let clusters = cluster.cached_list(HOSTED_CLUSTER, secret.namespace());
        let name = secret.name();
        keys.extend(clusters.iter().filter(|hosted| references(hosted).any(|it| it == name)).map(|it| it.key()));
    }
    keys
}

/// Marks what the cluster refers to, and takes ownership of the Secrets that are labelled as made for it.
pub fn claim(context: &Context, hosted: &Value) -> Result<()> {
    let bundle = CONFIG_MAP.key(hosted.namespace(), hosted.text("/spec/additionalTrustBundle/name"));
    let keys = references(hosted).map(|name| SECRET.key(hosted.namespace(), name)).chain([bundle]);
    for stored in keys.filter_map(|key| context.cached(&key)) {
        let mut object = Value::clone(&stored);
        object["metadata"]["annotations"][format!("{REFERENCED_BY}{}", hosted.name())] = json!("true");
        if object.label("hypershift.openshift.io/safe-to-delete-with-cluster") == "true"
            && object.label("hypershift.openshift.io/auto-created-for-infra") == hosted.text("/spec/infraID")
        {
            object.add_to_metadata("ownerReferences", hosted.owner_reference());
        }
        if object != *stored {
            context.save_other(&object)?;
        }
    }
    Ok(())
}

/// Gives a KubeVirt cluster that has no etcd key one.
pub fn default_encryption(context: &Context, hosted: &mut Value) -> Result<()> {
    if hosted["spec"]["secretEncryption"].is_null() {
        let name =
            create(context, hosted, "etcd-encryption-key", "key", || Ok(uuid::Uuid::new_v4().simple().to_string()))?;
        hosted["spec"]["secretEncryption"] = json!({"type": "aescbc", "aescbc": {"activeKey": name}});
    }
    Ok(())
}

/// Publishes the kubeconfig and the password, and names them in the status.
pub fn publish(context: &Context, hosted: &mut Value, with_password: bool) -> Result<()> {
    let kubeconfig = || -> Result<String> {
        let access = guest(context, hosted).map_or_else(|| context.user("system:admin", "system:masters"), Ok)?;
        Ok(format!("# {SECRET_MARKER}\n{}", access.kubeconfig()))
    };
    let mut status = json!({"customKubeconfig": null, "kubeadminPassword": null});
    status["kubeconfig"] = create(context, hosted, "admin-kubeconfig", "kubeconfig", kubeconfig)?;
    if !hosted.text("/spec/kubeAPIServerDNSName").is_empty() {
        let host = format!("//{}:", hosted.text("/spec/kubeAPIServerDNSName"));
        let by_name = || Ok(kubeconfig()?.replace("//127.0.0.1:", &host));
        status["customKubeconfig"] = create(context, hosted, "custom-admin-kubeconfig", "kubeconfig", by_name)?;
    }
    let configuration = &hosted["spec"]["configuration"];
    if with_password && configuration["oauth"].is_null() && configuration["authentication"]["type"] != "OIDC" {
        let password = || Ok(format!("{SECRET_MARKER}-{}", &hosted.uid()[..5]));
        status["kubeadminPassword"] = create(context, hosted, "kubeadmin-password", "password", password)?;
    } else if with_password && let Some(name) = hosted["status"]["kubeadminPassword"]["name"].as_str() {
        context.delete(&SECRET.key(hosted.namespace(), name))?;
    }
    hosted["status"].merge(&status);
    Ok(())
}

/// Makes a Secret that the cluster owns, unless it exists, and returns a reference to it.
fn create(
    context: &Context,
    hosted: &Value,
    suffix: &str,
    entry: &str,
    content: impl FnOnce() -> Result<String>,
) -> Result<Value> {
    let key = SECRET.key(hosted.namespace(), &format!("{}-{suffix}", hosted.name()));
    if context.cached(&key).is_none() {
        context.create_if_absent(&key.object(json!({
            "metadata": {"ownerReferences": [hosted.owner_reference()]},
            "data": {entry: BASE64_STANDARD.encode(content()?)},
        })))?;
    }
    Ok(json!({"name": key.name}))
}
