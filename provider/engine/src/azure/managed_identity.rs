//! Tokens from the managed identity endpoints that `azure_identity` does not support: Cloud Shell's, Azure Arc's, and
//! one that `msi_endpoint` names. That library serves virtual machines and App Service.

use std::error::Error as StdError;
use std::path::{Path, PathBuf};
use std::time::Duration;

use azure_core::credentials::AccessToken;
use azure_core::error::ErrorKind;
use azure_core::time::OffsetDateTime;
use http::{StatusCode, header};
use reqwest::{Client, RequestBuilder};
use serde_json::Value as Json;
use url::Url;

use super::settings::invalid;
use crate::environment::variable;
use crate::values::{Guid, find};

const TIMEOUT: Duration = Duration::from_secs(60);

type Outcome<T> = Result<T, Box<dyn StdError + Send + Sync>>;

#[derive(Debug, PartialEq, Eq)]
pub enum Endpoint {
    /// It speaks the protocol of a virtual machine's metadata service.
    Custom(Url),
    CloudShell(Url),
    Arc(Url),
}

impl Endpoint {
    /// `None` if `azure_identity` is to find the endpoint. Each platform is known by the variables that it sets.
    pub fn choose(
        configured: Option<&str>,
        client: Option<&Guid>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> schema::Result<Option<Self>> {
        let is_set = |name| variable(name).is_some();
        let parse = |setting: &str, text: &str| {
            let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
            url.ok_or_else(|| invalid(format!("{setting}: expected an http or https URL.")))
        };
        let (identity_endpoint, msi_endpoint) = (variable("IDENTITY_ENDPOINT"), variable("MSI_ENDPOINT"));
        // Users of azurerm must set `msi_endpoint` even to the platform's own endpoint. Such an endpoint still speaks
        // the platform's protocol, so it is not treated as a custom one.
        let is_the_platforms =
            |text: &str| [identity_endpoint.as_deref(), msi_endpoint.as_deref()].contains(&Some(text));
        if let Some(text) = configured.filter(|text| !is_the_platforms(text)) {
            return Ok(Some(Self::Custom(parse("msi_endpoint", text)?)));
        }
        let (platform, endpoint) = match (&identity_endpoint, &msi_endpoint) {
            _ if is_set("IDENTITY_HEADER") || is_set("MSI_SECRET") => return Ok(None),
            (Some(text), _) if is_set("IMDS_ENDPOINT") => ("Azure Arc", Self::Arc(parse("IDENTITY_ENDPOINT", text)?)),
            (_, Some(text)) => ("Cloud Shell", Self::CloudShell(parse("MSI_ENDPOINT", text)?)),
            _ => return Ok(None),
        };
        match client {
            Some(_) => Err(invalid(format!("client_id: {platform} has no user-assigned identities. Leave it out."))),
            None => Ok(Some(endpoint)),
        }
    }

    pub async fn token(&self, scope: &str, client: Option<&Guid>) -> azure_core::Result<AccessToken> {
        let failed = |cause| azure_core::Error::with_error(ErrorKind::Credential, cause, "No managed identity's token");
        self.ask(scope, client).await.map_err(failed)
    }

    async fn ask(&self, scope: &str, client: Option<&Guid>) -> Outcome<AccessToken> {
        // The endpoint is local to the machine, so a proxy could not reach it, and must not see its tokens.
        let http = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT).build()?;
        let mut response = self.request(&http, scope, client).send().await?;
        if matches!(self, Self::Arc(_)) && response.status() == StatusCode::UNAUTHORIZED {
            // Arc's agent names a file that only privileged users can read, and wants its contents as proof.
            let challenge = response.headers().get(header::WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
            let file = challenge_file(challenge.unwrap_or_default(), &arc_key_directory())?;
            let proof = std::fs::read_to_string(&file)
                .map_err(|error| format!("cannot read {}, which needs the group himds: {error}", file.display()))?;
            let request = self.request(&http, scope, client).header(header::AUTHORIZATION, format!("Basic {proof}"));
            response = request.send().await?;
        }
        Ok(token_in(&response.error_for_status()?.json().await?).ok_or("the reply holds no token with an expiry")?)
    }

    fn request(&self, http: &Client, scope: &str, client: Option<&Guid>) -> RequestBuilder {
        let resource = ("resource", scope.trim_end_matches("/.default"));
        let request = match self {
            Self::Custom(url) => {
                let identity = client.map(|client| ("client_id", &**client));
                http.get(url.clone()).query(&[("api-version", "2018-02-01"), resource]).query(identity.as_slice())
            }
            Self::CloudShell(url) => http.post(url.clone()).form(&[resource]),
            Self::Arc(url) => http.get(url.clone()).query(&[("api-version", "2020-06-01"), resource]),
        };
        request.header("metadata", "true")
    }
}

fn arc_key_directory() -> PathBuf {
    match variable("ProgramData").filter(|_| cfg!(windows)) {
        Some(data) => Path::new(&data).join("AzureConnectedMachineAgent").join("Tokens"),
        None => "/var/opt/azcmagent/tokens".into(),
    }
}

/// The file that `Basic realm=<path>` names. Only the agent's own keys are accepted, because the file is sent back.
fn challenge_file(challenge: &str, directory: &Path) -> Result<PathBuf, String> {
    let file = challenge.split_once('=').map(|(_, path)| PathBuf::from(path));
    file.filter(|file| file.parent() == Some(directory) && file.extension().is_some_and(|extension| extension == "key"))
        .ok_or_else(|| format!("Azure Arc's challenge names no .key file in {}", directory.display()))
}

fn token_in(reply: &Json) -> Option<AccessToken> {
    // Most endpoints write the number as a string.
    let expiry = find(reply, "expires_on");
    let seconds = expiry.as_i64().or_else(|| expiry.as_str()?.parse().ok())?;
    let text = find(reply, "access_token").as_str()?.to_owned();
    Some(AccessToken::new(text, OffsetDateTime::from_unix_timestamp(seconds).ok()?))
}

/// Requests are built here and never sent: no test may contact a managed identity's endpoint.
#[cfg(test)]
mod tests {
    use schema::Text;
    use serde_json::json;

