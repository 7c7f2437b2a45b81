//! The service principal that external-dns signs in as, and the Secret that holds its password.

use async_trait::async_trait;
use engine::arm::{AzureResource, Companion, Inventory, fingerprint};
use engine::azure::{Account, Azure, Deletion, Object};
use engine::values::{ArmId, find, put};
use engine::{Context, Definition, Ownership};
use jiff::{SignedDuration, Timestamp};
use schema::{Diagnostic, Result};
use serde_json::{Value as Json, json};
use tokio::time::{Instant, sleep};

use super::ExternalDns;
use crate::azure::secret::KeptSecret;

/// The Secret has two entries: external-dns's `azure.json`, and the ID of the password in that file.
pub const CREDENTIALS: &str = "credentials";
const PASSWORD_ID: &str = "password-id";
/// The display name of the passwords that the provider adds. Passwords with another name are never removed.
const PASSWORD_NAME: &str = "terraform-provider-hcp";
const LIFETIME: SignedDuration = SignedDuration::from_hours(365 * 24);
const RENEWAL_WINDOW: SignedDuration = SignedDuration::from_hours(120 * 24);
/// Microsoft Graph is eventually consistent: a read may miss an object that the previous read showed. A result is
/// believed once this many reads in a row agree.
const AGREEING_READS: usize = 5;

pub struct Principal {
    /// The application's `uniqueName`. It is derived from the zone, so a retry finds the application and makes no
    /// second one.
    unique_name: String,
    pub application: Option<Object>,
    pub service_principal: Option<Object>,
    pub secret: KeptSecret,
}

#[async_trait]
impl Companion<ExternalDns> for Principal {
    const IS_IN_CLUSTER: bool = true;

    async fn fetch(dns: &ExternalDns, arm: &Inventory, cx: &Context) -> Result<Self> {
        Self::of_zone(dns, &dns.main(&arm.account.subscription).id, cx).await
    }

    fn exists(&self) -> bool {
        self.application.is_some() || self.secret.own().is_some()
    }

    async fn write(&mut self, dns: &ExternalDns, arm: &Inventory, ownership: &Ownership, cx: &Context) -> Result<()> {
        // This update may move the credentials to another Secret. `before` then holds the old Secret, to be deleted.
        let before = std::mem::replace(self, Self::fetch(dns, arm, cx).await?);
        self.write_principal(dns, before.password_id(), ownership, cx).await?;
        if before.secret.key == self.secret.key { Ok(()) } else { before.secret.delete(cx).await }
    }

    async fn delete(&self, cx: &Context) -> Result<()> {
        if let Some(application) = &self.application
            && cx.azure()?.delete_application(application).await? == Deletion::Restorable
        {
            let detail = format!(
                "The application {} is deleted, and nobody can sign in as it. The caller may not delete it permanently, \
                 so Entra ID does that after 30 days, unless an Application Administrator does it sooner.",
                application.text("appId")
            );
            cx.report(Diagnostic::warning("The deleted application can still be restored", detail));
        }
        self.secret.delete(cx).await
    }
}

impl Principal {
    pub async fn of_zone(inputs: &ExternalDns, zone: &ArmId, cx: &Context) -> Result<Self> {
        let (azure, unique_name) = (cx.azure()?, format!("hcp-external-dns-{}", fingerprint(zone)));
        let owner = format!("{} {}", ExternalDns::TYPE.name, zone.to_lowercase());
        let secret = KeptSecret::fetch(&inputs.credentials_secret, owner, cx).await?;
        let mut principal = Self { unique_name, application: None, service_principal: None, secret };
        for _ in 1..AGREEING_READS {
            principal.read_directory(&azure).await?;
            // If our Secret holds a password, Graph should show it, and a read that does not may be stale.
            let expects_a_password = principal.secret.own().is_some() && principal.password_id().is_some();
            if !expects_a_password || principal.is_all_in_directory() {
                return Ok(principal);
            }
            pause_between_reads(&azure).await;
        }
        principal.read_directory(&azure).await.map(|()| principal)
    }

    async fn read_directory(&mut self, azure: &Azure) -> Result<()> {
        self.application = azure.application(&self.unique_name).await?;
        self.service_principal = match &self.application {
            Some(application) => azure.service_principal(application).await?,
            None => None,
        };
        Ok(())
    }

    /// Whether the last read showed the application, its service principal and the password that the Secret holds.
    fn is_all_in_directory(&self) -> bool {
        let (id, mut passwords) = (self.password_id(), self.application.iter().flat_map(own_passwords));
        self.service_principal.is_some() && passwords.any(|password| id.as_deref() == Some(password.text("keyId")))
    }

    /// Waits until several reads of Graph in a row show what was written, so that the next plan finds no drift. Running
    /// out of time is no error, because the writes have succeeded.
    async fn await_replication(&mut self, azure: &Azure) -> Result<()> {
        azure.operation.waiting_for("Waiting for Microsoft Graph to show the application steadily.");
        let written = (self.application.clone(), self.service_principal.clone());
        let (started, mut agreeing) = (Instant::now(), 0);
        while agreeing < AGREEING_READS && started.elapsed() < azure.replication_time() {
            pause_between_reads(azure).await;
            self.read_directory(azure).await?;
            agreeing = if self.is_all_in_directory() { agreeing + 1 } else { 0 };
        }
        if agreeing == 0 {
            (self.application, self.service_principal) = written;
        }
        Ok(())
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

    /// Makes the application, the service principal and the password, where they are missing or due for renewal.
    /// `in_use` is the ID of the password that external-dns runs with. That password stays valid, so that external-dns
    /// keeps working until it restarts.
    async fn write_principal(
        &mut self,
        inputs: &ExternalDns,
        in_use: Option<String>,
        ownership: &Ownership,
        cx: &Context,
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
        let lacked_principal = self.service_principal.is_none();
        if lacked_principal {
            self.service_principal = Some(azure.ensure_service_principal(&application).await?);
        }
        if self.reason_to_renew(&application, inputs, &account).is_none() {
            return if lacked_principal { self.await_replication(&azure).await } else { Ok(()) };
        }
        // If the Secret is lost, external-dns may still run with its copy, which holds the newest password.
        let newest = own_passwords(&application).max_by_key(end_of).filter(|_| !ownership.is_creating());
        let in_use = in_use.or(newest.map(|password| password.text("keyId").to_owned()));
        let end = Timestamp::now()
            .saturating_add(LIFETIME)
            .map_err(|why| Diagnostic::error("Invalid clock", why.to_string()))?;
        let (id, text) = azure.add_password(&application, PASSWORD_NAME, end).await?;

        // Old passwords are removed before the Secret is written. If the removal fails, the next run still sees a
        // renewal that is due, and tries again.
        let all = azure.application(&self.unique_name).await?;
        for password in all.iter().flat_map(own_passwords) {
            if ![Some(&*id), in_use.as_deref()].contains(&Some(password.text("keyId"))) {
                azure.remove_password(&application, password.text("keyId")).await?;
            }
        }
        let credentials = credentials(inputs, &account, &application, text.expose()).to_string();
        self.secret.write(&[(CREDENTIALS, Some(credentials)), (PASSWORD_ID, Some(id))], ownership, cx).await?;
        self.await_replication(&azure).await
    }
}

/// The pause is a fraction of `failure_grace_period`, which makes 0.2 seconds by default.
async fn pause_between_reads(azure: &Azure) {
    sleep(azure.grace / 150).await;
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
