//! The link to one cluster, which all operations of a run share. Nothing is read or contacted until it is used.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{AuthError, ConfigExt};
use tfplugin::Diagnostic;
use tokio::sync::{Mutex, OnceCell};
use tower::{BoxError, ServiceBuilder};

use super::survey::Surveys;
use super::{ApiError, Settings, kubeconfig};
use crate::operation::Retry;

/// A server that has never answered is more likely misnamed than restarting.
const FIRST_CONTACT: Duration = Duration::from_secs(60);

pub struct Connection {
    settings: Settings,
    link: Mutex<Option<Arc<Link>>>,
    has_answered: AtomicBool,
    pub(super) identity: OnceCell<String>,
    pub(super) surveys: Surveys,
}

/// A client, with the credentials that were current when it was built.
pub(super) struct Link {
    pub client: kube::Client,
    pub url: String,
}

impl Connection {
    pub fn new(settings: Settings) -> Arc<Self> {
        let (link, has_answered, identity, surveys) = Default::default();
        Arc::new(Self { settings, link, has_answered, identity, surveys })
    }

    pub(super) async fn link(&self) -> Result<Arc<Link>, ApiError> {
        let mut slot = self.link.lock().await;
        if let Some(link) = &*slot {
            return Ok(link.clone());
        }
        let settings = self.settings.clone();
        // Building reads files and may run an exec plugin.
        let building = tokio::task::spawn_blocking(move || {
            let config = kubeconfig::load(&settings).map_err(ApiError::Settings)?;
            let url = config.cluster_url.to_string();
            let plugin = config.auth_info.exec.as_ref().and_then(|exec| exec.command.clone()).unwrap_or_default();
            let client = build_client(config).map_err(|error| match error {
                kube::Error::Auth(AuthError::AuthExecStart(cause)) => ApiError::Settings(Diagnostic::error(
                    "Cannot get Kubernetes credentials",
                    format!(
                        "The exec plugin {plugin:?} cannot be started: {cause}. Install it, or correct its command."
                    ),
                )),
                other => ApiError::transport(&other, Retry::Never),
            })?;
            Ok(Link { client, url })
        });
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

/// Kube's own client leaves Nagle's algorithm on, which holds back the first request of a resumed TLS session for 40 ms.
/// Every watch ends its connection, so that adds up. Proxies are left to kube, which speaks their protocols.
fn build_client(config: kube::Config) -> kube::Result<kube::Client> {
    if config.proxy_url.is_some() {
        return config.try_into();
    }
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(config.connect_timeout);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(
            Client::builder(TokioExecutor::new())
                .pool_timer(TokioTimer::new())
                .build(config.rustls_https_connector_with_connector(tcp)?),
        );
    Ok(kube::Client::new(service, config.default_namespace))
}
