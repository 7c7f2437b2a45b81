//! Requests, replies and refusals as the services see them.

use bytes::Bytes;
use http::HeaderMap;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::Url;

/// Each service has an origin of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Service {
    /// Entra ID, and the OIDC token endpoints of GitHub and Azure DevOps.
    Login,
    /// Resource Manager and the metadata endpoint.
    Arm,
    Blob,
    Graph,
}

pub struct Request {
    pub service: Service,
    pub method: String,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Set by a fault: how the long-running operation that this request starts is to end.
    pub doom: Option<Doom>,
}

#[derive(Clone, Debug)]
pub enum Doom {
    Failed(Refusal),
    Canceled,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn bearer(&self) -> Option<&str> {
        self.header("authorization")?.strip_prefix("Bearer ")
    }

    pub fn query(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.into_owned())
    }

    /// This request's URL with one query parameter set, as the link to another page.
    pub fn link_with(&self, name: &str, value: &str) -> String {
        let mut link = self.url.clone();
        let others = self.url.query_pairs().filter(|(key, _)| key != name);
        link.query_pairs_mut().clear().extend_pairs(others).append_pair(name, value);
        link.into()
    }

    pub fn segments(&self) -> Vec<String> {
        segments(self.url.path())
    }

    pub fn is_read(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD")
    }

    pub fn json(&self) -> Result<Value, Refusal> {
        if !self.header("content-type").is_some_and(|media| media.starts_with("application/json")) {
            return refuse(415, "UnsupportedMediaType", "The content type must be application/json.");
        }
        match serde_json::from_slice(&self.body) {
            Ok(object @ Value::Object(_)) => Ok(object),
            _ => refuse(400, "InvalidRequestContent", "The request content is not a JSON object."),
        }
    }
}

pub fn segments(path: &str) -> Vec<String> {
    let parts = path.split('/').filter(|part| !part.is_empty());
    parts.map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned()).collect()
}

/// A JSON string's text; empty for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A JSON array's items; none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether a JSON string equals `other` but for case.
pub fn same(value: &Value, other: &str) -> bool {
    text(value).eq_ignore_ascii_case(other)
}

/// Copies the members of `from` over those of `object`.
pub fn overwrite(object: &mut Value, from: Value) {
    for (key, value) in from.as_object().into_iter().flatten() {
        object[key] = value.clone();
    }
}

/// Gives `object` the members of `defaults` that it lacks.
pub fn fill(object: &mut Value, defaults: Value) {
    for (key, value) in defaults.as_object().into_iter().flatten() {
        if object[key].is_null() {
            object[key] = value.clone();
        }
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
}

impl Reply {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Bytes::new() }
    }

    pub fn content(status: u16, media: &str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.header("content-type", media)
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::content(status, "application/json; charset=utf-8", body.to_string())
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}

pub type Outcome = Result<Reply, Refusal>;

/// An error, before it is put in a service's own format.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub status: u16,
    pub code: String,
    pub message: String,
    /// The code in `details`.
    pub detail: Option<String>,
    pub retry_after: Option<u64>,
    /// The request is accepted, and polling its operation reports this.
    pub deferred: bool,
}

pub fn refuse<T>(status: u16, code: &str, message: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal::new(status, code, message))
}

impl Refusal {
    pub fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self { status, code: code.into(), message: message.into(), detail: None, retry_after: None, deferred: false }
    }

    pub fn detail(self, code: &str) -> Self {
        Self { detail: Some(code.into()), ..self }
    }

    pub fn deferred(self) -> Self {
        Self { deferred: true, ..self }
    }

    pub fn error_object(&self) -> Value {
        let details: Vec<_> = self.detail.iter().map(|code| json!({"code": code, "message": self.message})).collect();
        json!({"code": self.code, "message": self.message, "details": details})
    }

    /// Whether public DNS itself refuses. ARM's gateway answers for it when a group, a zone or a right is missing.
    fn is_of_public_dns(&self, request: &Request) -> bool {
        request.url.path().to_lowercase().contains("/dnszones/")
            && ["BadRequest", "Conflict", "NotFound", "PreconditionFailed"].contains(&self.code.as_str())
    }

    pub fn into_reply(self, request: &Request) -> Reply {
        let reply = match request.service {
            Service::Arm if self.is_of_public_dns(request) => {
                Reply::json(self.status, &json!({"code": self.code, "message": self.message}))
            }
            Service::Arm | Service::Graph => Reply::json(self.status, &json!({"error": self.error_object()})),
            Service::Login => Reply::json(self.status, &json!({"error": self.code, "error_description": self.message})),
            Service::Blob => {
                let message = self.message.replace('&', "&amp;").replace('<', "&lt;");
                let error = format!("<Error><Code>{}</Code><Message>{message}</Message></Error>", self.code);
                let document = format!("\u{feff}<?xml version=\"1.0\" encoding=\"utf-8\"?>{error}");
                let reply = Reply::content(self.status, "application/xml", document);
                let has_header = request.header("x-ms-version").is_some_and(|version| version >= "2017-07-29");
                if has_header { reply.header("x-ms-error-code", &self.code) } else { reply }
            }
        };
        match self.retry_after {
            Some(seconds) => reply.header("retry-after", seconds),
            None => reply,
        }
    }
}
