//! The objects of a cluster.

use engine::kubernetes::{CONFIG_MAP, Key, Object, SECRET, Snapshot, mapping};
use engine::values::{DnsLabel, put};
use engine::{Desired, Role};
use schema::{Diagnostic, Path, Result};
use serde_json::{Value as Json, json};

use super::{HostedCluster, agent, certificates, identity, publishing};
use crate::hosted::pool::NodeConfig;
use crate::hosted::{INFRA_LABEL, NODE_POOL, extra_spec};

// What follows the cluster's name in the names of its parts. All but the last are as `hcp create cluster` has them.
pub const SIGNING_KEY: &str = "sa-token-issuer-key";
const ETCD_KEY: &str = "-etcd-encryption-key";
const CLOUD_CREDENTIALS: &str = "-cloud-credentials";
/// `hcp create cluster` gives all clusters of a namespace one ConfigMap, so that each overwrites the others'
/// certificates. Here each cluster has its own.
pub const TRUST_BUNDLE: &str = "-ca-bundle";

/// With this label and [`INFRA_LABEL`], a Secret is garbage-collected with its cluster.
pub const DISPOSABLE_LABEL: &str = "hypershift.openshift.io/safe-to-delete-with-cluster";
const CLEANUP_ANNOTATION: &str = "hypershift.openshift.io/cleanup-cloud-resources";

/// The labels and annotations of a HostedCluster that the operator or the provider sets.
pub const OPERATOR_KEYS: &[&str] = &[
    INFRA_LABEL,
    CLEANUP_ANNOTATION,
    "hypershift.openshift.io/HasBeenAvailable",
    "hypershift.openshift.io/management-platform",
    "hypershift.openshift.io/hosted-cluster-size",
];

pub fn hosted_cluster(cluster: &HostedCluster) -> Json {
    let mut object = mapping::render(cluster);
    cluster.networking.render_host_prefix(&mut object);
    cluster.proxy.render(cluster, &mut object);
    identity::render(cluster, &mut object);
    certificates::render(cluster, &mut object);
    put(&mut object, "metadata.labels", json!({ INFRA_LABEL: cluster.infra_id }));
    put(
        &mut object,
        "spec",
        json!({
            "platform": { "type": cluster.cluster_facts().platform.map(|platform| platform.to_string()) },
            "pullSecret": { "name": cluster.pull_secret().name() },
            "etcd": { "managementType": "Managed", "managed": { "storage": { "type": "PersistentVolume" } } },
            "olmCatalogPlacement": "management",
            // The CRD fills in the autoscaler's defaults only if this is present.
            "autoscaling": {},
            // The CRDs of MCE 2.6 and 2.7 require this, even without a key.
            "sshKey": { "name": cluster.ssh_key().name() },
            "services": publishing::render(cluster),
        }),
    );
    if cluster.additional_trust_bundle.is_some() {
        put(&mut object, "spec.additionalTrustBundle.name", trust_bundle_key(cluster).name.into());
    }
    if generates_etcd_key(cluster) {
        let key = json!({ "type": "aescbc", "aescbc": { "activeKey": { "name": cluster.own_name(ETCD_KEY) } } });
        put(&mut object, "spec.secretEncryption", key);
    }
    let platform = match (&cluster.kubevirt, &cluster.azure) {
        (Some(kubevirt), _) => kubevirt.spec(cluster),
        (_, Some(azure)) => azure.spec(cluster),
        _ => json!({ "dns": { "baseDomain": cluster.base_domain.as_deref().unwrap_or(agent::BASE_DOMAIN) } }),
    };
    put(&mut object, "spec", platform);
    extra_spec::merge(&mut object, cluster.extra_spec.as_ref());
    object
}

pub fn parts(cluster: &HostedCluster, live: &Snapshot) -> Vec<Desired> {
    let labelled = |part: Desired| match part.role {
        Role::Support if part.key.kind == SECRET => {
            part.with("metadata.labels", json!({ INFRA_LABEL: cluster.infra_id, DISPOSABLE_LABEL: "true" }))
        }
        Role::Support | Role::Follower => part.with("metadata.labels", json!({ INFRA_LABEL: cluster.infra_id })),
        _ => part,
    };
    let detached = cluster.detached_pools.iter().map(|name| NODE_POOL.key(&cluster.namespace, name));
    let detached =
        detached.flat_map(|key| NodeConfig::detached_parts(&key, live).into_iter().chain([Desired::detached(key)]));
    let configuration = cluster.pools().flat_map(|(key, pool)| pool.spec.parts(&key, live));
    let pools = node_pools(cluster).chain(configuration).chain(detached);
    secrets(cluster).into_iter().chain(trust_bundle(cluster)).chain(pools).map(labelled).collect()
}

