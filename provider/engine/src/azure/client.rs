//! Requests to any of Azure's APIs, each retried as far as its operation allows.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use http::{HeaderMap, Method, header};
use schema::Secret;
use serde_json::Value as Json;
use url::Url;

use super::cloud::{Cloud, Service, https};
use super::connection::{REQUEST_TIMEOUT, tenant_of};
use super::error::{Circumstances, ErrorReply, LAG};
use super::settings::invalid;
use super::{Account, AzureError, Connection, Object, Result, blob};
use crate::operation::{Operation, Retry, resend_while_silent};
use crate::values::{GoDuration, Guid};

/// How long a plan waits for an answer that it can do without.
const PLAN_TIMEOUT: Duration = Duration::from_secs(5);

/// Azure, as one operation uses it.
#[derive(Clone)]
pub struct Azure {
    pub connection: Arc<Connection>,
    pub operation: Operation,
    pub planning: bool,
    /// The grace period. A refusal that usually clears is retried for a multiple of it: see [`LAG`].
    pub grace: Duration,
}

#[derive(Clone)]
pub(super) enum Authority {
    Anonymous,
    Token(Service),
    SharedKey { account: String, key: Secret },
}

pub(super) struct Call {
    pub authority: Authority,
    pub method: Method,
    pub url: Url,
    /// For errors: `create the subnet default`.
    pub action: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<Json>,
    /// Set if the object was made a moment ago. A "not found" then means that Azure lags, and is retried.
    pub just_made: bool,
}

pub(super) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// Null if it is not JSON.
    pub body: Json,
}

impl Call {
    pub fn new(authority: Authority, method: Method, url: Url, action: String) -> Self {
        Self { authority, method, url, action, headers: Vec::new(), body: None, just_made: false }
    }

    /// A GET of a link in the reply to this call, such as the next page or the status of an operation.
    pub fn follow(&self, link: &str) -> Result<Self> {
        let url = self.url.join(link).map_err(|_| AzureError::malformed(&self.action, "the reply's link is no URL"))?;
        Ok(Self::new(self.authority.clone(), Method::GET, url, self.action.clone()))
    }
}

impl Azure {
    /// The subscription that the settings name. It takes no request.
    pub async fn subscription(&self) -> Result<Guid> {
        Ok(self.connection.link().await?.sign_in.subscription.clone())
    }

    pub async fn account(&self) -> Result<Account> {
        let sign_in = &self.connection.link().await?.sign_in;
        let tenant = match &sign_in.tenant {
            Some(tenant) => tenant.clone(),
            None => {
                let cloud = self.cloud().await?;
                let token = self.operation.retry(|| self.token(Service::Arm, cloud)).await?;
                tenant_of(&token)
                    .ok_or_else(|| AzureError::Settings(invalid("Set tenant_id: the token names none.")))?
            }
        };
        Ok(Account { subscription: sign_in.subscription.clone(), tenant, cloud: sign_in.environment.component_name() })
    }

    /// How long a change may take to show everywhere in Azure.
    pub fn replication_time(&self) -> Duration {
        self.grace.saturating_mul(LAG)
    }

    pub(super) async fn cloud(&self) -> Result<&Cloud> {
        let discover = || async {
            let sign_in = &self.connection.link().await?.sign_in;
            let unusable = |why: &str| AzureError::Settings(invalid(format!("metadata_host: {why}.")));
            let Some(host) = &sign_in.metadata_host else {
                return sign_in.environment.cloud().ok_or_else(|| unusable("this cloud needs one"));
            };
            let url = https(&format!("https://{}/metadata/endpoints?api-version=2022-09-01", host.trim()));
            let url = url.filter(|url| url.path() == "/metadata/endpoints");
            let url = url.ok_or_else(|| unusable("expected a host name and perhaps a port, without https://"))?;
            let call = Call::new(Authority::Anonymous, Method::GET, url, "read the cloud's endpoints".into());
            let reply = self.operation.retry(|| self.transmit(&call, None)).await?;
            Cloud::described(&reply.body).ok_or_else(|| unusable("it does not describe a cloud with https endpoints"))
        };
        self.connection.cloud.get_or_try_init(discover).await
    }

    pub(super) async fn send(&self, call: &Call) -> Result<Reply> {
        self.operation.retry(|| self.exchange(call)).await
    }

    /// One object, or `None` if Azure says that it does not exist.
    pub(super) async fn read(&self, call: &Call) -> Result<Option<Object>> {
        let reply = if_present(self.send(call).await)?;
        reply.map(|reply| Object::from_reply(reply.body, &call.action)).transpose()
    }

