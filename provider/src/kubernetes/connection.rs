//! The link to one cluster, which all operations of a run share. Nothing is read or contacted until it is used.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use kube::client::{AuthError, RustlsTlsError};
use tfplugin::Diagnostic;
use tokio::sync::{Mutex, OnceCell};

use super::dry_runs::DryRuns;
use super::survey::Surveys;
use super::{ApiError, Settings, client, kubeconfig};
use crate::operation::Retry;
use crate::proxy::Proxy;

/// A server that has never answered is more likely misnamed than restarting.
const FIRST_CONTACT: Duration = Duration::from_secs(60);

pub struct Connection {
    settings: Settings,
    link: Mutex<Option<Arc<Link>>>,
    has_answered: AtomicBool,
    pub(super) identity: OnceCell<String>,
    pub(super) surveys: Surveys,
    pub(super) dry_runs: DryRuns,
}

/// A client, with the credentials that were current when it was built.
pub(super) struct Link {
    pub client: kube::Client,
    pub url: String,
    proxy: Option<Proxy>,
}

impl Connection {
    pub fn new(settings: Settings) -> Arc<Self> {
        let (link, has_answered, identity, surveys, dry_runs) = Default::default();
        Arc::new(Self { settings, link, has_answered, identity, surveys, dry_runs })
    }

    pub(super) async fn link(&self) -> Result<Arc<Link>, ApiError> {
        let mut slot = self.link.lock().await;
        if let Some(link) = &*slot {
            return Ok(link.clone());
        }
        let settings = self.settings.clone();
        // Building reads files and may run an exec plugin.
        let building = tokio::task::spawn_blocking(move || Link::build(&settings));
        let crashed =
            |error| ApiError::Settings(Diagnostic::error("Cannot build a Kubernetes client", format!("{error}")));
        Ok(slot.insert(Arc::new(building.await.map_err(crashed)??)).clone())
    }

    /// Has the next request fetch credentials afresh, unless another has seen to that since `stale` was handed out.
    pub(super) async fn discard(&self, stale: &Arc<Link>) {
        self.link.lock().await.take_if(|current| Arc::ptr_eq(current, stale));
    }

    pub(super) fn note_answer(&self) {
        self.has_answered.store(true, Ordering::Relaxed);
    }

    /// Makes a server that has not answered yet worth waiting for, as in a cluster that is still being installed.
    pub fn expect_late_start(&self) {
        self.note_answer();
    }

    pub(super) fn retry_when_unreachable(&self) -> Retry {
        if self.has_answered.load(Ordering::Relaxed) { Retry::WithBackoff } else { Retry::For(FIRST_CONTACT) }
    }
}

impl Link {
    fn build(settings: &Settings) -> Result<Self, ApiError> {
        let unusable = |why| {
            let detail = format!("In the provider's settings, {why}.");
            ApiError::Settings(Diagnostic::error("Unusable Kubernetes settings", detail))
        };
        let no_credentials =
            |detail| ApiError::Settings(Diagnostic::error("Cannot get Kubernetes credentials", detail));
        let endpoint = kubeconfig::load(settings).map_err(unusable)?;
        let plugin = endpoint.config.auth_info.exec.as_ref().and_then(|exec| exec.command.as_deref());
        let client = client::build(&endpoint).map_err(|error| match (error, plugin) {
            (kube::Error::Auth(AuthError::AuthExecStart(cause)), Some(plugin)) => no_credentials(format!(
                "The exec plugin {plugin:?} cannot be started: {cause}. Install it, or correct its command."
            )),
            (kube::Error::RustlsTls(RustlsTlsError::InvalidPrivateKey(cause)), Some(plugin)) => {
                no_credentials(format!(
                    "The certificate and key from the exec plugin {plugin:?} cannot be used: {cause}. A plugin's \
                 certificate must be of X.509 version 3. One of version 1 works as client-certificate."
                ))
            }
            (other, _) => ApiError::transport(&other, Retry::Never),
        })?;
        Ok(Self { client, url: endpoint.config.cluster_url.to_string(), proxy: endpoint.proxy })
    }

    /// Says which proxy a request took that got no answer, since the fault may be the proxy's.
    pub fn mention_proxy(&self, mut error: ApiError) -> ApiError {
        if let (ApiError::Unreachable { message, .. }, Some(proxy)) = (&mut error, &self.proxy) {
            message.push_str(&format!(" The request went to {proxy}."));
        }
        error
    }
}