fn secrets(cluster: &HostedCluster) -> Vec<Desired> {
    let own = |suffix| cluster.own_secret(suffix);
    let mut secrets: Vec<_> = cluster.secret_inputs().into_iter().filter_map(|(_, input)| input.part()).collect();
    if generates_etcd_key(cluster) {
        secrets.push(Desired::generated_secret(own(ETCD_KEY), || Ok(Desired::secret_data("key", &random::<32>()?))));
    }
    if let Some(azure) = &cluster.azure {
        let tenant = Desired::secret_data("AZURE_TENANT_ID", azure.infra.tenant_id.as_bytes());
        secrets.push(
            Desired::secret(own(CLOUD_CREDENTIALS), "AZURE_SUBSCRIPTION_ID", &azure.infra.subscription_id)
                .with("data", tenant),
        );
        let source = SECRET.key(&azure.signing_key_secret.namespace, &azure.signing_key_secret.name);
        secrets.extend(
            azure.copies_signing_key(cluster).then(|| Desired::copied_secret(own(SIGNING_KEY), source.clone())),
        );
        secrets.push(Desired::referenced(source));
    }
    secrets
}

fn generates_etcd_key(cluster: &HostedCluster) -> bool {
    cluster.azure.as_ref().is_none_or(|azure| azure.encryption_key_id.is_none())
}

pub fn trust_bundle_key(cluster: &HostedCluster) -> Key {
    let named = cluster.additional_trust_bundle_name.as_deref();
    CONFIG_MAP.key(&cluster.namespace, named.unwrap_or(&cluster.own_name(TRUST_BUNDLE)))
}

/// Unlike a [`engine::SecretInput`], the bundle may have both a value and a name. It then goes into a ConfigMap that clusters share.
fn trust_bundle(cluster: &HostedCluster) -> Option<Desired> {
    let (key, named) = (trust_bundle_key(cluster), cluster.additional_trust_bundle_name.is_some());
    let is_own = key.name == cluster.own_name(TRUST_BUNDLE);
    match &cluster.additional_trust_bundle {
        Some(bundle) => Some(Desired::new(
            if is_own { Role::Support } else { Role::Shared },
            key,
            json!({ "data": { "ca-bundle.crt": bundle } }),
        )),
        None => (named && is_own).then(|| Desired::referenced(key)),
    }
}

fn node_pools(cluster: &HostedCluster) -> impl Iterator<Item = Desired> {
    cluster.node_pool.keys().zip(cluster.pools()).map(|(label, (key, pool))| {
        let mut object = mapping::render(pool);
        pool.spec.node_config.render(&mut object, &key.name);
        let release = cluster.release_of(pool);
        put(&mut object, "spec", json!({ "clusterName": cluster.name, "release": { "image": release }, "pausedUntil": cluster.paused_until }));
        Desired::new(Role::Follower, key, pool.spec.render(object, cluster.cluster_facts())).made_from(Path::from(HostedCluster::NODE_POOL).key(label))
    })
}

/// The patch that tells the operator whether to remove the guest's volumes and load balancers. It is sent just before
/// the delete, as `hcp destroy` does. Set any earlier, it would make an accidental delete take the volumes too.
pub fn cleanup_request(cluster: &HostedCluster, main: &Object) -> Option<Json> {
    let wanted = cluster.destroy_cloud_resources;
    let patch = json!({ "metadata": { "annotations": { CLEANUP_ANNOTATION: wanted.to_string() } } });
    (wanted != (main.annotation(CLEANUP_ANNOTATION) == Some("true"))).then_some(patch)
}

/// The cluster's name, with five random characters. They include no vowels, so that they spell no word.
pub fn random_infra_id(name: &DnsLabel) -> Result<DnsLabel> {
    const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
    let letters = random::<5>()?.into_iter().filter_map(|byte| ALPHABET.get(usize::from(byte) % ALPHABET.len()));
    name.infra_id(&letters.map(|letter| char::from(*letter)).collect::<String>())
}

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes)
        .map_err(|_| Diagnostic::error("No randomness", "The system's random source failed."))?;
    Ok(bytes)
}
