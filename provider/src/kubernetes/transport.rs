//! One request to the API server, and what its reply means.

use std::time::Duration;

use http::{Method, Request, header};
use serde_json::Value as Json;
use tokio::time::timeout;

use super::cluster::DRY_RUN;
use super::error::Refusal;
use super::{ApiError, Cluster, Kind, Result, SECRET};
use crate::USER_AGENT;
use crate::operation::Retry;
use crate::values::find;

/// The API server gives up on a request after a minute.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);

pub(super) struct Call<'a> {
    pub method: Method,
    pub path: String,
    pub kind: Kind,
    /// For errors: `create Secret a/b`.
    pub action: String,
    pub body: Option<&'a Json>,
}

impl Cluster {
    pub(super) async fn send_if_present(&self, call: &Call<'_>) -> Result<Option<Json>> {
        let attempt = || async {
            match self.send(call).await {
                Err(ApiError::NotServed(_)) => Ok(None),
                Err(error) if error.is_missing(call.kind) => Ok(None),
                reply => reply.map(Some),
            }
        };
        self.operation.retry(attempt).await
    }

    /// One attempt, in the kind's older version if the cluster has only that.
    pub(super) async fn send(&self, call: &Call<'_>) -> Result<Json> {
        let (reply, kind) = (self.send_exactly(call).await, call.kind);
        let (Err(ApiError::NotServed(_)), Some(api_version)) = (&reply, kind.older_version) else { return reply };
        let mut body = call.body.cloned();
        if let Some(stated) = body.as_mut().and_then(|body| body.get_mut("apiVersion")) {
            *stated = api_version.into();
        }
        let (method, action) = (call.method.clone(), call.action.clone());
        let path = call.path.replacen(kind.api_version, api_version, 1);
        self.send_exactly(&Call { method, path, kind: Kind { api_version, ..kind }, action, body: body.as_ref() }).await
    }

    /// A bare 404 may come from a proxy, so it means "no such CRD" only if discovery agrees, or if the
    /// worst that can follow is a skipped check.
    async fn send_exactly(&self, call: &Call<'_>) -> Result<Json> {
        let reply = self.exchange(call).await;
        if call.method != Method::GET && !call.path.ends_with(DRY_RUN) {
            let written = reply.as_ref().ok().filter(|_| call.method != Method::DELETE);
            self.connection.surveys.note_write(call.kind, written);
        }
        match reply {
            Err(ApiError::Refused(refusal))
                if refusal.is_unexplained_404() && (self.cursory || !self.discover(call.kind).await?) =>
            {
                Err(ApiError::NotServed(call.kind))
            }
            reply => reply,
        }
    }

    pub(super) async fn exchange(&self, call: &Call<'_>) -> Result<Json> {
        let link = self.connection.link().await?;
        let media = if call.method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let exchange = async {
            let request = request(call.method.clone(), &call.path).header(header::CONTENT_TYPE, media);
            let request = request.body(call.body.map(Json::to_string).unwrap_or_default().into_bytes().into());
            let reply = link.client.send(request.map_err(kube::Error::HttpError)?).await?;
            Ok::<_, kube::Error>((reply.status(), reply.into_body().collect_bytes().await?))
        };
        let reply = timeout(REQUEST_TIMEOUT, exchange).await.map_err(|_| link.mention_proxy(self.silence()))?;
        let (code, body) = reply.map_err(|error| {
            link.mention_proxy(ApiError::transport(&error, self.connection.retry_when_unreachable()))
        })?;
        self.connection.note_answer();
        tracing::debug!("{} {} {code}", call.method, call.path);
        let json = serde_json::from_slice::<Json>(&body).unwrap_or_default();
        if code.is_success() {
            return if json.is_object() { Ok(json) } else { Err(self.unreachable("The server's reply is not JSON.")) };
        }
        if code == http::StatusCode::UNAUTHORIZED {
            self.connection.discard(&link).await;
        }
        let message = find(&json, "message").as_str().or(code.canonical_reason()).unwrap_or_default().to_owned();
        let mut refusal = Refusal { action: call.action.clone(), code: code.as_u16(), status: json, message };
        if let Some(secret) = call.body.filter(|_| call.kind == SECRET) {
            refusal.redact(secret);
        }
        Err(ApiError::Refused(Box::new(refusal)))
    }

    pub(super) fn silence(&self) -> ApiError {
        ApiError::Unreachable {
            message: "The API server does not answer.".to_owned(),
            retry: self.connection.retry_when_unreachable(),
        }
    }

    pub(super) fn unreachable(&self, message: &str) -> ApiError {
        ApiError::Unreachable { message: message.to_owned(), retry: Retry::For(Duration::from_secs(5)) }
    }
}

pub(super) fn request(method: Method, path: &str) -> http::request::Builder {
    Request::builder()
        .method(method)
        .uri(path)
        .header(header::USER_AGENT, USER_AGENT)
        .header(header::ACCEPT, "application/json")
}
