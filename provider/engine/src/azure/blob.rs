//! Blob storage: small JSON documents in a public container.

use aws_lc_rs::hmac;
use azure_core::time::{OffsetDateTime, to_rfc7231};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Method;
use schema::Secret;
use serde_json::Value as Json;

use super::client::{Authority, Call};
use super::cloud::{Service, https};
use super::{Azure, AzureError, Key, Object, Result};

const VERSION: &str = "2023-11-03";

pub struct Container {
    /// With no final slash.
    pub url: String,
    account: Key,
    takes_shared_key: bool,
}

impl Container {
    /// `None` until the account has an endpoint.
    pub fn of(account: &Key, described: &Object, name: &str) -> Option<Self> {
        let endpoint = described.at("properties.primaryEndpoints.blob").as_str()?;
        Some(Self {
            url: format!("{}/{name}", endpoint.trim_end_matches('/')),
            account: account.clone(),
            takes_shared_key: described.at("properties.allowSharedKeyAccess") != false,
        })
    }

    fn call(&self, authority: Authority, method: Method, name: &str, verb: &str) -> Result<Call> {
        let action = format!("{verb} {}/{name}", self.url);
        match https(&format!("{}/{name}", self.url)) {
            Some(url) => Ok(Call::new(authority, method, url, action)),
            None => Err(AzureError::malformed(&action, "the account's endpoint is not an https URL")),
        }
    }
}

impl Azure {
    /// Reads a blob anonymously, as Entra ID does. Returns `None` if the blob is absent or not public, and null if it
    /// is not JSON.
    pub async fn read_public_blob(&self, container: &Container, name: &str) -> Result<Option<Json>> {
        // Without a version, Azure answers as it did in 2009, and leaves out the header with the error's code.
        let headers = vec![("x-ms-version", VERSION.to_owned())];
        match self.send(&Call { headers, ..container.call(Authority::Anonymous, Method::GET, name, "read")? }).await {
            // The status depends on whether the blob, its container, its account or a firewall keeps the public out.
            Err(error) if matches!(error.status(), Some(401 | 403 | 404 | 409)) => Ok(None),
            reply => Ok(Some(reply?.body)),
        }
    }

    /// Uploads the blobs. It signs with the account's key where that is allowed, because the role Contributor can read
    /// the key but cannot write blobs with a token.
    pub async fn upload_blobs(&self, container: &Container, blobs: Vec<(&str, Json)>) -> Result<()> {
        let mut authority = Authority::Token(Service::Blob);
        if container.takes_shared_key && !blobs.is_empty() {
            let key = self.account_key(&container.account).await?;
            authority = Authority::SharedKey { account: container.account.id.name().to_owned(), key };
        }
        for (name, content) in blobs {
            let upload = || async {
                // The headers must be in alphabetical order, as the signature needs them. Each attempt has a fresh
                // date.
                let headers = vec![
                    ("x-ms-blob-type", "BlockBlob".to_owned()),
                    ("x-ms-date", to_rfc7231(&OffsetDateTime::now_utc())),
                    ("x-ms-version", VERSION.to_owned()),
                ];
                let call = container.call(authority.clone(), Method::PUT, name, "upload")?;
                self.exchange(&Call { headers, body: Some(content.clone()), ..call }).await
            };
            self.operation.retry(upload).await?;
        }
        Ok(())
    }

    pub(super) async fn account_key(&self, account: &Key) -> Result<Secret> {
        Ok(Secret::new(self.invoke(account, "listKeys").await?.text("keys.0.value").to_owned()))
    }
}

/// The Shared Key `Authorization` of an upload, whose only standard headers are its length and its type.
pub(super) fn signature(call: &Call, length: usize, account: &str, key: &Secret) -> Result<String> {
    let key = BASE64_STANDARD.decode(key.expose());
    let key = key.map_err(|_| AzureError::malformed(&call.action, "the account's key is not base64"))?;
    let headers: String = call.headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
    let (method, path) = (&call.method, call.url.path());
    let signed = format!("{method}\n\n\n{length}\n\napplication/json\n\n\n\n\n\n\n{headers}/{account}{path}");
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), signed.as_bytes());
    Ok(format!("SharedKey {account}:{}", BASE64_STANDARD.encode(tag)))
}
