//! Repeats in Azurite what ARM does to a container, since Azurite has no ARM of its own.

use anyhow::{Result, ensure};
use http::HeaderMap;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;

use super::shared_key;
use crate::arm::{Address, kinds};
use crate::message::{Refusal, Request, Service, text};
use crate::server::Certificates;
use crate::settings::Azurite;

impl Azurite {
    pub(crate) fn origin(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }
}

/// Call it once `request` has succeeded.
pub async fn mirror(azurite: &Azurite, certificates: &Certificates, request: &Request) -> Result<(), Refusal> {
    let container = Address::parse(request.url.path())
        .filter(|address| address.is(&kinds::CONTAINER) && address.parent.ends_with(&format!("/{}", azurite.account)));
    let Some(container) = container.filter(|_| !request.is_read()) else { return Ok(()) };
    let access = text(&request.json().unwrap_or_default()["properties"]["publicAccess"]).to_lowercase();
    let calls: &[_] = match request.method.as_str() {
        "DELETE" => &[("DELETE", "")],
        "PATCH" if access.is_empty() => &[],
        _ => &[("PUT", ""), ("PUT", "&comp=acl")],
    };
    for (method, query) in calls {
        let target = format!("{}?restype=container{query}", container.name);
        let sent = send(azurite, certificates, method, &target, &access).await;
        sent.map_err(|error| Refusal::new(400, "AzuriteMirrorFailed", format!("{error:#}")))?;
    }
    Ok(())
}

async fn send(azurite: &Azurite, certificates: &Certificates, method: &str, target: &str, access: &str) -> Result<()> {
    let mut headers = HeaderMap::new();
    headers.insert("x-ms-version", "2023-11-03".parse()?);
    headers.insert("x-ms-date", DateTimePrinter::new().timestamp_to_rfc9110_string(&Timestamp::now())?.parse()?);
    if matches!(access, "blob" | "container") {
        headers.insert("x-ms-blob-public-access", access.parse()?);
    }
    let url = format!("{}/{}/{target}", azurite.origin(), azurite.account).parse()?;
    let request = Request { service: Service::Blob, method: method.into(), url, headers, body: "".into(), doom: None };
    let authorization = shared_key::authorization(&request, &azurite.account, &azurite.key);
    let call = certificates.client()?.request(method.parse()?, request.url).headers(request.headers);
    let status = call.header("authorization", authorization).send().await?.status();
    // 404 and 409 mean that an earlier request had the same effect.
    ensure!(matches!(status.as_u16(), 200..300 | 404 | 409), "Azurite answered {status} to {method} {target}");
    Ok(())
}
