//! The outputs of a cluster.

use engine::kubernetes::{Key, Object};
use schema::Schema;

use crate::hosted::history::Rollout;

#[derive(Debug, Schema)]
pub struct Status {
    /// The URL of the API server.
    api_url: Option<String>,
    /// The URL of the web console.
    console_url: Option<String>,
    /// The version that the cluster runs, or is rolling out.
    #[schema(follows(release_image, drift))]
    pub version: Option<String>,
    /// The cluster's unique ID, as telemetry and the console show it.
    cluster_id: Option<String>,
    /// The namespace of the control plane's pods.
    control_plane_namespace: Option<String>,
    /// The name of the Secret, in the cluster's namespace, that holds an administrator's kubeconfig.
    kubeconfig_secret_name: Option<String>,
}

pub fn control_plane_namespace(cluster: &Key) -> String {
    format!("{}-{}", cluster.namespace.as_deref().unwrap_or_default(), cluster.name.replace('.', "-"))
}

/// Whether the cluster is still being installed, and has yet to publish a password for kubeadmin. A cluster with an
/// OAuth configuration of its own, or with an external OIDC provider, never has one.
pub fn awaits_password(cluster: &Object) -> bool {
    let has_kubeadmin = cluster.at("spec.configuration.oauth").is_null()
        && cluster.text("spec.configuration.authentication.type") != Some("OIDC");
    has_kubeadmin && cluster.text("status.kubeadminPassword.name").is_none() && !Rollout::has_ever_completed(cluster)
}

impl From<&Object> for Status {
    fn from(cluster: &Object) -> Self {
        let endpoint =
            cluster.text("status.controlPlaneEndpoint.host").zip(cluster.number("status.controlPlaneEndpoint.port"));
        let rollouts = [Rollout::newest(cluster), Rollout::of_control_plane(cluster)];
        Self {
            api_url: endpoint.map(|(host, port)| {
                if host.contains(':') { format!("https://[{host}]:{port}") } else { format!("https://{host}:{port}") }
            }),
            console_url: applications_domain(cluster)
                .map(|domain| format!("https://console-openshift-console.{domain}")),
            version: rollouts.iter().flatten().find_map(Rollout::version).map(|version| version.to_string()),
            cluster_id: cluster.text("spec.clusterID").map(str::to_owned),
            control_plane_namespace: Some(control_plane_namespace(&cluster.key)),
            kubeconfig_secret_name: cluster.text("status.kubeconfig.name").map(str::to_owned),
        }
    }
}

fn applications_domain(cluster: &Object) -> Option<String> {
    let configured =
        ["appsDomain", "domain"].iter().find_map(|name| cluster.text(&format!("spec.configuration.ingress.{name}")));
    configured.map(str::to_owned).or_else(|| {
        let prefix = cluster.at("spec.dns.baseDomainPrefix").as_str().unwrap_or(&cluster.key.name);
        let labels = ["apps", prefix, cluster.text("spec.dns.baseDomain")?];
        Some(labels.into_iter().filter(|label| !label.is_empty()).collect::<Vec<_>>().join("."))
    })
}
