//! `ephemeral "hcp_kubeconfig"`.

mod tunnel;

use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use engine::kubernetes::{Key, Object, SECRET, Snapshot};
use engine::values::{NamespacedName, find};
use engine::{Context, Ephemeral, Readiness};
use schema::{Diagnostic, ErrorKind, Result, Schema, Secret};
use serde_json::Value as Json;
use tunnel::Tunnel;

use super::HOSTED_CLUSTER;
use super::cluster::{awaits_password, control_plane_namespace};

/// How long a cluster that was not waited for may take to publish its kubeconfig.
const PUBLICATION: Duration = Duration::from_mins(15);

/// An administrator's credentials for a hosted cluster, for other providers to use. They reach neither plan nor state.
#[derive(Debug, Schema)]
pub struct Kubeconfig {
    /// The cluster's `id`: `namespace/name`.
    hosted_cluster_id: NamespacedName,
    /// Reach the API server through the management cluster, by a tunnel on loopback that stays open for the run.
    /// This is how to configure a private cluster from outside its network.
    #[schema(default = false)]
    port_forward: bool,
    /// Reach the API server by the cluster's `api_dns_name`, instead of the host at which it is published.
    #[schema(default = false, check = is_direct(port_forward))]
    use_api_dns_name: bool,
}

fn is_direct(use_api_dns_name: &bool, port_forward: &bool) -> Result<(), String> {
    let has_both = *use_api_dns_name && *port_forward;
    if has_both { Err("cannot be true with `port_forward`, which connects to localhost.".to_owned()) } else { Ok(()) }
}

#[derive(Debug, Schema)]
pub struct Credentials {
    /// The whole kubeconfig.
    raw: Secret,
    /// The API server's URL, or the tunnel's.
    host: String,
    /// The CA of the API server's certificate, in PEM.
    cluster_ca_certificate: Option<String>,
    /// The administrator's certificate, in PEM.
    client_certificate: Option<String>,
    /// Its key, in PEM.
    client_key: Option<Secret>,
    /// The password of `kubeadmin`; null if the cluster has its own OAuth configuration.
    kubeadmin_password: Option<Secret>,
}

#[async_trait]
impl Ephemeral for Kubeconfig {
    const TYPE: &'static str = "hcp_kubeconfig";
    type Outputs = Credentials;
    type Guard = Option<Tunnel>;

    async fn open(&self, cx: &Context) -> Result<(Credentials, Option<Tunnel>)> {
        let key = HOSTED_CLUSTER.key(&self.hosted_cluster_id.namespace, &self.hosted_cluster_id.name);
        let cluster = published(&key, self.use_api_dns_name, cx).await?;
        if self.use_api_dns_name && cluster.text("spec.kubeAPIServerDNSName").is_none() {
            return Err(Diagnostic::invalid(format!("{key} has no `api_dns_name`.")).at(Self::USE_API_DNS_NAME));
        }
        let reference = if self.use_api_dns_name { "status.customKubeconfig.name" } else { "status.kubeconfig.name" };
        let (raw, password) = futures::try_join!(
            read_secret(&cluster, reference, "kubeconfig", cx),
            read_secret(&cluster, "status.kubeadminPassword.name", "password", cx),
        )?;
        let unusable = || {
            Diagnostic::error(
                "No usable kubeconfig",
                format!("The Secret that {key} names is missing, or holds no kubeconfig."),
            )
            .of_kind(ErrorKind::NeedsAttention)
        };
        let mut raw = raw.ok_or_else(unusable)?;
        let mut kubeconfig: Json = serde_saphyr::from_str(&raw).map_err(|_| unusable())?;
        let server = kubeconfig.pointer_mut("/clusters/0/cluster/server").ok_or_else(unusable)?;
        let mut tunnel = None;
        if self.port_forward {
            *server = tunnel.insert(Tunnel::open(cx.kubernetes()?, control_plane_namespace(&key)).await?).url().into();
            raw = serde_saphyr::to_string(&kubeconfig).map_err(|_| unusable())?;
        }
        let pem = |path| String::from_utf8(BASE64_STANDARD.decode(find(&kubeconfig, path).as_str()?).ok()?).ok();
        let credentials = Credentials {
            raw: Secret::new(raw),
            host: find(&kubeconfig, "clusters.0.cluster.server").as_str().ok_or_else(unusable)?.to_owned(),
            cluster_ca_certificate: pem("clusters.0.cluster.certificate-authority-data"),
            client_certificate: pem("users.0.user.client-certificate-data"),
            client_key: pem("users.0.user.client-key-data").map(Secret::new),
            kubeadmin_password: password.map(Secret::new),
        };
        Ok((credentials, tunnel))
    }
}

/// The cluster, once it names its kubeconfig and any password.
async fn published(key: &Key, use_api_dns_name: bool, cx: &Context) -> Result<Object> {
    let is_published = |cluster: &Object| {
        let is_expected = use_api_dns_name && cluster.text("spec.kubeAPIServerDNSName").is_some();
        let awaits_second_kubeconfig = is_expected && cluster.text("status.customKubeconfig.name").is_none();
        cluster.text("status.kubeconfig.name").is_some() && !awaits_password(cluster) && !awaits_second_kubeconfig
    };
    let judge = |live: &Snapshot| match live.get(key) {
        Some(cluster) if !is_published(cluster) && !cluster.is_terminating() => {
            Readiness::Pending(format!("{key} has not published its kubeconfig and password yet."))
        }
        _ => Readiness::Ready,
    };
    let overdue = |_| Diagnostic::error("No kubeconfig yet", cx.operation.explain()).of_kind(ErrorKind::TimedOut);
    let live = tokio::time::timeout(PUBLICATION, cx.watch(vec![key.clone().into()])?.until(judge))
        .await
        .map_err(overdue)??;
    let missing = || {
        Diagnostic::error("No such cluster", format!("{key} does not exist."))
            .of_kind(ErrorKind::Conflict)
            .at(Kubeconfig::HOSTED_CLUSTER_ID)
    };
    live.get(key).cloned().ok_or_else(missing)
}

async fn read_secret(cluster: &Object, reference: &str, entry: &str, cx: &Context) -> Result<Option<String>> {
    let Some(name) = cluster.text(reference) else { return Ok(None) };
    Ok(cx.kubernetes()?.get(&cluster.key.beside(SECRET, name)).await?.and_then(|secret| secret.secret_text(entry)))
}
