//! What the user asks for, in variables, and the size of the cluster.

use std::path::PathBuf;
use std::{env, fs, iter, path, slice};

use acceptance_tests::{Cli, Value};
use anyhow::{Context, Result, anyhow};
use engine::kubernetes::Kubeconfig;

pub const NODES_AT_FIRST: u32 = 1;
pub const NODES_WHEN_SCALED: u32 = 2;
pub const CORES: u32 = 2;
pub const MEMORY: &str = "8Gi";
pub const ROOT_DISK: &str = "32Gi";

pub struct Settings {
    pub cli: Cli,
    pub kubeconfig_path: PathBuf,
    /// Chosen once, so that `oc config use-context` in another terminal cannot move a run to another server.
    pub context: String,
    pub server: String,
    pub pull_secret: Value,
    pub release_image: String,
    pub storage_class: Option<String>,
    pub namespace: String,
    /// The engine imports a hosted cluster as the ManagedCluster of its name, and deletes that with it, whoever made it.
    /// So no other cluster of the hub may have this name, in any namespace.
    pub cluster_name: String,
    pub recording: PathBuf,
}

impl Settings {
    pub fn from_environment() -> Result<Self> {
        let kubeconfig_path = path::absolute(required("KUBE_CONFIG_PATH", "the kubeconfig of your hub")?)?;
        let pull_secret_path = required("PULL_SECRET_FILE", "a file with your pull secret")?;
        let release_image = required("RELEASE_IMAGE", "an OpenShift release that your hub supports")?;

        let kubeconfig = Kubeconfig::from_files(slice::from_ref(&kubeconfig_path))
            .map_err(|why| anyhow!("KUBE_CONFIG_PATH: {why}"))?;
        let context = optional("KUBE_CTX").or_else(|| kubeconfig.current_context());
        let context = context.context("the kubeconfig has no current context: set KUBE_CTX")?;
        let (cluster, _) =
            kubeconfig.select(Some(&context)).map_err(|why| anyhow!(why.replace("config_context", "KUBE_CTX")))?;
        let server = cluster.server.with_context(|| format!("the kubeconfig's context {context:?} has no server"))?;
        let pull_secret =
            fs::read(&pull_secret_path).with_context(|| format!("PULL_SECRET_FILE: cannot read {pull_secret_path}"))?;
        let cluster_name = format!("live-{}", String::from_iter(iter::repeat_with(|| fastrand::digit(16)).take(6)));
        let namespace = format!("hcp-{cluster_name}");
        Ok(Self {
            cli: optional("CLI").map_or(Ok(Cli::Terraform), |name| name.parse())?,
            kubeconfig_path,
            context,
            server,
            pull_secret: serde_json::from_slice(&pull_secret).context("PULL_SECRET_FILE: the file is not JSON")?,
            release_image,
            storage_class: optional("STORAGE_CLASS"),
            recording: path::absolute(format!("{namespace}.jsonl"))?,
            namespace,
            cluster_name,
        })
    }
}

fn optional(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn required(name: &str, meaning: &str) -> Result<String> {
    optional(name).with_context(|| format!("set {name} to {meaning}. See docs/guides/live-test.md"))
}
