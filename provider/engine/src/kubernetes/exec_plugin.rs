//! Runs a program that prints credentials. Kube can do that too, but cannot end a program that hangs.

use std::collections::BTreeMap;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use std::{env, io};

use jiff::{SignedDuration, Timestamp};
use kube::config::{Cluster, ExecAuthCluster, ExecConfig};
use serde::Deserialize;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::objection::abridge;
use crate::redact::{Redactor, names_a_secret};
use crate::values::GoDuration;

/// Credentials are renewed this long before they expire, or halfway through their life if that is later.
const RENEWAL_MARGIN: SignedDuration = SignedDuration::from_secs(60);
const MAX_QUOTED_CHARS: usize = 1500;

pub struct ExecPlugin {
    program: String,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    dropped_env: Vec<String>,
    /// The ExecCredential that tells the plugin what is asked of it.
    request: String,
}

/// The `status` of the ExecCredential that a plugin prints.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Credentials {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: Credentials,
}

/// Why a plugin gave no credentials, in full sentences that hold no secret.
pub enum PluginError {
    Failed(String),
    TimedOut(String),
}

impl ExecPlugin {
    /// An error is a clause that completes the sentence "In the provider's settings, …".
    pub fn new(exec: ExecConfig, cluster: &Cluster) -> Result<Self, String> {
        // The plugin must not prompt: the provider runs unattended, and nobody would see the prompt.
        let spec = if exec.provide_cluster_info {
            let cluster = ExecAuthCluster::try_from(cluster).map_err(|error| error.to_string())?;
            json!({ "interactive": false, "cluster": cluster })
        } else {
            json!({ "interactive": false })
        };
        let variables = exec.env.into_iter().flatten();
        Ok(Self {
            program: exec.command.ok_or("the exec plugin has no command")?,
            args: exec.args.unwrap_or_default(),
            env: variables.filter_map(|mut entry| entry.remove("name").zip(entry.remove("value"))).collect(),
            dropped_env: exec.drop_env.unwrap_or_default(),
            request: json!({ "apiVersion": exec.api_version, "kind": "ExecCredential", "spec": spec }).to_string(),
        })
    }

    /// The plugin is killed after `limit`, or when the future is dropped.
    pub async fn run(&self, limit: Duration) -> Result<Credentials, PluginError> {
        let name = format!("The exec plugin {:?}", self.program);
        let cannot_start = |cause| {
            PluginError::Failed(format!("{name} cannot be started: {cause}. Install it, or correct its command."))
        };
        let mut child = self.start().map_err(cannot_start)?;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let Ok(status) = timeout(limit, finish(&mut child, &mut stdout, &mut stderr)).await else {
            let (limit, printed) = (GoDuration(limit), self.quote(&stdout, &stderr));
            return Err(PluginError::TimedOut(format!(
                "{name} did not finish within {limit}, and was ended. If it waits for a login, log in before the run, \
                 or raise request_timeout.{printed}"
            )));
        };
        let status = status.map_err(|cause| PluginError::Failed(format!("{name} was lost: {cause}.")))?;
        if !status.success() {
            return Err(PluginError::Failed(format!("{name} failed with {status}.{}", self.quote(&stdout, &stderr))));
        }
        // The parser's own message would quote the credentials.
        let printed = serde_saphyr::from_slice::<ExecCredential>(&stdout);
        printed.map(|it| it.status).map_err(|_| PluginError::Failed(format!("{name} did not print an ExecCredential.")))
    }

    fn start(&self) -> io::Result<Child> {
        let mut command = Command::new(&self.program);
        command.args(&self.args).envs(&self.env).env("KUBERNETES_EXEC_INFO", &self.request);
        for name in &self.dropped_env {
            command.env_remove(name);
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).spawn()
    }

    /// A sentence that quotes the plugin's stderr. Secrets in the plugin's arguments and environment, and the
    /// credentials that it printed, are hidden.
    fn quote(&self, stdout: &[u8], stderr: &[u8]) -> String {
        let inherited = env::vars_os().filter(|(name, _)| names_a_secret(&name.to_string_lossy()));
        let inherited = inherited.map(|(_, value)| value.to_string_lossy().into_owned());
        let joined_flags = self.args.iter().filter_map(|arg| arg.split_once('='));
        let split_flags = self.args.iter().zip(self.args.iter().skip(1)).map(|(flag, value)| (&**flag, &**value));
        let flags = joined_flags.chain(split_flags).filter(|(flag, _)| flag.starts_with('-') && names_a_secret(flag));
        let given = flags.map(|(_, value)| value.to_owned()).chain(self.env.values().cloned()).chain(inherited);
        let credentials = stdout.trim_ascii().starts_with(b"{").then(|| String::from_utf8_lossy(stdout).into_owned());
        let redactor = Redactor::new(given.chain(credentials));
        match redactor.redact(String::from_utf8_lossy(stderr).trim()).as_str() {
            "" => String::new(),
            text => format!(" It printed: {}", abridge(text, MAX_QUOTED_CHARS)),
        }
    }
}

impl Credentials {
    /// When to run the plugin again, so that the credentials do not expire on their way.
    pub fn renew_at(&self) -> Option<Timestamp> {
        let expiry = self.expiration_timestamp?;
        let half_life = expiry.duration_since(Timestamp::now()) / 2;
        expiry.checked_sub(half_life.min(RENEWAL_MARGIN)).ok()
    }
}

/// Waits for `child` to end. The buffers keep what it has printed even if the wait is given up.
async fn finish(child: &mut Child, stdout: &mut Vec<u8>, stderr: &mut Vec<u8>) -> io::Result<ExitStatus> {
    async fn drain(pipe: Option<impl AsyncRead + Unpin>, buffer: &mut Vec<u8>) -> io::Result<usize> {
        let Some(mut pipe) = pipe else { return Ok(0) };
        pipe.read_to_end(buffer).await
    }
    tokio::try_join!(drain(child.stdout.take(), stdout), drain(child.stderr.take(), stderr))?;
    child.wait().await
}
