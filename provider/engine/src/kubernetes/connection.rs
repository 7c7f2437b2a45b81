//! The connection to one cluster, which all operations of a run share. No file is read and no server is contacted until
//! the first request.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::future::{BoxFuture, Shared};
use futures::{FutureExt, TryFutureExt};
use jiff::Timestamp;
use schema::{Diagnostic, ErrorKind};
use tokio::sync::OnceCell;
use tokio::task::{JoinError, spawn_blocking};
use tokio::time::timeout;

use super::dry_runs::DryRuns;
use super::exec_plugin::PluginError;
use super::kubeconfig::Endpoint;
use super::list_cache::ListCache;
use super::{ApiError, Result, Settings, client, kubeconfig};
use crate::operation::Retry;
use crate::proxy::Proxy;
use crate::values::GoDuration;

/// How long to retry a server that has never answered. Such a server is more likely misnamed than restarting.
const FIRST_CONTACT: Duration = Duration::from_secs(60);

/// A link that is built, or being built. Every request that needs it meanwhile waits for the same build, so an exec
/// plugin runs only once.
type SharedLink = Shared<BoxFuture<'static, Result<Arc<Link>>>>;

pub struct Connection {
    settings: Settings,
    link: Mutex<Option<SharedLink>>,
    has_answered: AtomicBool,
    pub(super) identity: OnceCell<String>,
    pub(super) list_cache: ListCache,
    pub(super) dry_runs: DryRuns,
}

/// A client, with the credentials that were current when it was built.
pub(super) struct Link {
    pub client: kube::Client,
    pub url: String,
    proxy: Option<Proxy>,
    /// When an exec plugin's credentials are about to expire.
    renew_at: Option<Timestamp>,
}

impl Connection {
    pub fn new(settings: Settings) -> Arc<Self> {
        let (link, has_answered, identity, list_cache, dry_runs) = Default::default();
        Arc::new(Self { settings, link, has_answered, identity, list_cache, dry_runs })
    }

    pub(super) fn request_timeout(&self) -> Duration {
        self.settings.request_timeout()
    }

    pub(super) async fn link(&self) -> Result<Arc<Link>> {
        let link = {
            let mut slot = self.slot();
            slot.take_if(|link| link.peek().is_some_and(is_outdated));
            slot.get_or_insert_with(|| self.start_building()).clone()
        };
        link.await
    }

    /// Makes the next request fetch new credentials, unless another request has replaced the `stale` link already.
    pub(super) fn discard(&self, stale: &Arc<Link>) {
        self.slot().take_if(|link| matches!(link.peek(), Some(Ok(current)) if Arc::ptr_eq(current, stale)));
    }

    /// Builds the link in a task of its own. A best-effort check gives up after seconds, and must not kill a slow exec
    /// plugin by doing so.
    fn start_building(&self) -> SharedLink {
        // A plugin that hangs is tried again only if it has worked earlier in this run, which suggests a passing
        // outage.
        let retry_when_hung = if self.has_answered.load(Ordering::Relaxed) { Retry::WithBackoff } else { Retry::Never };
        let building = tokio::spawn(Link::build(self.settings.clone(), retry_when_hung).map_ok(Arc::new));
        building.unwrap_or_else(|error| Err(crashed(error))).boxed().shared()
    }

    fn slot(&self) -> MutexGuard<'_, Option<SharedLink>> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn note_answer(&self) {
        self.has_answered.store(true, Ordering::Relaxed);
    }

    /// Has requests retry a server that has never answered for as long as their operation allows. Use it for a cluster
    /// that is still being installed.
    pub fn expect_late_start(&self) {
        self.note_answer();
    }

    pub(super) fn retry_when_unreachable(&self) -> Retry {
        if self.has_answered.load(Ordering::Relaxed) { Retry::WithBackoff } else { Retry::For(FIRST_CONTACT) }
    }
}

/// Whether the next request must build the link anew. A plugin that hung at first contact is not run again, because
/// every resource would wait for it in turn.
fn is_outdated(built: &Result<Arc<Link>>) -> bool {
    match built {
        Ok(link) => link.renew_at.is_some_and(|renew_at| Timestamp::now() >= renew_at),
        Err(ApiError::NoCredentials { retry, .. }) => *retry != Retry::Never,
        Err(_) => true,
    }
}

fn crashed(error: JoinError) -> ApiError {
    ApiError::Settings(Diagnostic::error("Cannot build a Kubernetes client", error.to_string()))
}

/// Runs the exec plugin, if there is one, and gives `endpoint` its credentials. Says when they must be renewed.
async fn sign_in(endpoint: &mut Endpoint, limit: Duration, retry_when_hung: Retry) -> Result<Option<Timestamp>> {
    let Some(plugin) = &endpoint.plugin else { return Ok(None) };
    let credentials = plugin.run(limit).await.map_err(|error| match error {
        PluginError::Failed(message) => ApiError::bad_credentials(message),
        PluginError::TimedOut(message) => ApiError::NoCredentials { message, retry: retry_when_hung },
    })?;
    if let (Some(certificate), Some(key)) = (&credentials.client_certificate_data, &credentials.client_key_data) {
        let unusable = |why| ApiError::bad_credentials(format!("In what the exec plugin printed, {why}."));
        endpoint.tls.present(certificate, key).map_err(unusable)?;
    }
    let token = credentials.token.as_deref().map(str::trim).filter(|token| !token.is_empty());
    // Kube would panic on such a token.
    if token.is_some_and(|token| http::HeaderValue::from_str(token).is_err()) {
        return Err(ApiError::bad_credentials("The exec plugin's token holds a control character.".to_owned()));
    }
    endpoint.config.auth_info.token = token.map(Into::into);
    Ok(credentials.renew_at())
}

impl Link {
    async fn build(settings: Settings, retry_when_hung: Retry) -> Result<Self> {
        let unusable = |why| {
            let detail = format!("In the provider's settings, {why}.");
            ApiError::Settings(Diagnostic::error("Unusable Kubernetes settings", detail).of_kind(ErrorKind::Invalid))
        };
        let limit = settings.request_timeout();
        let loading = spawn_blocking(move || kubeconfig::load(&settings));
        let mut endpoint = loading.await.map_err(crashed)?.map_err(unusable)?;
        let renew_at = sign_in(&mut endpoint, limit, retry_when_hung).await?;
        let building = spawn_blocking(move || {
            let client = client::build(&endpoint).map_err(|error| ApiError::transport(&error, Retry::Never))?;
            Ok(Self { client, url: endpoint.config.cluster_url.to_string(), proxy: endpoint.proxy, renew_at })
        });
        let hung = |_| ApiError::NoCredentials {
            message: format!("The kubeconfig's auth-provider did not finish within {}.", GoDuration(limit)),
            retry: retry_when_hung,
        };
        timeout(limit, building).await.map_err(hung)?.map_err(crashed)?
    }

    /// Says which proxy a request took that got no answer, since the fault may be the proxy's.
    pub fn mention_proxy(&self, mut error: ApiError) -> ApiError {
        if let (ApiError::Unreachable { message, .. }, Some(proxy)) = (&mut error, &self.proxy) {
            message.push_str(&format!(" The request went to {proxy}."));
        }
        error
    }
}
