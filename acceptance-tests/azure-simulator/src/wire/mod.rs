//! Checks ARM exchanges against descriptions derived from Microsoft's clients, in `$HCP_UPSTREAM_DIR/azure-specs/wire`.

mod schema;

use std::path::Path;
use std::sync::LazyLock;
use std::{fmt, fs};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::arm::polled;
use crate::message::{Service, segments};
use crate::server::Exchange;

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub breach: Breach,
    /// The method, path and status.
    pub exchange: String,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Breach {
    /// No described operation has this method and path.
    UnknownOperation,
    /// The request names another `api-version`.
    Version,
    /// The client's fault: its query or its body.
    Request,
    /// The simulator's fault, or that of what a test seeded: the status or the body.
    Reply,
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.exchange, self.detail)
    }
}

#[derive(Deserialize)]
struct Description {
    operations: Vec<Operation>,
    #[serde(rename = "$defs")]
    definitions: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Operation {
    method: String,
    path: String,
    api_version: String,
    query: Vec<String>,
    status: Vec<u16>,
    request: Option<Value>,
    response: Option<Value>,
}

static DESCRIPTIONS: LazyLock<Option<Vec<Description>>> = LazyLock::new(|| {
    #[expect(clippy::disallowed_methods, reason = "every test of Azure gets this check where it can be had")]
    let directory = upstream_files::optional("azure-specs/wire")?;
    Some(load(&directory).unwrap_or_else(|error| panic!("cannot load {}: {error:#}", directory.display())))
});

fn load(directory: &Path) -> Result<Vec<Description>> {
    let mut descriptions = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "json") {
            descriptions.push(serde_json::from_slice(&fs::read(&path)?).with_context(|| path.display().to_string())?);
        }
    }
    Ok(descriptions)
}

/// `None` when there are no descriptions to check against.
pub fn violations(exchanges: &[Exchange]) -> Option<Vec<Violation>> {
    let descriptions = DESCRIPTIONS.as_ref()?;
    let of_arm = exchanges.iter().filter(|exchange| exchange.service == Service::Arm);
    let found = of_arm.flat_map(|exchange| {
        let breaches = check(descriptions, exchange).into_iter();
        breaches.map(|(breach, detail)| Violation { breach, exchange: exchange.to_string(), detail })
    });
    Some(found.collect())
}

fn check(descriptions: &[Description], exchange: &Exchange) -> Vec<(Breach, String)> {
    let path = segments(exchange.url.path());
    // The descriptions cover neither discovery nor polling.
    if path == ["metadata", "endpoints"] || polled(&path).is_some() {
        return Vec::new();
    }
    let described = descriptions.iter().flat_map(|file| file.operations.iter().map(move |operation| (file, operation)));
    let matching = described.filter(|(_, it)| it.method == exchange.method && fits(&segments(&it.path), &path));
    // `virtualNetworkLinks` also fits `{recordType}`, so the most literal path wins.
    let Some((file, operation)) = matching.min_by_key(|(_, operation)| operation.path.matches('{').count()) else {
        return vec![(Breach::UnknownOperation, "no such operation is described".into())];
    };
    let mut breaches = Vec::new();
    for (name, value) in exchange.url.query_pairs() {
        if name == "api-version" && value != operation.api_version {
            breaches.push((Breach::Version, format!("api-version should be {}", operation.api_version)));
        } else if !["api-version", "$skiptoken"].contains(&&*name) && !operation.query.iter().any(|it| *it == name) {
            breaches.push((Breach::Request, format!("{name} is not a known query parameter")));
        }
    }
    let status = exchange.status.filter(|_| exchange.succeeded());
    // Azure has been seen to answer a change of tags with a 202, which the descriptions leave out.
    let is_slow_tagging = status == Some(202) && operation.path.ends_with("/tags/default");
    if !is_slow_tagging && status.is_some_and(|status| !operation.status.contains(&status)) {
        breaches.push((Breach::Reply, format!("the status should be one of {:?}", operation.status)));
    }
    let mut validate = |breach, schema: &Value, body: Value, name| {
        let mut faults = Vec::new();
        schema::validate(&file.definitions, schema, &body, name, &mut faults);
        breaches.extend(faults.into_iter().map(|fault| (breach, fault)));
    };
    if let Some(schema) = operation.request.as_ref().filter(|_| !exchange.request_body.is_empty()) {
        validate(Breach::Request, schema, exchange.request_json(), "request");
    }
    if let (Some(schema), Some(200 | 201)) = (&operation.response, status) {
        validate(Breach::Reply, schema, exchange.response_json(), "reply");
    }
    breaches
}

/// `{scope}` spans several segments, and any other placeholder one.
fn fits(template: &[String], path: &[String]) -> bool {
    match (template, path) {
        ([scope, rest @ ..], _) if scope == "{scope}" => (1..path.len()).any(|taken| fits(rest, &path[taken..])),
        ([word, rest @ ..], [segment, tail @ ..]) => {
            (word.starts_with('{') || word.eq_ignore_ascii_case(segment)) && fits(rest, tail)
        }
        _ => template.is_empty() && path.is_empty(),
    }
}
