//! The outputs of a cluster.

use engine::kubernetes::{Key, Object};
use engine::values::find;
use schema::Schema;

use crate::hosted::history::Rollout;

#[derive(Debug, Schema)]
pub struct Outputs {
    #[schema(flatten)]
    status: Status,
    /// Whether the cluster is available, has rolled out its release, and has the nodes that its pools ask for. Every
    /// refresh judges this anew, whatever `wait_for` is.
    #[schema(follows(anything))]
    ready: Option<bool>,
}

/// The outputs that the data sources have too.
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
    /// The redirect URL to register with an identity provider. Replace its `[identity-provider-name]` with the `name`
    /// of the `identity_provider` block.
    #[schema(follows(extra_spec))]
    oauth_callback_url: Option<String>,
    /// The releases that `channel` recommends as the next upgrade.
    #[schema(follows(anything))]
    available_updates: Vec<Update>,
}

#[derive(Debug, Schema)]
struct Update {
    /// Its version.
    version: String,
    /// Its image, as `release_image` takes it.
    image: String,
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
        let updates = cluster.items("status.version.availableUpdates").iter().filter_map(|update| {
            Some(Update {
                version: find(update, "version").as_str()?.into(),
                image: find(update, "image").as_str()?.into(),
            })
        });
        Self {
            oauth_callback_url: cluster.text("status.oauthCallbackURLTemplate").map(str::to_owned),
            available_updates: updates.collect(),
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