    /// Every page of a list; `None` if what holds the list does not exist. `next` is the member that links the pages.
    pub(super) async fn pages(&self, first: Call, next: &str) -> Result<Option<Vec<Object>>> {
        let (mut call, mut all) = (first, Vec::new());
        loop {
            let Some(page) = self.read(&call).await? else { return Ok(None) };
            let items = page.at("value").as_array();
            let items = items.ok_or_else(|| AzureError::malformed(&call.action, "the reply is not a list"))?;
            all.extend(items.iter().cloned().map(Object::new));
            match page.json().get(next).and_then(Json::as_str).filter(|link| !link.is_empty()) {
                Some(link) => call = call.follow(link)?,
                None => return Ok(Some(all)),
            }
        }
    }

    /// Sends the call once, with a token if it needs one.
    pub(super) async fn exchange(&self, call: &Call) -> Result<Reply> {
        let Authority::Token(service) = call.authority else { return self.transmit(call, None).await };
        let cloud = self.cloud().await?;
        if !cloud.is_endpoint_of(service, &call.url) {
            let origin = call.url.origin().ascii_serialization();
            return Err(AzureError::malformed(
                &call.action,
                &format!("a reply links to {origin}, which gets no token"),
            ));
        }
        let token = self.token(service, cloud).await?;
        let reply = self.transmit(call, Some(&token)).await;
        if reply.as_ref().is_err_and(|error| error.status() == Some(401)) {
            self.connection.link().await?.discard(&token).await;
        }
        reply
    }

    pub(super) fn refusal(&self, call: &Call, reply: &Reply) -> AzureError {
        let Call { action, method, just_made, .. } = call;
        let request = Circumstances { action, method, just_made: *just_made, grace: self.grace };
        ErrorReply::new(&request, reply.status, &reply.headers, &reply.body).into()
    }

    async fn token(&self, service: Service, cloud: &Cloud) -> Result<String> {
        let link = self.connection.link().await?;
        let limit = if self.planning { PLAN_TIMEOUT } else { REQUEST_TIMEOUT };
        let message = format!("No token came from {} within {}.", link.sign_in.token_source(), GoDuration(limit));
        let silent = |_| AzureError::SignIn { message, retry: self.retry_when_unreachable() };
        let token = tokio::time::timeout(limit, link.token(service, cloud)).await.map_err(silent)?;
        token.map_err(|error| AzureError::sign_in(&error, self.retry_when_unreachable()))
    }

    async fn request(&self, call: &Call, token: Option<&str>) -> Result<reqwest::RequestBuilder> {
        let http = &self.connection.link().await?.http;
        let body = call.body.as_ref().map(Json::to_string).unwrap_or_default();
        let mut request = http.request(call.method.clone(), call.url.clone());
        request = call.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        request = token.into_iter().fold(request, reqwest::RequestBuilder::bearer_auth);
        if let Authority::SharedKey { account, key } = &call.authority {
            request = request.header(header::AUTHORIZATION, blob::signature(call, body.len(), account, key)?);
        }
        if call.body.is_some() {
            request = request.header(header::CONTENT_TYPE, "application/json").body(body);
        } else if call.method == Method::POST {
            request = request.header(header::CONTENT_LENGTH, 0);
        }
        Ok(if self.planning { request.timeout(PLAN_TIMEOUT) } else { request })
    }

    async fn transmit(&self, call: &Call, token: Option<&str>) -> Result<Reply> {
        let lost = |error| AzureError::transport(&call.action, &error, self.retry_when_unreachable());
        let send = || async { self.request(call, token).await?.send().await.map_err(lost) };
        let response = if call.method == Method::GET { resend_while_silent(send).await? } else { send().await? };
        let (status, headers) = (response.status(), response.headers().clone());
        let body = serde_json::from_slice(&response.bytes().await.map_err(lost)?).unwrap_or_default();
        self.connection.has_answered.store(true, Ordering::Relaxed);
        tracing::debug!("{} {} {status}", call.method, call.url.path());
        let reply = Reply { status: status.as_u16(), headers, body };
        if status.is_success() { Ok(reply) } else { Err(self.refusal(call, &reply)) }
    }

    /// The retry policy when Azure does not answer. If Azure has answered before, this is an outage, and is waited out.
    /// If it never has, the settings are more likely wrong, so the retries end after the grace period.
    fn retry_when_unreachable(&self) -> Retry {
        if self.connection.has_answered.load(Ordering::Relaxed) { Retry::WithBackoff } else { Retry::For(self.grace) }
    }
}

/// Turns Azure's own "not found" into `None`.
pub(super) fn if_present<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}
