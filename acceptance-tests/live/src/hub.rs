//! The test's namespace on the user's hub.

use std::cell::Cell;
use std::thread::sleep;
use std::time::{Duration, Instant};

use acceptance_tests::{HOSTED_CLUSTER, NAMESPACE, Object, json};
use anyhow::{Context, Result, anyhow};
use engine::kubernetes::{self, Connection};
use sandbox::{Api, Key, runtime, status_code};

use crate::heading;
use crate::interruptions::Interruptions;
use crate::settings::Settings;

const DELETION_TIMEOUT: Duration = Duration::from_secs(30 * 60);

pub struct Hub {
    pub client: kube::Client,
    api: Api,
    namespace: Key,
    cluster: Key,
    /// False until the namespace is asked for, and again if the server refuses: a namespace of that name is then another's.
    may_own_namespace: Cell<bool>,
}

impl Hub {
    /// The first request makes the connection.
    pub fn new(settings: &Settings) -> Self {
        let connection = Connection::new(kubernetes::Settings {
            config_path: Some(settings.kubeconfig_path.to_string_lossy().into_owned()),
            config_context: Some(settings.context.clone()),
            ..Default::default()
        });
        let client = runtime().block_on(async { connection.plain_client() });
        Self {
            api: client.clone().into(),
            client,
            namespace: NAMESPACE.key("", &settings.namespace),
            cluster: HOSTED_CLUSTER.key(&settings.namespace, &settings.cluster_name),
            may_own_namespace: Cell::new(false),
        }
    }

    pub fn create_namespace(&self) -> Result<()> {
        let created = self.api.create(&self.namespace.object(json!({})));
        self.may_own_namespace.set(!created.as_ref().is_err_and(is_refusal));
        created.map(drop).with_context(|| format!("the namespace {} could not be created", self.namespace.name))
    }

    /// Deletes the cluster first if the provider has not, because its teardown needs the Secrets in the namespace.
    pub fn remove_namespace(&self, interruptions: &Interruptions) -> Result<()> {
        if !self.may_own_namespace.get() {
            return Ok(());
        }
        let (namespace, cluster) = (&self.namespace.name, &self.cluster.name);
        heading(&format!("Removing the namespace {namespace}"));
        let keys = [&self.cluster, &self.namespace];
        keys.into_iter().try_for_each(|key| self.delete_and_wait(key, interruptions)).with_context(|| {
            format!(
                "the test's objects may be left. To remove them, run\n  \
                 oc delete hostedcluster {cluster} --namespace {namespace} --ignore-not-found && \
                 oc delete namespace {namespace}\nThe cause"
            )
        })
    }

    /// Outlasts an outage of the server, but not a refusal.
    fn delete_and_wait(&self, key: &Key, interruptions: &Interruptions) -> Result<()> {
        let started = Instant::now();
        loop {
            let obstacle = match self.delete_if_present(key) {
                Ok(false) => return Ok(()),
                Ok(true) => anyhow!("{key} is still being deleted"),
                Err(error) if is_refusal(&error) => return Err(error),
                Err(outage) => outage,
            };
            if interruptions.end_the_cleaning() || started.elapsed() > DELETION_TIMEOUT {
                return Err(obstacle);
            }
            sleep(Duration::from_secs(1));
        }
    }

    /// Whether the object was there.
    fn delete_if_present(&self, key: &Key) -> Result<bool> {
        let Some(object) = self.api.get(key)? else { return Ok(false) };
        if !object.is_terminating() {
            self.api.delete(key)?;
        }
        Ok(true)
    }
}

/// Whether the server has certainly not done what was asked, and would answer the same again.
fn is_refusal(error: &anyhow::Error) -> bool {
    status_code(error).is_some_and(|code| code < 500 && code != 429)
}
