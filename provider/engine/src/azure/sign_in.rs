//! Choosing one way to sign in, and getting tokens by it. A way that fails never falls back to another.

use std::ffi::OsStr;
use std::io;
use std::process::{Output, Stdio};
use std::sync::Arc;

use azure_core::cloud::CustomConfiguration;
use azure_core::credentials::{AccessToken, TokenCredential};
use azure_core::http::{ClientOptions, RetryOptions, Transport};
use azure_identity::{
    AzureCliCredential, AzureCliCredentialOptions, ClientAssertionCredential, ClientAssertionCredentialOptions,
    ClientSecretCredential, ClientSecretCredentialOptions, Executor, ManagedIdentityCredential,
    ManagedIdentityCredentialOptions, UserAssignedId,
};
use schema::{Diagnostic, ErrorKind, Result, Secret, Text};

use super::Settings;
use super::assertion::{Assertion, Source};
use super::cloud::{Cloud, Environment, Service};
use super::managed_identity::Endpoint;
use super::settings::{invalid, read_file};
use crate::operation::resend_while_silent;
use crate::values::Guid;

/// The settings, with every file and variable read.
#[derive(Debug)]
pub struct SignIn {
    pub subscription: Guid,
    /// It may be `None` for a managed identity or `az`, which know their own tenant.
    pub tenant: Option<Guid>,
    pub environment: Environment,
    pub metadata_host: Option<String>,
    client: Option<Guid>,
    method: Method,
    /// For a managed identity, an endpoint that `azure_identity` does not support.
    endpoint: Option<Endpoint>,
}

#[derive(Debug)]
enum Method {
    Secret(Secret),
    Assertion(Arc<Source>),
    ManagedIdentity,
    Cli,
}

impl SignIn {
    pub fn resolve(block: &Settings, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let written = block.with_file()?;
        let mut all = written.with_variables(&variable)?;
        if all.use_aks_workload_identity == Some(true) {
            let injected = |name: &str| match name {
                "ARM_CLIENT_ID" | "ARM_TENANT_ID" => variable(&name.replace("ARM_", "AZURE_")),
                "ARM_OIDC_TOKEN_FILE_PATH" => variable("AZURE_FEDERATED_TOKEN_FILE"),
                _ => None,
            };
            all = all.with_variables(injected)?;
        }
        let advice = "Give the provider an `azure` block with `credentials_file` or `subscription_id`, or set \
                      ARM_SUBSCRIPTION_ID.";
        let subscription = all.subscription_id.clone();
        let subscription = subscription.ok_or_else(|| {
            Diagnostic::error("No Azure subscription is configured", advice).of_kind(ErrorKind::Invalid)
        })?;
        // A way that the configuration names outranks one that the environment happens to offer.
        let method = match Method::named_by(&written, &all)? {
            Some(method) => method,
            None => Method::named_by(&all, &all)?.map_or_else(|| Method::last_resort(&all), Ok)?,
        };
        let client = match (all.client_id, &all.client_id_file_path) {
            (None, Some(path)) => Guid::parse(&read_file("client_id_file_path", path)?)
                .map(Some)
                .map_err(|why| invalid(format!("client_id_file_path: {path} is not valid: {why}.")))?,
            (client, _) => client,
        };
        if matches!(method, Method::Secret(_) | Method::Assertion(_)) && (client.is_none() || all.tenant_id.is_none()) {
            return Err(invalid(
                "Signing in as an application needs client_id and tenant_id, or their ARM_ variables.",
            ));
        }
        let endpoint = match method {
            Method::ManagedIdentity => Endpoint::choose(all.msi_endpoint.as_deref(), client.as_ref(), &variable)?,
            _ => None,
        };
        let environment = all.environment.unwrap_or(Environment::Public);
        // If the configuration names a cloud, `ARM_METADATA_HOSTNAME` does not replace that cloud.
        let metadata_host = if written.environment.is_some() { written.metadata_host } else { all.metadata_host };
        Ok(Self { subscription, tenant: all.tenant_id, environment, metadata_host, client, method, endpoint })
    }

    /// Who hands out the tokens, for errors.
    pub fn token_source(&self) -> &'static str {
        match self.method {
            Method::Secret(_) | Method::Assertion(_) => "Entra ID",
            Method::ManagedIdentity => "the managed identity",
            Method::Cli => "`az`",
        }
    }

    /// Gets a new token.
    pub async fn token(
        &self,
        service: Service,
        cloud: &Cloud,
        http: &reqwest::Client,
    ) -> azure_core::Result<AccessToken> {
        let request = || self.request_token(service, cloud, http);
        match self.method {
            Method::Secret(_) | Method::Assertion(_) => resend_while_silent(request).await,
            // These retry by themselves, and are slow even when all is well.
            Method::ManagedIdentity | Method::Cli => request().await,
        }
    }

    /// Builds a new credential for each token. A credential caches its token, and cannot be told that Azure has refused
    /// it.
    async fn request_token(
        &self,
        service: Service,
        cloud: &Cloud,
        http: &reqwest::Client,
    ) -> azure_core::Result<AccessToken> {
        if let Some(endpoint) = &self.endpoint {
            return endpoint.token(&cloud.scope(service), self.client.as_ref()).await;
        }
        let mut authority = CustomConfiguration::default();
        authority.authority_host = cloud.login.to_string();
        let client_options = ClientOptions {
            cloud: Some(Arc::new(authority.into())),
            transport: Some(Transport::new(Arc::new(http.clone()))),
            retry: RetryOptions::none(),
            ..ClientOptions::default()
        };
        let [tenant, client] = [&self.tenant, &self.client].map(|id| id.as_deref().unwrap_or_default().to_owned());
        let credential: Arc<dyn TokenCredential> = match &self.method {
            Method::Secret(secret) => {
                let options = ClientSecretCredentialOptions { client_options };
                ClientSecretCredential::new(&tenant, client, secret.expose().clone().into(), Some(options))?
            }
            Method::Assertion(source) => {
                let audience = format!("{}/{tenant}/oauth2/v2.0/token", cloud.login.origin().ascii_serialization());
                let assertion =
                    Assertion { source: source.clone(), client: client.clone(), audience, http: http.clone() };
                let options = ClientAssertionCredentialOptions { client_options };
                ClientAssertionCredential::new(tenant, client, assertion, Some(options))?
            }
            Method::ManagedIdentity => ManagedIdentityCredential::new(Some(ManagedIdentityCredentialOptions {
                user_assigned_id: self.client.is_some().then_some(UserAssignedId::ClientId(client)),
                client_options: ClientOptions::default(),
            }))?,
            // `az` refuses a tenant together with a subscription, which implies it.
            Method::Cli => AzureCliCredential::new(Some(AzureCliCredentialOptions {
                subscription: Some(self.subscription.to_string()),
                executor: Some(Arc::new(KillOnDrop)),
                ..AzureCliCredentialOptions::default()
            }))?,
        };
        credential.get_token(&[&cloud.scope(service)], None).await
    }
}

