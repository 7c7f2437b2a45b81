//! The parts of an issuer that are not ARM objects: the private key in a Secret, and the public keys in blob storage.

use async_trait::async_trait;
use engine::arm::{Companion, Inventory};
use engine::values::RsaPrivateKey;
use engine::{Context, Ownership};
use schema::{Diagnostic, Result};

use super::OidcIssuer;
use super::documents::Published;
use crate::azure::secret::KeptSecret;

pub struct Keys {
    pub secret: KeptSecret,
    /// What the issuer's URL serves. `None` while there is no storage account.
    pub published: Option<Published>,
}

#[async_trait]
impl Companion<OidcIssuer> for Keys {
    const IS_IN_CLUSTER: bool = true;

    async fn fetch(issuer: &OidcIssuer, arm: &Inventory, cx: &Context) -> Result<Self> {
        let published = match issuer.container(arm) {
            Some(container) => Some(Published::fetch(container, &cx.azure()?).await?),
            None => None,
        };
        Ok(Self { secret: issuer.secret(cx).await?, published })
    }

    fn exists(&self) -> bool {
        self.secret.own().is_some()
    }

    async fn changed_secrets(issuer: &OidcIssuer, cx: &Context) -> Result<Vec<String>> {
        let differs = issuer.signing_key_wo.is_some() && issuer.replaces_key_in(&issuer.secret(cx).await?);
        let secret = &issuer.signing_key_secret;
        Ok(Vec::from_iter(differs.then(|| format!("Secret {}/{}", secret.namespace, secret.name))))
    }

    async fn write(&mut self, issuer: &OidcIssuer, arm: &Inventory, ownership: &Ownership, cx: &Context) -> Result<()> {
        let (azure, mut secret) = (cx.azure()?, issuer.secret(cx).await?);
        let given = issuer.signing_key(&secret);
        let is_generated = given.is_none();
        let key = match given {
            Some(key) => Some(key),
            None => tokio::task::spawn_blocking(RsaPrivateKey::generate).await.ok().flatten(),
        };
        let failed = |why: &str| Diagnostic::error("Cannot set up the issuer", why);
        let key = key.ok_or_else(|| failed("No RSA key could be generated."))?;
        let container = issuer.container(arm).ok_or_else(|| failed("The storage account has no blob endpoint."))?;

        let keys = issuer.public_keys.iter().chain([key.public()]).cloned().collect();
        let published = self.published.take().unwrap_or_else(|| Published::nothing(container));
        let publish = azure.upload_blobs(&published.container, published.outdated(&keys));
        let before = &self.secret;
        let store = issuer.store(&key, &mut secret, before, ownership, cx);
        if is_generated {
            // A generated key is stored first. If the run ended after publishing it, nobody would hold the private key.
            store.await?;
            publish.await?;
        } else {
            // A given key is published first, because clusters sign with a key as soon as it is in the Secret.
            publish.await?;
            store.await?;
        }
        if before.key == secret.key {
            return Ok(());
        }
        before.note_use(false, cx).await?;
        if before.own().is_some() {
            let detail = format!("Clusters may still sign with the key in {}. Delete it once none does.", before.key);
            cx.report(Diagnostic::warning("The previous Secret was left in place", detail));
        }
        Ok(())
    }

    async fn delete(&self, cx: &Context) -> Result<()> {
        self.secret.delete(cx).await
    }
}
