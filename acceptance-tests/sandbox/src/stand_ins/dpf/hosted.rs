//! The objects that the provisioner operator makes, and deletes.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::referenced;
use crate::kinds::*;
use crate::{Context, Failure, Key, Object};

/// The only place where the operator puts a pool.
const METALLB_NAMESPACE: &str = "openshift-operators";

pub const IGNITION_LABEL: &str = "provisioning.dpu.nvidia.com/bfcfg-template";

fn beside(provisioner: &Value, kind: Kind, suffix: &str) -> Key {
    kind.key(provisioner.namespace(), &format!("{}{suffix}", provisioner.name()))
}

fn is_controlled(object: &Value, provisioner: &Value) -> bool {
    object.items("/metadata/ownerReferences").iter().any(|owner| owner["uid"] == provisioner.uid())
}

/// For what is in another namespace, and so cannot have an owner.
fn labels(provisioner: &Value) -> Value {
    json!({"labels": {
        "dpfhcpprovisioner.dpu.hcp.io/name": provisioner.name(),
        "dpfhcpprovisioner.dpu.hcp.io/namespace": provisioner.namespace(),
    }})
}

pub fn cluster(context: &Context, provisioner: &Value) -> Option<Arc<Value>> {
    context.cached(&beside(provisioner, HOSTED_CLUSTER, "")).filter(|it| is_controlled(it, provisioner))
}

fn load_balancing(provisioner: &Value) -> [Key; 2] {
    let advertisement = format!("advertise-{}", provisioner.name());
    [
        IP_ADDRESS_POOL.key(METALLB_NAMESPACE, provisioner.name()),
        L2_ADVERTISEMENT.key(METALLB_NAMESPACE, &advertisement),
    ]
}

pub fn make_pool(context: &Context, provisioner: &Value) -> Result<(), Failure> {
    let pool = json!({
        "addresses": [format!("{}/32", provisioner.text("/spec/virtualIP"))],
        "serviceAllocation": {"namespaces": [format!("{}-{}", provisioner.namespace(), provisioner.name())]},
    });
    let specs = [pool, json!({"ipAddressPools": [provisioner.name()]})];
    load_balancing(provisioner).into_iter().zip(specs).try_for_each(|(key, spec)| {
        let created = context.create_if_absent(&key.object(json!({"metadata": labels(provisioner), "spec": spec})));
        created.map_err(|error| Failure::new("CreatingIPAddressPool", format!("Failed to create {key}: {error:#}")))
    })
}

/// Makes what is missing, once: nothing is ever brought up to date. At an object of somebody else's it stops, silently.
pub fn make_cluster(context: &Context, provisioner: &Value) -> Result<()> {
    let spec = &provisioner["spec"];
    let source = |field: &str| context.cached(&SECRET.key(provisioner.namespace(), spec[field].text("/name")));
    let (Some(pull_secret), Some(ssh_key)) = (source("pullSecretRef"), source("sshKeySecretRef")) else {
        return Ok(());
    };
    let pool = json!({
        "clusterName": provisioner.name(), "replicas": 0, "release": {"image": spec["ocpReleaseImage"]},
        "platform": {"type": "None"}, "management": {"upgradeType": "Replace"},
    });
    for (kind, suffix, content) in [
        (SECRET, "-pull-secret", json!({"type": "kubernetes.io/dockerconfigjson", "data": pull_secret["data"]})),
        (SECRET, "-ssh-key", json!({"data": ssh_key["data"]})),
        (SECRET, "-etcd-encryption-key", json!({"stringData": {"key": uuid::Uuid::new_v4().simple().to_string()}})),
        (HOSTED_CLUSTER, "", json!({"spec": cluster_spec(provisioner)})),
        (NODE_POOL, "", json!({"spec": pool})),
    ] {
        let key = beside(provisioner, kind, suffix);
        match context.cached(&key) {
            Some(existing) if is_controlled(&existing, provisioner) => {}
            Some(_) => break,
            None => {
                let mut owner = provisioner.owner_reference();
                owner["controller"] = json!(true);
                let mut object = key.object(content);
                object.add_to_metadata("ownerReferences", owner);
                context.create_if_absent(&object)?;
            }
        }
    }
    Ok(())
}

