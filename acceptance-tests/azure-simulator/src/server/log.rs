//! The record of what was asked and answered.

use std::fmt;
use std::time::Instant;

use http::HeaderMap;
use serde_json::Value;
use url::Url;

use crate::message::{Reply, Request, Service};

/// One request and its reply.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub service: Service,
    pub method: String,
    pub url: Url,
    pub request_headers: HeaderMap,
    pub request_body: String,
    /// `None` while the request runs, and if its connection was closed instead.
    pub status: Option<u16>,
    pub response_body: String,
    pub started: Instant,
    pub ended: Option<Instant>,
    /// Whether a fault applied to it.
    pub injected: bool,
}

impl Exchange {
    pub(super) fn begin(request: &Request) -> Self {
        Self {
            service: request.service,
            method: request.method.clone(),
            url: request.url.clone(),
            request_headers: request.headers.clone(),
            request_body: String::from_utf8_lossy(&request.body).into_owned(),
            status: None,
            response_body: String::new(),
            started: Instant::now(),
            ended: None,
            injected: false,
        }
    }

    pub(super) fn end(&mut self, reply: Option<&Reply>) {
        self.ended = Some(Instant::now());
        if let Some(reply) = reply {
            self.status = Some(reply.status);
            self.response_body = String::from_utf8_lossy(&reply.body).into_owned();
        }
    }

    /// Null if the body is not JSON.
    pub fn request_json(&self) -> Value {
        serde_json::from_str(&self.request_body).unwrap_or_default()
    }

    /// Null if the body is not JSON.
    pub fn response_json(&self) -> Value {
        serde_json::from_str(&self.response_body).unwrap_or_default()
    }

    pub fn succeeded(&self) -> bool {
        matches!(self.status, Some(200..300))
    }

    /// Whether the two were in flight at the same moment.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.ended.is_none_or(|end| other.started < end) && other.ended.is_none_or(|end| self.started < end)
    }
}

impl fmt::Display for Exchange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = self.status.map_or("no reply".into(), |status| status.to_string());
        write!(out, "{} {} -> {status}", self.method, &self.url[url::Position::BeforePath..])
    }
}
