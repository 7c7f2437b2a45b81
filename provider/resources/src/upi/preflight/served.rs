//! Compares the Ignition files that the web server hands out with those that the installer made.

use std::collections::BTreeMap;
use std::error::Error;
use std::time::Duration;

use engine::values::FolderUrl;
use futures::future::join_all;
use reqwest::{Client, StatusCode};

use crate::upi::ignition::hash;
use crate::upi::site::Phase;

/// `hashes` is the `ignition_hashes` of a `upi_ignition`.
pub async fn mismatches(
    base_url: &FolderUrl,
    hashes: &BTreeMap<String, String>,
    phase: Phase,
    patience: Duration,
) -> Vec<String> {
    let checks = hashes.iter().map(|(name, expected)| async move {
        let url = format!("{base_url}/{name}.ign");
        let problem = judge(name == "bootstrap", phase, expected, fetch(&url, patience).await)?;
        Some(format!("{url} {problem}."))
    });
    join_all(checks).await.into_iter().flatten().collect()
}

fn judge(
    is_bootstrap: bool,
    phase: Phase,
    expected: &str,
    answer: reqwest::Result<(StatusCode, String)>,
) -> Option<String> {
    let must_be_gone = is_bootstrap && phase == Phase::Installed;
    match answer {
        Ok((StatusCode::OK, _)) if must_be_gone => {
            Some("is still served, and holds the cluster's keys. Delete it".into())
        }
        _ if must_be_gone => None,
        Ok((StatusCode::OK, found)) => (found != expected).then(|| "is not the file that the installer made".into()),
        // httpd.conf serves this file to the bootstrap host alone.
        Ok((StatusCode::FORBIDDEN, _)) if is_bootstrap => None,
        Ok((status, _)) => Some(format!("is answered with {status}")),
        Err(error) => {
            let cause = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source()).last();
            Some(format!("cannot be fetched: {}", cause.unwrap_or(&error)))
        }
    }
}

/// The status of the answer, and the hash of its body. The hosts fetch without a proxy, so this does too.
async fn fetch(url: &str, patience: Duration) -> reqwest::Result<(StatusCode, String)> {
    let client = Client::builder().no_proxy().connect_timeout(patience).read_timeout(patience).build()?;
    let response = client.get(url).send().await?;
    Ok((response.status(), hash(&response.bytes().await?)))
}
