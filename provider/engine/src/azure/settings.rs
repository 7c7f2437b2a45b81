//! The provider's `azure` block, and the file and variables that complete it.

use schema::{Diagnostic, ErrorKind, Primitive, Result, Schema, Secret, Type, Typed, Value};

use super::cloud::Environment;
use crate::environment::expand_home;
use crate::values::{AzureCredentials, Guid, clean_text};

/// How to sign in to Azure. A setting that is left out is read from the variable that azurerm reads.
#[derive(Clone, Debug, Default, Schema)]
pub struct Settings {
    /// The JSON or YAML file that `hcp --azure-creds` takes: `subscriptionId`, `tenantId`, `clientId` and
    /// `clientSecret`.
    #[schema(min = 1)]
    pub credentials_file: Option<String>,
    /// The subscription to manage, or `ARM_SUBSCRIPTION_ID`.
    pub subscription_id: Option<Guid>,
    /// The Entra ID tenant, or `ARM_TENANT_ID`.
    pub tenant_id: Option<Guid>,
    /// The application or managed identity to sign in as, or `ARM_CLIENT_ID`.
    pub client_id: Option<Guid>,
    /// A file that holds `client_id`, or `ARM_CLIENT_ID_FILE_PATH`.
    pub client_id_file_path: Option<String>,
    /// The application's password, or `ARM_CLIENT_SECRET`.
    pub client_secret: Option<Secret>,
    /// A file that holds `client_secret`, or `ARM_CLIENT_SECRET_FILE_PATH`.
    pub client_secret_file_path: Option<String>,
    /// A PEM file with the application's certificate and its RSA key, or `ARM_CLIENT_CERTIFICATE_PATH`.
    pub client_certificate_path: Option<String>,
    /// The contents of that file in base64, or `ARM_CLIENT_CERTIFICATE`.
    pub client_certificate: Option<Secret>,
    /// Sign in with a federated token: one that is given, or one from Azure DevOps or GitHub Actions. Or `ARM_USE_OIDC`.
    pub use_oidc: Option<bool>,
    /// The federated token, or `ARM_OIDC_TOKEN`.
    pub oidc_token: Option<Secret>,
    /// A file that holds the federated token, or `ARM_OIDC_TOKEN_FILE_PATH`. It is read again for each sign-in.
    pub oidc_token_file_path: Option<String>,
    /// Where a pipeline gets the token, or `ARM_OIDC_REQUEST_URL`. By default, what the pipeline's variables say.
    pub oidc_request_url: Option<String>,
    /// The bearer token for that request, or `ARM_OIDC_REQUEST_TOKEN`.
    pub oidc_request_token: Option<Secret>,
    /// The Azure DevOps service connection, or `ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID`.
    pub ado_pipeline_service_connection_id: Option<String>,
    /// Sign in with the workload identity of the pod that the provider runs in, or `ARM_USE_AKS_WORKLOAD_IDENTITY`.
    pub use_aks_workload_identity: Option<bool>,
    /// Sign in with the machine's managed identity, or `ARM_USE_MSI`. It is never tried otherwise.
    pub use_msi: Option<bool>,
    /// Where to ask for that identity's tokens, or `ARM_MSI_ENDPOINT`. By default, the platform's own endpoint.
    pub msi_endpoint: Option<String>,
    /// Ask `az` for tokens if no other way is configured, or `ARM_USE_CLI`. On unless `false`.
    pub use_cli: Option<bool>,
    /// The cloud, or `ARM_ENVIRONMENT`. By default, the public one.
    pub environment: Option<Environment>,
    /// The host that describes another cloud's endpoints, or `ARM_METADATA_HOSTNAME`.
    pub metadata_host: Option<String>,
}

impl Settings {
    /// These settings, with the values of the credentials file wherever a setting is left out.
    pub(super) fn with_file(&self) -> Result<Self> {
        let Some(path) = &self.credentials_file else { return Ok(self.clone()) };
        let content = std::fs::read(expand_home(path))
            .map_err(|why| invalid(format!("credentials_file: cannot read {path}: {why}.")))?;
        let file = AzureCredentials::read(content.as_slice())
            .map_err(|why| invalid(format!("credentials_file: {path} is not valid: {why}.")))?;
        self.or(Self {
            subscription_id: Some(file.subscription_id),
            tenant_id: Some(file.tenant_id),
            client_id: Some(file.client_id),
            client_secret: Some(file.client_secret),
            ..Self::default()
        })
    }

    /// These settings, with the value of its environment variable wherever a setting is left out.
    pub(super) fn with_variables(&self, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let mut values = self.encode();
        for field in Self::block().fields.iter().filter(|field| field.name != Self::CREDENTIALS_FILE.name()) {
            let found = variables_for(field.name).into_iter().find_map(|name| Some((variable(&name)?, name)));
            let Some((text, name)) = found.filter(|_| values.get(field.name).is_null()) else { continue };
            let is_switch = matches!(field.ty, Type::Scalar(scalar) if scalar.primitive == Primitive::Bool);
            let value = match text.to_lowercase().as_str() {
                "true" | "1" if is_switch => Value::Bool(true),
                "false" | "0" if is_switch => Value::Bool(false),
                _ => Value::String(text),
            };
            if let Some(problem) = field.ty.validate(&value).into_iter().next() {
                return Err(invalid(format!("{name}: {}", problem.detail)));
            }
            values.set(field.name, value);
        }
        Self::decode(&values)
    }

    pub(super) fn or(&self, fallback: Self) -> Result<Self> {
        let (mut values, own) = (fallback.encode(), self.encode());
        own.entries().filter(|(_, value)| !value.is_null()).for_each(|(name, value)| values.set(name, value.clone()));
        Self::decode(&values)
    }
}

/// The variables that can hold a setting, in order of precedence.
fn variables_for(setting: &str) -> Vec<String> {
    let others: &[&str] = match setting {
        "metadata_host" => &["ARM_METADATA_HOSTNAME"],
        "oidc_request_url" => &["ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"],
        "oidc_request_token" => &["ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"],
        "ado_pipeline_service_connection_id" => &["ARM_OIDC_AZURE_SERVICE_CONNECTION_ID"],
        _ => &[],
    };
    [format!("ARM_{}", setting.to_uppercase())].into_iter().chain(others.iter().map(|&name| name.to_owned())).collect()
}

/// The text of the file that `setting` names, without the white space around it.
pub(super) fn read_file(setting: &str, path: &str) -> Result<String> {
    let text = std::fs::read_to_string(expand_home(path)).map_err(|error| error.to_string());
    let text = text.and_then(|text| clean_text(&text));
    text.map(|text| text.trim().to_owned()).map_err(|why| invalid(format!("{setting}: cannot read {path}: {why}.")))
}

pub(super) fn invalid(detail: impl Into<String>) -> Diagnostic {
    Diagnostic::error("The Azure settings are not valid", detail).of_kind(ErrorKind::Invalid)
}