fn cluster_spec(provisioner: &Value) -> Value {
    let (name, spec) = (provisioner.name(), &provisioner["spec"]);
    let services = ["APIServer", "OAuthServer", "Konnectivity", "Ignition"].map(|service| {
        let strategy = match (service, spec.text("/virtualIP")) {
            (_, "") => json!({"type": "NodePort", "nodePort": {"address": "127.0.0.1"}}),
            ("APIServer", _) => json!({"type": "LoadBalancer"}),
            _ => json!({"type": "Route"}),
        };
        json!({"service": service, "servicePublishingStrategy": strategy})
    });
    let mut cluster = json!({
        "release": {"image": spec["ocpReleaseImage"]},
        "pullSecret": {"name": format!("{name}-pull-secret")},
        "sshKey": {"name": format!("{name}-ssh-key")},
        "secretEncryption": {"type": "aescbc", "aescbc": {"activeKey": {"name": format!("{name}-etcd-encryption-key")}}},
        "dns": {"baseDomain": spec["baseDomain"]},
        "platform": {"type": "None"},
        "networking": {"networkType": "Other", "clusterNetwork": [{"cidr": "10.132.0.0/14"}], "serviceNetwork": [{"cidr": "172.31.0.0/16"}]},
        "services": services,
    });
    let volume = json!({"size": "8Gi", "storageClassName": spec["etcdStorageClass"]});
    cluster.merge(&json!({
        "etcd": {"managementType": "Managed", "managed": {"storage": {"type": "PersistentVolume", "persistentVolume": volume}}},
        "controllerAvailabilityPolicy": spec["controlPlaneAvailabilityPolicy"],
        "nodeSelector": spec["nodeSelector"],
    }));
    if spec["networking"].is_object() {
        cluster["networking"].merge(&spec["networking"]);
    }
    cluster
}

pub fn set_release(context: &Context, provisioner: &Value) -> Result<()> {
    let patch = json!({"spec": {"release": {"image": provisioner["spec"]["ocpReleaseImage"]}}});
    [HOSTED_CLUSTER, NODE_POOL]
        .into_iter()
        .try_for_each(|kind| context.patch(&beside(provisioner, kind, ""), &patch).map(drop))
}

fn injected_secret(provisioner: &Value) -> Key {
    SECRET.key(provisioner.text("/spec/dpuClusterRef/namespace"), &format!("{}-admin-kubeconfig", provisioner.name()))
}

/// Hands the hosted cluster's kubeconfig to the DPUCluster, and gives the Secret's name.
pub fn inject_kubeconfig(context: &Context, provisioner: &Value) -> Result<String, Failure> {
    let pending = || Failure::new("KubeconfigPending", "Waiting for HyperShift to create the kubeconfig secret");
    let source = context.cached(&beside(provisioner, SECRET, "-admin-kubeconfig")).ok_or_else(pending)?;
    let (key, cluster) = (injected_secret(provisioner), referenced(provisioner, "dpuClusterRef", DPU_CLUSTER));
    let inject = || {
        if context.cached(&key).is_none() {
            let data = json!({"super-admin.conf": source["data"]["kubeconfig"]});
            context.create_if_absent(&key.object(json!({"metadata": labels(provisioner), "data": data})))?;
        }
        if context.cached(&cluster).is_none_or(|it| it.text("/spec/kubeconfig") != key.name) {
            context.patch(&cluster, &json!({"spec": {"kubeconfig": key.name}}))?;
        }
        anyhow::Ok(key.name.clone())
    };
    inject().map_err(|error| Failure::new("InjectionFailed", format!("Failed to update {cluster}: {error:#}")))
}

/// Writes the DPUs' ignition if it is missing, or was made for an earlier spec. A change to a Secret is no cause.
/// It is never deleted, not even with the provisioner.
pub fn generate_ignition(context: &Context, provisioner: &Value) -> Result<()> {
    let cluster = referenced(provisioner, "dpuClusterRef", DPU_CLUSTER);
    let key = CONFIG_MAP.key(&cluster.namespace, &format!("bfcfg-{}.cfg", cluster.name));
    let condition = provisioner.condition("IgnitionConfigured");
    let is_current =
        condition.is_some_and(|it| it["status"] == "True" && it["observedGeneration"] == provisioner.generation());
    if is_current && context.cached(&key).is_some() {
        return Ok(());
    }
    let ssh_key = context.get(&beside(provisioner, SECRET, "-ssh-key"))?.unwrap_or_default().secret_data("id_rsa.pub");
    let content = json!({
        "metadata": {"labels": {IGNITION_LABEL: "true"}},
        "data": {"BF_CFG_TEMPLATE": json!({"sshAuthorizedKeys": [String::from_utf8(ssh_key)?]}).to_string()},
    });
    context.create_if_absent(&key.object(content.clone()))?;
    context.patch(&key, &content).map(drop)
}

/// Deletes in the operator's order, and says whether all is gone. The DPUCluster keeps the Secret's name.
pub fn tear_down(context: &Context, provisioner: &Value) -> Result<bool> {
    context.delete(&injected_secret(provisioner))?;
    if let Some(cluster) = cluster(context, provisioner) {
        return if cluster.is_terminating() { Ok(false) } else { context.delete(&cluster.key()).map(|()| false) };
    }
    let owned =
        context.cached_where(|key, it| key.namespace == provisioner.namespace() && is_controlled(it, provisioner));
    owned.iter().chain(&load_balancing(provisioner)).try_for_each(|key| context.delete(key))?;
    Ok(true)
}
