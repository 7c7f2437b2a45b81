//! The provider's `kubernetes` block.

use std::collections::BTreeMap;
use std::time::Duration;

use schema::{Schema, Secret};

use super::KubeconfigText;
use crate::environment::variable;
use crate::values::GoDuration;

/// A little longer than the minute after which the API server itself gives up on a request.
const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(70);

/// How to reach the cluster. An empty block finds a kubeconfig as kubectl does.
#[derive(Clone, Debug, Default, Schema)]
#[schema(at_most_one_of(config_path, config_paths, config_raw))]
pub struct Settings {
    /// A kubeconfig file. A leading `~` is the home directory.
    #[schema(min = 1)]
    pub config_path: Option<String>,
    /// Kubeconfig files, merged as kubectl merges them: the first to set a value wins.
    #[schema(min = 1)]
    pub config_paths: Vec<String>,
    /// The text of a kubeconfig.
    pub config_raw: Option<Secret<KubeconfigText>>,
    /// The kubeconfig's context, in place of its current one.
    #[schema(min = 1)]
    pub config_context: Option<String>,
    /// Use the service account of the pod that the provider runs in.
    #[schema(check = without_kubeconfig(config_path, config_paths, config_raw))]
    pub in_cluster: Option<bool>,
    /// The API server's URL. Without one of the settings above, no kubeconfig is read.
    #[schema(min = 1)]
    pub host: Option<String>,
    /// The CA of the API server's certificate, in PEM.
    pub cluster_ca_certificate: Option<String>,
    /// The name to verify in the API server's certificate, if it is not that of `host`.
    pub tls_server_name: Option<String>,
    /// An HTTP, HTTPS or SOCKS5 proxy, in place of `HTTPS_PROXY` and `NO_PROXY`.
    pub proxy_url: Option<Secret>,
    /// A bearer token. Like the settings below, it replaces the kubeconfig's user.
    pub token: Option<Secret>,
    /// A client certificate, in PEM.
    #[schema(requires(client_key))]
    pub client_certificate: Option<String>,
    /// The key of the client certificate, in PEM.
    #[schema(requires(client_certificate))]
    pub client_key: Option<Secret>,
    /// A program that prints credentials. It is run again when they expire, and gets no terminal.
    #[schema(block)]
    pub exec: Option<Exec>,
    /// How long the API server or an exec plugin may take to answer. A wait renews its watches after a third of this
    /// time, and so notices a connection that has died silently. Default: `"70s"`.
    #[schema(check = leaves_time_for_a_watch)]
    pub request_timeout: Option<GoDuration>,
}

#[derive(Clone, Debug, Schema)]
pub struct Exec {
    /// The program. It is not run through a shell.
    pub command: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// Further environment variables.
    pub env: BTreeMap<String, Secret>,
    /// The version of the ExecCredential that it prints.
    #[schema(default = "client.authentication.k8s.io/v1")]
    pub api_version: String,
}

fn without_kubeconfig(
    in_cluster: &Option<bool>,
    path: &Option<String>,
    paths: &[String],
    raw: &Option<Secret<KubeconfigText>>,
) -> Result<(), String> {
    let both = *in_cluster == Some(true) && (path.is_some() || !paths.is_empty() || raw.is_some());
    if both { Err("cannot be combined with a kubeconfig. Remove one.".to_owned()) } else { Ok(()) }
}

fn leaves_time_for_a_watch(timeout: &Option<GoDuration>) -> Result<(), String> {
    let is_too_short = timeout.is_some_and(|timeout| timeout.0 < Duration::from_secs(3));
    if is_too_short { Err("must be at least 3s.".to_owned()) } else { Ok(()) }
}

impl Settings {
    pub(super) fn request_timeout(&self) -> Duration {
        self.request_timeout.map_or(DEFAULT_REQUEST_TIMEOUT, |timeout| timeout.0)
    }

    /// The settings to use if the provider has no `kubernetes` block. Only these two variables are read, and never
    /// `KUBECONFIG` or the default kubeconfig. A configuration that has lost its block by mistake must not go on
    /// against whichever cluster is current.
    pub fn from_environment() -> Option<Self> {
        let config_path = Some(variable("KUBE_CONFIG_PATH")?);
        Some(Self { config_path, config_context: variable("KUBE_CTX"), ..Self::default() })
    }
}
