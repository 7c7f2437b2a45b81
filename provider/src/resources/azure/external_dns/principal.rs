//! The service principal that external-dns signs in as, and the Secret that holds its password.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value as Json, json};
use tfplugin::{Diagnostic, Result};

use super::ExternalDns;
use crate::azure::{Account, Object};
use crate::lifecycle::azure::fingerprint;
use crate::lifecycle::{Context, Definition, Ownership};
use crate::resources::azure::secret::KeptSecret;
use crate::values::{ArmId, find, put};

/// The entries of the Secret: external-dns's `azure.json`, and the ID of the password in it.
pub const CREDENTIALS: &str = "credentials";
const PASSWORD_ID: &str = "password-id";
/// Passwords of any other name are somebody else's.
const PASSWORD_NAME: &str = "terraform-provider-hcp";
const LIFETIME: SignedDuration = SignedDuration::from_hours(365 * 24);
const RENEWAL_WINDOW: SignedDuration = SignedDuration::from_hours(120 * 24);

pub struct Principal {
    /// The same for every run, so that no retry makes a second application.
    unique_name: String,
    pub application: Option<Object>,
    pub service_principal: Option<Object>,
    pub secret: KeptSecret,
}

impl Principal {
    pub async fn fetch(inputs: &ExternalDns, zone: &ArmId, cx: &Context<'_>) -> Result<Self> {
        let (azure, unique_name) = (cx.azure()?, format!("hcp-external-dns-{}", fingerprint(zone)));
        let owner = format!("{} {}", ExternalDns::TYPE, zone.to_lowercase());
        let secret = KeptSecret::fetch(&inputs.credentials_secret, owner, cx).await?;
        let application = azure.application(&unique_name).await?;
        let service_principal = match &application {
            Some(application) => azure.service_principal(application).await?,
            None => None,
        };
        Ok(Self { unique_name, application, service_principal, secret })
    }

    /// The ID of the password in the Secret.
    pub fn password_id(&self) -> Option<String> {
        self.secret.text(PASSWORD_ID)
    }

    pub fn drift(&self, inputs: &ExternalDns, account: &Account) -> Vec<String> {
        let Some(application) = &self.application else { return vec!["The application is missing.".to_owned()] };
        let lost = self.service_principal.is_none().then(|| "The service principal is missing.".to_owned());
        lost.into_iter().chain(self.reason_to_renew(application, inputs, account)).collect()
    }

    fn reason_to_renew(&self, application: &Object, inputs: &ExternalDns, account: &Account) -> Option<String> {
        let key = &self.secret.key;
        let Some(stored) = self.secret.text(CREDENTIALS) else {
            return Some(format!("{key} is missing, or is empty."));
        };
        let stored: Json = serde_json::from_str(&stored).unwrap_or_default();
        let (id, text) = (self.password_id(), find(&stored, "aadClientSecret").as_str().unwrap_or_default());
        // Graph shows only a password's first characters.
        let is_stored = |password: &Object| {
            id.as_deref() == Some(password.text("keyId")) && text.starts_with(password.text("hint"))
        };
        match application.items("passwordCredentials").find(is_stored) {
            Some(password) if stored == credentials(inputs, account, application, text) => {
                let end = end_of(&password).filter(|end| Timestamp::now().duration_until(*end) < RENEWAL_WINDOW)?;
                Some(format!("The password in {key} expires on {}.", end.strftime("%Y-%m-%d")))
            }
            _ => Some(format!("{key} holds credentials that are altered or revoked.")),
        }
    }

    /// `in_use` is the password that external-dns was last given. It stays valid until the renewal after this one.
    pub async fn converge(
        &mut self,
        inputs: &ExternalDns,
        in_use: Option<String>,
        ownership: &Ownership,
        cx: &Context<'_>,
    ) -> Result<()> {
        let azure = cx.azure()?;
        let account = azure.account().await?;
        let application = match self.application.clone() {
            Some(application) => application,
            None => {
                let body = json!({ "displayName": format!("external-dns {}", inputs.zone_name), "signInAudience": "AzureADMyOrg" });
                self.application.insert(azure.ensure_application(&self.unique_name, body).await?).clone()
            }
        };
        if self.service_principal.is_none() {
            self.service_principal = Some(azure.ensure_service_principal(&application).await?);
        }
        if self.reason_to_renew(&application, inputs, &account).is_none() {
            return Ok(());
        }
        // If the Secret is lost, a copy of it may still hold the newest.
        let newest = own_passwords(&application).max_by_key(end_of).filter(|_| !ownership.is_creating());
        let in_use = in_use.or(newest.map(|password| password.text("keyId").to_owned()));
        let end = Timestamp::now()
            .saturating_add(LIFETIME)
            .map_err(|why| Diagnostic::error("Invalid clock", why.to_string()))?;
        let (id, text) = azure.add_password(&application, PASSWORD_NAME, end).await?;

        // Before the Secret is written, so that the run that follows a failure here does this again.
        let all = azure.application(&self.unique_name).await?;
        for password in all.iter().flat_map(own_passwords) {
            if ![Some(&*id), in_use.as_deref()].contains(&Some(password.text("keyId"))) {
                azure.remove_password(&application, password.text("keyId")).await?;
            }
        }
        let credentials = credentials(inputs, &account, &application, text.expose()).to_string();
        self.secret.write(&[(CREDENTIALS, Some(credentials)), (PASSWORD_ID, Some(id))], ownership, cx).await
    }

    pub async fn delete(&self, cx: &Context<'_>) -> Result<()> {
        cx.azure()?.delete_application(&self.unique_name).await?;
        self.secret.delete(cx).await
    }
}

fn own_passwords(application: &Object) -> impl Iterator<Item = Object> + use<'_> {
    application.items("passwordCredentials").filter(|password| password.text("displayName") == PASSWORD_NAME)
}

fn end_of(password: &Object) -> Option<Timestamp> {
    password.text("endDateTime").parse().ok()
}

fn credentials(inputs: &ExternalDns, account: &Account, application: &Object, password: &str) -> Json {
    let mut document = json!({
        "tenantId": account.tenant, "subscriptionId": account.subscription, "resourceGroup": inputs.resource_group_name,
        "aadClientId": application.text("appId"), "aadClientSecret": password,
    });
    put(&mut document, "cloud", Some(account.cloud).filter(|cloud| *cloud != "AzurePublicCloud").into());
    document
}
