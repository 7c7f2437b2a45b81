//! Shared Key signatures.

use std::collections::BTreeMap;

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;

use crate::message::{Refusal, Request, refuse};

const SIGNED_HEADERS: [&str; 11] = [
    "content-encoding",
    "content-language",
    "content-length",
    "content-md5",
    "content-type",
    "date",
    "if-modified-since",
    "if-match",
    "if-none-match",
    "if-unmodified-since",
    "range",
];

pub fn verify(request: &Request, account: &str, keys: &[String]) -> Result<(), Refusal> {
    let date = request.header("x-ms-date").or(request.header("date"));
    let date = date.and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
    if date.is_none_or(|date| date.duration_until(Timestamp::now()).as_mins().abs() >= 15) {
        return refuse(403, "AuthenticationFailed", "The request's date is missing, malformed or too old.");
    }
    if keys.iter().any(|key| request.header("authorization") == Some(&authorization(request, account, key))) {
        return Ok(());
    }
    let signed = string_to_sign(request, account);
    refuse(403, "AuthenticationFailed", format!("The signature is wrong. The server signed {signed:?}."))
}

/// The `Authorization` header for a request.
pub fn authorization(request: &Request, account: &str, key: &str) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, &BASE64_STANDARD.decode(key).unwrap_or_default());
    let signature = hmac::sign(&key, string_to_sign(request, account).as_bytes());
    format!("SharedKey {account}:{}", BASE64_STANDARD.encode(signature))
}

fn string_to_sign(request: &Request, account: &str) -> String {
    let value = |name: &str| request.header(name).unwrap_or_default().trim();
    let mut lines = vec![request.method.clone()];
    lines.extend(SIGNED_HEADERS.map(|name| match (name, value(name)) {
        ("content-length", "0") => String::new(),
        (_, value) => value.into(),
    }));
    let mut own: Vec<_> = request.headers.keys().map(|name| name.as_str()).filter(|n| n.starts_with("x-ms-")).collect();
    own.sort_unstable();
    lines.extend(own.into_iter().map(|name| format!("{name}:{}", value(name))));
    lines.push(format!("/{account}{}", request.url.path()));
    let query: BTreeMap<_, _> = request.url.query_pairs().map(|(name, value)| (name.to_lowercase(), value)).collect();
    lines.extend(query.iter().map(|(name, value)| format!("{name}:{value}")));
    lines.join("\n")
}
