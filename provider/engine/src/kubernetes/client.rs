//! The HTTP client for an API server, direct or through a proxy.
//!
//! The client of the `kube` crate is not used, for two reasons. It does not take our TLS settings. And it leaves
//! Nagle's algorithm on, which delays the first request of a resumed TLS session by 40 ms. Every watch ends its
//! connection, so those delays add up.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{HeaderValue, Uri};
use hyper::rt::{Read, Write};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt;
use rustls::ClientConfig;
use tower::{BoxError, Service, ServiceBuilder};

use super::kubeconfig::Endpoint;

/// How long an idle connection is kept. A firewall or a load balancer may drop an idle connection without telling
/// either end.
const MAX_IDLE: Duration = Duration::from_secs(10);

/// Builds the client. This blocks, because it may read the system's certificate authorities or run the command of an
/// auth-provider.
pub fn build(endpoint: &Endpoint) -> kube::Result<kube::Client> {
    let tls = endpoint.tls.client_config(&endpoint.config)?;
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(endpoint.config.connect_timeout);
    let Some(proxy) = &endpoint.proxy else { return over(tcp, tls, endpoint) };
    let address = Uri::try_from(proxy.address()).map_err(|error| kube::Error::HttpError(error.into()))?;
    if proxy.is_socks() {
        let mut socks = SocksV5::new(address, tcp);
        if let Some((user, password)) = proxy.credentials() {
            socks = socks.with_auth(user, password);
        }
        return over(socks, tls, endpoint);
    }
    // As with kubectl, an HTTPS proxy is verified against the cluster's authorities.
    let to_proxy = HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_or_http().enable_http1();
    let mut tunnel = Tunnel::new(address, to_proxy.wrap_connector(tcp));
    if let Some((user, password)) = proxy.credentials() {
        let basic = HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))));
        tunnel = tunnel.with_auth(basic.map_err(|error| kube::Error::HttpError(error.into()))?);
    }
    over(tunnel, tls, endpoint)
}

/// A client whose connections to the API server come from `connector`.
fn over<C>(connector: C, tls: ClientConfig, endpoint: &Endpoint) -> kube::Result<kube::Client>
where
    C: Service<Uri> + Clone + Send + Sync + 'static,
    C::Response: Connection + Read + Write + Send + Unpin + 'static,
    C::Future: Send + 'static,
    C::Error: Into<BoxError>,
{
    let mut https = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
    if let Some(name) = endpoint.tls.server_name.clone() {
        https = https.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    let https: HttpsConnector<C> = https.enable_http1().wrap_connector(connector);
    let config = &endpoint.config;
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(
            Client::builder(TokioExecutor::new())
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(MAX_IDLE)
                .build(https),
        );
    Ok(kube::Client::new(service, &config.default_namespace))
}