    use super::*;

    const URL: &str = "http://identity.invalid/token";
    const OTHER_URL: &str = "http://other.invalid/token";
    const CLIENT: &str = "11111111-1111-1111-1111-111111111111";
    const ARC: &[&str] = &["IDENTITY_ENDPOINT", "IMDS_ENDPOINT"];
    const APP_SERVICE: &[&str] = &["IDENTITY_ENDPOINT", "IDENTITY_HEADER", "MSI_ENDPOINT", "MSI_SECRET"];

    fn choose(configured: Option<&str>, client: Option<&Guid>, set: &[&str]) -> schema::Result<Option<Endpoint>> {
        Endpoint::choose(configured, client, |name| set.contains(&name).then(|| URL.to_owned()))
    }

    #[test]
    fn each_platform_is_known_by_its_variables() {
        let [url, other] = [URL, OTHER_URL].map(|text| Url::parse(text).unwrap());
        for (configured, variables, expected) in [
            (None, &[][..], None),
            (None, APP_SERVICE, None),
            (Some(URL), APP_SERVICE, None),
            (None, &["MSI_ENDPOINT"], Some(Endpoint::CloudShell(url.clone()))),
            (None, ARC, Some(Endpoint::Arc(url.clone()))),
            (Some(URL), ARC, Some(Endpoint::Arc(url.clone()))),
            (Some(URL), &[], Some(Endpoint::Custom(url.clone()))),
            (Some(OTHER_URL), ARC, Some(Endpoint::Custom(other))),
        ] {
            assert_eq!(choose(configured, None, variables).unwrap(), expected, "{configured:?} {variables:?}");
        }
        assert!(choose(Some("identity.invalid"), None, &[]).unwrap_err().detail.starts_with("msi_endpoint:"));
        assert!(choose(None, Some(&Guid::parse(CLIENT).unwrap()), ARC).unwrap_err().detail.starts_with("client_id:"));
    }

    #[test]
    fn each_endpoint_is_asked_in_its_own_way() {
        let (http, url) = (Client::builder().tls_certs_only([]).build().unwrap(), Url::parse(URL).unwrap());
        let describe = |endpoint: Endpoint, client: Option<&Guid>| {
            let request = endpoint.request(&http, "https://arm.invalid/.default", client).build().unwrap();
            assert_eq!(request.headers()["metadata"], "true");
            let body = String::from_utf8_lossy(request.body().and_then(|body| body.as_bytes()).unwrap_or_default());
            format!("{} {} {body}", request.method(), request.url())
        };
        let resource = "resource=https%3A%2F%2Farm.invalid";
        assert_eq!(
            describe(Endpoint::Custom(url.clone()), Some(&Guid::parse(CLIENT).unwrap())),
            format!("GET {URL}?api-version=2018-02-01&{resource}&client_id={CLIENT} ")
        );
        assert_eq!(describe(Endpoint::CloudShell(url.clone()), None), format!("POST {URL} {resource}"));
        assert_eq!(describe(Endpoint::Arc(url), None), format!("GET {URL}?api-version=2020-06-01&{resource} "));
    }

    #[test]
    fn only_a_key_of_arcs_agent_answers_a_challenge() {
        let file = |path: &str| challenge_file(&format!("Basic realm={path}"), Path::new("/agent/tokens")).ok();
        assert_eq!(file("/agent/tokens/a.key"), Some("/agent/tokens/a.key".into()));
        for path in ["", "/agent/tokens/a.txt", "/elsewhere/a.key", "/agent/tokens/../a.key"] {
            assert_eq!(file(path), None, "{path}");
        }
    }

    #[test]
    fn an_expiry_is_a_number_or_a_string() {
        let expiry =
            |value| Some(token_in(&json!({"access_token": "t", "expires_on": value}))?.expires_on.unix_timestamp());
        assert_eq!([json!(7), json!("7"), json!("soon"), json!(i64::MAX)].map(expiry), [Some(7), Some(7), None, None]);
    }
}
