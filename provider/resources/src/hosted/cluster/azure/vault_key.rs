//! The key that encrypts etcd.

use std::fmt;

use engine::kubernetes::Object;
use engine::values::{DomainName, find};
use schema::Text;
use serde_json::{Value as Json, json};

use super::{Cloud, KMS};

/// One version of a key in a Key Vault or a Managed HSM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VaultKey {
    pub vault: String,
    /// Such as `vault.azure.net`.
    pub domain: String,
    name: String,
    version: String,
}

impl Text for VaultKey {
    const IGNORES_CASE: bool = true;

    fn parse(text: &str) -> Result<Self, String> {
        let word = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if let ["https:", "", host, "keys", name, version] = text.trim().split('/').collect::<Vec<_>>()[..]
            && let Ok(host) = DomainName::parse(host)
            && let Some((vault, domain)) = host.split_once('.')
            && word(name)
            && word(version)
        {
            return Ok(Self { vault: vault.into(), domain: domain.into(), name: name.into(), version: version.into() });
        }
        Err("expected https://<vault>.vault.azure.net/keys/<name>/<version>".to_owned())
    }
}

impl fmt::Display for VaultKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "https://{}.{}/keys/{}/{}", self.vault, self.domain, self.name, self.version)
    }
}

impl VaultKey {
    pub fn is_in_managed_hsm(&self) -> bool {
        self.domain.starts_with("managedhsm.")
    }

    pub fn render(&self) -> Json {
        json!({ "keyVaultName": self.vault, "keyName": self.name, "keyVersion": self.version })
    }

    /// Reads `activeKey` or `backupKey`. The HostedCluster does not hold the vault's domain, so that is taken from the
    /// key in the state, or else is the usual one of the Azure cloud.
    pub fn read(cluster: &Object, member: &str, prior: Option<&Self>) -> Option<Self> {
        let text = |name| find(cluster.at(KMS), &format!("{member}.{name}")).as_str().map(str::to_owned);
        let service = if find(cluster.at(KMS), "keyVaultType") == "ManagedHSM" { "managedhsm" } else { "vault" };
        let cloud = match cluster.text("spec.platform.azure.cloud").map(Cloud::parse) {
            Some(Ok(Cloud::UsGovernment)) => "usgovcloudapi.net",
            Some(Ok(Cloud::China)) => "azure.cn",
            _ => "azure.net",
        };
        let domain = prior.map_or_else(|| format!("{service}.{cloud}"), |prior| prior.domain.clone());
        Some(Self { vault: text("keyVaultName")?, domain, name: text("keyName")?, version: text("keyVersion")? })
    }
}
