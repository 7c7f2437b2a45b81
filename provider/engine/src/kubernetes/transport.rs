//! One request to the API server, and what its reply means.

use std::time::Duration;

use http::{Method, Request, Response, StatusCode, header};
use hyper::body::Bytes;
use serde_json::Value as Json;
use tokio::time::timeout;

use super::cluster::DRY_RUN;
use super::error::ErrorReply;
use super::{ApiError, Cluster, Kind, Result, SECRET};
use crate::USER_AGENT;
use crate::operation::{Retry, resend_while_silent, retry_after};
use crate::values::find;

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

    /// One attempt, in exactly the version of `call.kind`.
    ///
    /// A 404 that names no object usually means that the CRD is missing, but it may also come from a proxy. So
    /// discovery must confirm it, except in a best-effort request, where a mistake only skips a check.
    async fn send_exactly(&self, call: &Call<'_>) -> Result<Json> {
        let reply = self.exchange(call).await;
        if call.method != Method::GET && !call.path.ends_with(DRY_RUN) {
            let written = reply.as_ref().ok().filter(|_| call.method != Method::DELETE);
            self.connection.list_cache.note_write(call.kind, written);
        }
        match reply {
            Err(ApiError::Refused(refusal))
                if refusal.is_unexplained_404() && (self.best_effort || !self.discover(call.kind).await?) =>
            {
                Err(ApiError::NotServed(call.kind))
            }
            reply => reply,
        }
    }

    pub(super) async fn exchange(&self, call: &Call<'_>) -> Result<Json> {
        let reply = self.transmit(&call.method, &call.path, call.body).await?;
        let (code, json) = (reply.status(), serde_json::from_slice::<Json>(reply.body()).unwrap_or_default());
        if code.is_success() {
            return if json.is_object() { Ok(json) } else { Err(self.unreachable("The server's reply is not JSON.")) };
        }
        let message = find(&json, "message").as_str().or(code.canonical_reason()).unwrap_or_default().to_owned();
        let in_status = json.pointer("/details/retryAfterSeconds").and_then(Json::as_u64).map(Duration::from_secs);
        let retry_after = retry_after(reply.headers()).or(in_status);
        let mut refusal =
            ErrorReply { action: call.action.clone(), code: code.as_u16(), status: json, message, retry_after };
        if let Some(secret) = call.body.filter(|_| call.kind == SECRET) {
            refusal.redact(secret);
        }
        Err(self.unless_premature(refusal).await)
    }

    /// The reply, whatever its status.
    pub(super) async fn transmit(&self, method: &Method, path: &str, body: Option<&Json>) -> Result<Response<Bytes>> {
        let link = self.connection.link().await?;
        let media = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let send = || async {
            let request = request(method.clone(), path).header(header::CONTENT_TYPE, media);
            let request = request.body(body.map(Json::to_string).unwrap_or_default().into_bytes().into());
            link.client.send(request.map_err(kube::Error::HttpError)?).await
        };
        let exchange = async {
            let reply = if method == Method::GET { resend_while_silent(send).await? } else { send().await? };
            let (head, body) = reply.into_parts();
            Ok::<_, kube::Error>(Response::from_parts(head, body.collect_bytes().await?))
        };
        let limit = self.connection.request_timeout();
        let reply = timeout(limit, exchange).await.map_err(|_| link.mention_proxy(self.silence()))?;
        let reply = reply.map_err(|error| {
            link.mention_proxy(ApiError::transport(&error, self.connection.retry_when_unreachable()))
        })?;
        self.connection.note_answer();
        tracing::debug!("{method} {path} {}", reply.status());
        if reply.status() == StatusCode::UNAUTHORIZED {
            self.connection.discard(&link);
        }
        Ok(reply)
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
