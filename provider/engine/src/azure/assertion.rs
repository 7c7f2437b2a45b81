//! Short-lived proofs of an application's identity. Each sign-in gets a new one.

use std::error::Error as StdError;
use std::sync::Arc;

use async_trait::async_trait;
use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::RSA_PSS_SHA256;
use azure_core::error::ErrorKind;
use azure_core::http::ClientMethodOptions;
use azure_identity::ClientAssertion;
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD as BASE64_URL};
use schema::{Result, Secret, Text};
use serde_json::{Value as Json, json};
use url::Url;

use super::Settings;
use super::cloud::https;
use super::settings::{invalid, read_file};
use crate::environment::expand_home;
use crate::values::RsaPrivateKey;

const LIFETIME_SECONDS: i64 = 600;

#[derive(Debug)]
pub enum Source {
    Certificate { thumbprint: String, key: Secret<RsaPrivateKey> },
    Token(Secret),
    File(String),
    GitHub { url: Url, bearer: Secret },
    AzureDevOps { url: Url, bearer: Secret, connection: String },
}

impl Source {
    pub fn certificate(settings: &Settings) -> Result<Self> {
        let (setting, bytes) = match (&settings.client_certificate_path, &settings.client_certificate) {
            (Some(path), _) => {
                let bytes = std::fs::read(expand_home(path));
                ("client_certificate_path", bytes.map_err(|error| format!("cannot read {path}: {error}")))
            }
            (None, encoded) => {
                let encoded: String = encoded.iter().flat_map(|text| text.expose().split_whitespace()).collect();
                ("client_certificate", BASE64_STANDARD.decode(encoded).map_err(|_| "it is not base64".to_owned()))
            }
        };
        let certificate = bytes.and_then(|bytes| Self::from_pem(&String::from_utf8_lossy(&bytes)));
        certificate.map_err(|why| invalid(format!("{setting}: {why}.")))
    }

    fn from_pem(text: &str) -> Result<Self, String> {
        let blocks = pem::parse_many(text).unwrap_or_default();
        let certificate = blocks.iter().find(|block| block.tag() == "CERTIFICATE").ok_or(
            "expected a certificate and its key in PEM. Convert a PFX file with `openssl pkcs12 -in app.pfx -out \
             app.pem -clcerts -nodes`",
        )?;
        let thumbprint = BASE64_URL.encode(digest(&SHA256, certificate.contents()));
        Ok(Self::Certificate { thumbprint, key: Secret::new(RsaPrivateKey::parse(text)?) })
    }

    pub fn federated(settings: &Settings) -> Result<Self> {
        if let Some(token) = &settings.oidc_token {
            return Ok(Self::Token(token.clone()));
        }
        if let Some(path) = &settings.oidc_token_file_path {
            return Ok(Self::File(path.clone()));
        }
        let advice = "There is no federated token. Set oidc_token or oidc_token_file_path. In GitHub Actions, give the \
                      job the permission `id-token: write`; in Azure DevOps, pass SYSTEM_ACCESSTOKEN to the step.";
        let request = settings.oidc_request_url.as_ref().zip(settings.oidc_request_token.clone());
        let (url, bearer) = request.ok_or_else(|| invalid(advice))?;
        let url = https(url).ok_or_else(|| invalid("oidc_request_url: expected an https URL."))?;
        Ok(match settings.ado_pipeline_service_connection_id.clone() {
            Some(connection) => Self::AzureDevOps { url, bearer, connection },
            None => Self::GitHub { url, bearer },
        })
    }
}

#[derive(Debug)]
pub struct Assertion {
    pub source: Arc<Source>,
    pub client: String,
    /// The URL that it is sent to.
    pub audience: String,
    pub http: reqwest::Client,
}

type Outcome = Result<String, Box<dyn StdError + Send + Sync>>;

impl Assertion {
    async fn obtain(&self) -> Outcome {
        match &*self.source {
            Source::Certificate { thumbprint, key } => self.sign(thumbprint, key.expose()),
            Source::Token(token) => Ok(token.expose().trim().to_owned()),
            Source::File(path) => Ok(read_file("oidc_token_file_path", path).map_err(|problem| problem.detail)?),
            Source::GitHub { url, bearer } => {
                let request = self.http.get(url.clone()).query(&[("audience", "api://AzureADTokenExchange")]);
                ask_pipeline(request.bearer_auth(bearer.expose()), "value").await
            }
            Source::AzureDevOps { url, bearer, connection } => {
                let query = [("api-version", "7.1"), ("serviceConnectionId", connection)];
                let request = self.http.post(url.clone()).query(&query).json(&json!({}));
                ask_pipeline(request.bearer_auth(bearer.expose()), "oidcToken").await
            }
        }
    }

    fn sign(&self, thumbprint: &str, key: &RsaPrivateKey) -> Outcome {
        let now = jiff::Timestamp::now().as_second();
        let header = json!({ "alg": "PS256", "typ": "JWT", "x5t#S256": thumbprint });
        let claims = json!({
            "aud": self.audience, "iss": self.client, "sub": self.client, "jti": uuid::Uuid::new_v4().to_string(),
            "iat": now, "nbf": now, "exp": now + LIFETIME_SECONDS,
        });
        let message = [header, claims].map(|part| BASE64_URL.encode(part.to_string())).join(".");
        let mut signature = vec![0; key.pair().public_modulus_len()];
        key.pair().sign(&RSA_PSS_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature)?;
        Ok(format!("{message}.{}", BASE64_URL.encode(signature)))
    }
}

async fn ask_pipeline(request: reqwest::RequestBuilder, member: &str) -> Outcome {
    let reply: Json = request.send().await?.error_for_status()?.json().await?;
    Ok(reply.get(member).and_then(Json::as_str).ok_or("the pipeline's reply holds no token")?.to_owned())
}

#[async_trait]
impl ClientAssertion for Assertion {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        let failed = |cause| azure_core::Error::with_error(ErrorKind::Credential, cause, "No assertion to present.");
        self.obtain().await.map_err(failed)
    }
}