/// Runs `az` so that it ends when the provider stops waiting for it.
#[derive(Debug)]
struct KillOnDrop;

#[async_trait::async_trait]
impl Executor for KillOnDrop {
    async fn run(&self, program: &OsStr, args: &[&OsStr]) -> io::Result<Output> {
        tokio::process::Command::new(program).args(args).stdin(Stdio::null()).kill_on_drop(true).output().await
    }
}

impl Method {
    /// The first way to sign in, in azurerm's order, that the settings `named` ask for. Details, such as the federated
    /// token, come from `all`.
    fn named_by(named: &Settings, all: &Settings) -> Result<Option<Self>> {
        let assertion = |source| Self::Assertion(Arc::new(source));
        Ok(Some(if named.client_certificate.is_some() || named.client_certificate_path.is_some() {
            assertion(Source::certificate(named)?)
        } else if let Some(secret) = &named.client_secret {
            Self::Secret(Secret::new(secret.expose().trim().to_owned()))
        } else if let Some(path) = &named.client_secret_file_path {
            Self::Secret(Secret::new(read_file("client_secret_file_path", path)?))
        } else if named.use_oidc == Some(true) || named.use_aks_workload_identity == Some(true) {
            assertion(Source::federated(all)?)
        } else if named.use_msi == Some(true) {
            Self::ManagedIdentity
        } else {
            return Ok(None);
        }))
    }

    fn last_resort(all: &Settings) -> Result<Self> {
        let advice = "use_cli is false, and no other way to sign in is configured. Give a secret or a certificate, or \
                      set use_oidc, use_aks_workload_identity or use_msi.";
        if all.use_cli == Some(false) { Err(invalid(advice)) } else { Ok(Self::Cli) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "11111111-1111-1111-1111-111111111111";

    fn resolve(block: &Settings, variables: &[(&str, &str)]) -> Result<SignIn> {
        let ids = ["ARM_SUBSCRIPTION_ID", "ARM_TENANT_ID", "ARM_CLIENT_ID"].map(|name| (name, ID));
        let variable = |name: &str| variables.iter().chain(&ids).find(|(n, _)| *n == name).map(|(_, v)| v.to_string());
        SignIn::resolve(block, variable)
    }

    #[test]
    fn the_block_outranks_the_environment() {
        let variables =
            [("ARM_CLIENT_SECRET", "s"), ("ARM_OIDC_TOKEN", "t"), ("ARM_METADATA_HOSTNAME", "elsewhere.invalid")];
        assert!(matches!(resolve(&Settings::default(), &variables).unwrap().method, Method::Secret(_)));
        let block = Settings { use_oidc: Some(true), environment: Some(Environment::China), ..Settings::default() };
        let chosen = resolve(&block, &variables).unwrap();
        assert!(matches!(chosen.method, Method::Assertion(_)) && chosen.metadata_host.is_none());
    }

    #[test]
    fn an_identity_endpoint_counts_only_with_use_msi() {
        let endpoint = ("ARM_MSI_ENDPOINT", "http://identity.invalid/token");
        assert_eq!(resolve(&Settings::default(), &[endpoint]).unwrap().endpoint, None);
        let chosen = resolve(&Settings::default(), &[endpoint, ("ARM_USE_MSI", "true")]).unwrap();
        assert!(matches!(chosen.endpoint, Some(Endpoint::Custom(_))));
    }

    #[test]
    fn a_broken_way_does_not_fall_back_to_the_cli() {
        assert!(matches!(resolve(&Settings::default(), &[]).unwrap().method, Method::Cli));
        for (variable, cause) in [
            (("ARM_USE_OIDC", "True"), "oidc_token"),
            (("ARM_USE_OIDC", "yes"), "ARM_USE_OIDC: must be true or false"),
            (("ARM_USE_CLI", "false"), "no other way"),
            (("ARM_CLIENT_SECRET_FILE_PATH", "/nonexistent"), "cannot read /nonexistent"),
            (("ARM_CLIENT_CERTIFICATE", "MIIK"), "openssl pkcs12"),
            (("ARM_TENANT_ID", "contoso"), "ARM_TENANT_ID"),
            (("ARM_ENVIRONMENT", "germany"), "usgovernment"),
        ] {
            let problem = resolve(&Settings::default(), &[variable]).unwrap_err();
            assert!(problem.detail.contains(cause), "{problem}");
        }
    }
}
