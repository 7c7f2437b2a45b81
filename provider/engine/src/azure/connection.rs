//! What all operations of one provider configuration share: the HTTP client, the tokens and the locks.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use azure_core::time::OffsetDateTime;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64_URL;
use schema::Text;
use serde_json::Value as Json;
use tokio::sync::{Mutex, OnceCell, RwLock};

use super::cloud::{Cloud, Service};
use super::settings::invalid;
use super::sign_in::SignIn;
use super::{AzureError, Result, Settings};
use crate::USER_AGENT;
use crate::environment::variable;
use crate::proxy::Proxy;
use crate::values::{ArmId, Guid};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// ARM gives up on a request after a minute.
pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);

type Lock = Arc<RwLock<()>>;

pub struct Connection {
    settings: Settings,
    link: OnceCell<Link>,
    pub(super) cloud: OnceCell<Cloud>,
    pub(super) has_answered: AtomicBool,
    locks: std::sync::Mutex<BTreeMap<(&'static str, ArmId), Lock>>,
}

pub(super) struct Link {
    pub sign_in: SignIn,
    pub http: reqwest::Client,
    tokens: Mutex<BTreeMap<Service, Token>>,
}

struct Token {
    text: String,
    renew_at: OffsetDateTime,
}

/// Where the provider is signed in.
#[derive(Clone, Debug)]
pub struct Account {
    pub subscription: Guid,
    pub tenant: Guid,
    /// As Kubernetes components spell it: `AzurePublicCloud`.
    pub cloud: &'static str,
}

impl Connection {
    pub fn new(settings: Settings) -> Arc<Self> {
        let (link, cloud, has_answered, locks) = Default::default();
        Arc::new(Self { settings, link, cloud, has_answered, locks })
    }

    /// Signs in by `variable` in place of the process's environment, and sends by `http`.
    #[cfg(test)]
    pub(super) fn for_test(variable: impl Fn(&str) -> Option<String>, http: reqwest::Client) -> Arc<Self> {
        let connection = Self::new(Settings::default());
        let sign_in = SignIn::resolve(&connection.settings, variable).unwrap();
        assert!(connection.link.set(Link { sign_in, http, tokens: Mutex::default() }).is_ok());
        connection
    }

    /// Reads the settings' files and variables on first use. It sends nothing.
    pub(super) async fn link(&self) -> Result<&Link> {
        let build = || async {
            let sign_in = SignIn::resolve(&self.settings, variable)?;
            Ok(Link { sign_in, http: http_client()?, tokens: Mutex::default() })
        };
        self.link.get_or_try_init(build).await.map_err(AzureError::Settings)
    }

    /// The lock that all operations of this run share for one `purpose` on one object.
    pub fn lock(&self, purpose: &'static str, id: &ArmId) -> Lock {
        self.locks.lock().unwrap_or_else(PoisonError::into_inner).entry((purpose, id.clone())).or_default().clone()
    }
}

impl Link {
    /// A token is renewed halfway through its life, so that none expires on its way.
    pub async fn token(&self, service: Service, cloud: &Cloud) -> azure_core::Result<String> {
        let mut tokens = self.tokens.lock().await;
        let now = OffsetDateTime::now_utc();
        if let Some(token) = tokens.get(&service).filter(|token| now < token.renew_at) {
            return Ok(token.text.clone());
        }
        let fresh = self.sign_in.token(service, cloud, &self.http).await?;
        let text = fresh.token.secret().to_owned();
        tokens.insert(service, Token { text: text.clone(), renew_at: now + (fresh.expires_on - now) / 2 });
        Ok(text)
    }

    /// Forgets a token that was refused, unless it has been renewed since.
    pub async fn discard(&self, refused: &str) {
        self.tokens.lock().await.retain(|_, token| token.text != refused);
    }
}

/// The tenant that issued an access token.
pub(super) fn tenant_of(token: &str) -> Option<Guid> {
    let claims: Json = serde_json::from_slice(&BASE64_URL.decode(token.split('.').nth(1)?).ok()?).ok()?;
    Guid::parse(claims.get("tid")?.as_str()?).ok()
}

/// Reqwest's own reading of `NO_PROXY` knows neither `*.example.com` nor ports, which azurerm honours. Without
/// `HTTPS_PROXY`, the system's proxy settings apply.
fn with_proxy(builder: reqwest::ClientBuilder) -> schema::Result<reqwest::ClientBuilder> {
    if Proxy::for_scheme("https", variable).map_err(|why| invalid(format!("{why}.")))?.is_none() {
        return Ok(builder);
    }
    let choose = |target: &url::Url| {
        let proxy = Proxy::for_target(target, variable).ok()??;
        let mut url = proxy.url.clone();
        // As in Go, a SOCKS5 proxy resolves the target's name. Reqwest does that only for this scheme.
        if proxy.is_socks() {
            url.set_scheme("socks5h").ok()?;
        }
        Some(url)
    };
    Ok(builder.proxy(reqwest::Proxy::custom(choose)))
}

fn http_client() -> schema::Result<reqwest::Client> {
    // Only on Linux does the platform's verifier read this variable by itself.
    let roots = variable("SSL_CERT_FILE").map(|path| {
        let bundle = std::fs::read(&path).map_err(|error| error.to_string());
        let roots = bundle.and_then(|pem| reqwest::Certificate::from_pem_bundle(&pem).map_err(|e| e.to_string()));
        roots.map_err(|why| invalid(format!("SSL_CERT_FILE: cannot read {path}: {why}.")))
    });
    with_proxy(reqwest::Client::builder())?
        .tls_certs_merge(roots.transpose()?.unwrap_or_default())
        .https_only(true)
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(REQUEST_TIMEOUT)
        .user_agent(USER_AGENT)
        .build()
        .map_err(|error| invalid(super::error::describe(&error)))
}
