//! `hcp_azure_oidc_issuer`.

mod documents;
mod keys;
mod rotation;

use std::collections::BTreeSet;

use async_trait::async_trait;
use engine::arm::{Arm, AzureResource, Inventory, Live, Part, Tagged};
use engine::azure::kind::{CONTAINER, STORAGE_ACCOUNT, group};
use engine::azure::{Container, Key};
use engine::kubernetes::Object;
use engine::values::{
    ArmId, DnsLabel, Guid, IssuerUrl, Location, ResourceGroupName, RsaPrivateKey, RsaPublicKey, SecretReference,
    StorageAccountName,
};
use engine::{Backend, Context, Definition, Dependents, InUse, Ownership, Protection, Reading, Type};
use keys::Keys;
use schema::{Diagnostics, Draft, ErrorKind, Result, Schema, Secret, Text};
use serde_json::json;

use super::lookups::{existing, given, group_named, group_of};
use super::secret::KeptSecret;
use super::users::{self, refuse_foreign_children};
use crate::hosted::needs;

/// The entries of the Secret, as HyperShift reads them. With the previous public key, an API server still accepts the
/// tokens that it signed before a rotation.
const KEY: &str = "key";
const PREVIOUS_KEY: &str = "old-key.pub";

/// Publishes, in blob storage, the public keys with which Azure verifies the service-account tokens of hosted clusters.
/// It replaces `ccoctl azure create-key-pair` and `create-oidc-issuer`. Several clusters can share an issuer.
#[derive(Clone, Debug, Schema)]
pub struct OidcIssuer {
    /// The name of the storage account. It must be unique in all of Azure.
    #[schema(identity)]
    name: StorageAccountName,
    /// The resource group that holds the storage account. It is created if absent.
    #[schema(identity)]
    resource_group_name: ResourceGroupName,
    /// The account's region.
    #[schema(immutable)]
    location: Location,
    /// The name of the blob container. By default, the storage account's name.
    #[schema(immutable, computed, min = 3)]
    container_name: Option<DnsLabel>,
    /// The Secret that holds the private key, in the entry `key`. If the Secret does not exist, the provider creates it
    /// with a new key. A Secret that you made yourself is read and never changed.
    signing_key_secret: SecretReference,
    /// An RSA private key in PEM. It goes into `signing_key_secret` in place of a generated key.
    signing_key_wo: Option<Secret<RsaPrivateKey>>,
    /// Further public keys to publish, in PEM. While you rotate the signing key, list the previous public key here.
    #[schema(exact, max = 20)]
    public_keys: BTreeSet<RsaPublicKey>,
    #[schema(flatten)]
    tagged: Tagged,
}

#[derive(Debug, Schema)]
pub struct Outputs {
    /// The issuer's URL, for `hcp_azure_iam` and `hcp_hosted_cluster`.
    url: Option<IssuerUrl>,
}

fn stored_key(secret: &KeptSecret) -> Option<RsaPrivateKey> {
    RsaPrivateKey::parse(&secret.text(KEY)?).ok()
}

impl OidcIssuer {
    fn container_name(&self) -> &str {
        self.container_name.as_deref().unwrap_or(&self.name)
    }

    fn container(&self, live: &Inventory) -> Option<Container> {
        let account = self.main(&live.account.subscription);
        Container::of(&account, live.get(&account)?, self.container_name())
    }

    async fn secret(&self, cx: &Context) -> Result<KeptSecret> {
        KeptSecret::fetch(&self.signing_key_secret, format!("{} {}", Self::TYPE.name, self.name), cx).await
    }

    /// The key to sign with. `None` if no key was given or stored, so that one must be generated.
    fn signing_key(&self, secret: &KeptSecret) -> Option<RsaPrivateKey> {
        self.signing_key_wo.as_ref().map(|key| key.expose().clone()).or_else(|| stored_key(secret))
    }

    /// Writes the key to `secret`, unless somebody else made that Secret. `before` is the Secret that held the key
    /// until now.
    async fn store(
        &self,
        key: &RsaPrivateKey,
        secret: &mut KeptSecret,
        before: &KeptSecret,
        ownership: &Ownership,
        cx: &Context,
    ) -> Result<()> {
        if secret.is_foreign() {
            return secret.note_use(true, cx).await;
        }
        let replaced = stored_key(before).map(|key| key.public().clone());
        let noted = secret.text(PREVIOUS_KEY).and_then(|text| RsaPublicKey::parse(&text).ok());
        let previous =
            replaced.into_iter().chain(noted).find(|old| old != key.public() && self.public_keys.contains(old));
        let entries = [(KEY, Some(key.to_string())), (PREVIOUS_KEY, previous.map(|old| old.to_string()))];
        secret.write(&entries, ownership, cx).await
    }

    fn replaces_key_in(&self, secret: &KeptSecret) -> bool {
        let given = self.signing_key_wo.as_ref().map(|key| key.expose().public());
        given.is_some_and(|given| stored_key(secret).is_none_or(|stored| stored.public() != given))
    }
}

#[async_trait]
impl Definition for OidcIssuer {
    const TYPE: Type<Self> =
        Type { protection: Protection::Always, in_use: Some(&Users), ..Type::named("hcp_azure_oidc_issuer") };
    type Outputs = Outputs;

    fn predict(inputs: &mut Draft<Self>, _: Option<&Draft<Outputs>>) -> Draft<Outputs> {
        if let (None, Some(name)) = (inputs.get(Self::CONTAINER_NAME), inputs.get(Self::NAME)) {
            inputs.set_raw(Self::CONTAINER_NAME, &*name);
        }
        Draft::default()
    }

    async fn preflight(&self, _: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let secret = self.secret(cx).await?;
        let problem = if secret.is_foreign() && self.replaces_key_in(&secret) {
            Some(secret.refusal("It holds another key than `signing_key_wo`.", cx))
        } else {
            let is_unusable = secret.found.is_some() && self.signing_key(&secret).is_none();
            is_unusable.then(|| {
                cx.error_at_apply("Unusable Secret", format!("{} has no RSA private key as {KEY:?}.", secret.key))
                    .of_kind(ErrorKind::Conflict)
            })
        };
        Ok(problem.map(|problem| problem.at(Self::SIGNING_KEY_SECRET)).into())
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<OidcIssuer> for Users {
    async fn dependents<'a>(&self, issuer: &'a OidcIssuer, cx: &Context) -> Result<Option<Dependents<'a>>> {
        if users::clusters(cx).await?.is_empty() {
            return Ok(None);
        }
        let live = Arm::observe(issuer, &Ownership::default(), cx).await?;
        if let Some(Container { url, .. }) = issuer.container(&live.arm) {
            let uses_it = move |cluster: &Object| cluster.text("spec.issuerURL") == Some(&url);
            return Ok(Some(needs::clusters("signing in to Azure", uses_it)));
        }
        // The storage account is gone. A repair can make it again from the signing key, so clusters still depend on the
        // Secret that holds the key.
        let Some(secret) = live.companion.map(|keys| keys.secret).filter(|secret| secret.own().is_some()) else {
            return Ok(None);
        };
        let url_start = format!("https://{}.", issuer.name);
        Ok(Some(needs::clusters("its signing key", move |cluster| {
            let names_secret = cluster.key.namespace == secret.key.namespace
                && cluster.text("spec.serviceAccountSigningKey.name") == Some(&secret.key.name);
            names_secret || cluster.text("spec.issuerURL").is_some_and(|url| url.starts_with(&url_start))
        })))
    }

    async fn ensure_unused(&self, issuer: &OidcIssuer, next: Option<&OidcIssuer>, cx: &Context) -> Result<Diagnostics> {
        if let Some(next) = next {
            let keys = Arm::observe(issuer, &Ownership::default(), cx).await?.companion;
            return rotation::check(issuer, keys.as_ref(), next, cx).await;
        }
        let account = issuer.main(&cx.azure()?.subscription().await?);
        Ok(refuse_foreign_children(&account, &CONTAINER, issuer.container_name(), cx).await?.into())
    }
}

#[async_trait]
impl AzureResource for OidcIssuer {
    const ID_FORM: &'static str = "Microsoft.Storage/storageAccounts/<name>";
    type Companion = Keys;

    fn main(&self, subscription: &Guid) -> Key {
        STORAGE_ACCOUNT.under(&group(subscription, &self.resource_group_name).id, &self.name)
    }

    fn parts(&self, live: &Live<Keys>) -> Vec<Part> {
        let subscription = &live.arm.account.subscription;
        let key = self.main(subscription);
        let account = json!({
            "location": self.location, "kind": "StorageV2", "sku": { "name": "Standard_LRS" },
            "properties": { "allowBlobPublicAccess": true, "minimumTlsVersion": "TLS1_2" },
        });
        vec![
            Part::group(group(subscription, &self.resource_group_name), &self.location),
            Part::new(
                CONTAINER.under(&key.id, self.container_name()),
                json!({ "properties": { "publicAccess": "Container" } }),
            )
            .keeping(&["properties.publicAccess"]),
            Part::new(key, account).keeping(&["properties.allowBlobPublicAccess"]),
        ]
    }

    fn outputs(&self, live: &Live<Keys>) -> Draft<Outputs> {
        Draft::from(&Outputs { url: self.container(&live.arm).and_then(|found| IssuerUrl::parse(&found.url).ok()) })
    }

    fn read(&self, live: &Live<Keys>, reading: &mut Reading<Self>) {
        let Some(Keys { secret, published }) = &live.companion else { return };
        let signing_key = stored_key(secret).map(|key| key.public().clone());
        reading.drift.extend(signing_key.is_none().then(|| format!("{} is missing, or holds no key.", secret.key)));
        let Some(published) = published else { return };
        let mut keys = published.keys().unwrap_or_else(|| self.public_keys.clone());
        let others = keys.iter().filter(|key| Some(*key) != signing_key.as_ref() || self.public_keys.contains(key));
        reading.inputs.set(Self::PUBLIC_KEYS, others.cloned().collect());
        keys.extend(signing_key);
        let outdated = published.outdated(&keys).into_iter();
        reading
            .drift
            .extend(outdated.map(|(name, _)| format!("The document {name} is missing, altered or not public.")));
    }

    fn parse_id(id: &ArmId) -> Option<Draft<Self>> {
        let mut inputs = Draft::default();
        inputs.set(Self::NAME, StorageAccountName::parse(STORAGE_ACCOUNT.recognise(id)?.id.name()).ok()?);
        inputs.set(Self::RESOURCE_GROUP_NAME, group_of(id)?);
        Some(inputs)
    }

    async fn discover(inputs: &mut Draft<Self>, cx: &Context) -> Result<()> {
        let name = given(inputs, Self::NAME)?;
        let account =
            STORAGE_ACCOUNT.under(&group_named(&given(inputs, Self::RESOURCE_GROUP_NAME)?, cx).await?.id, &name);
        inputs.set_raw(Self::LOCATION, existing(&account, cx).await?.at("location"));
        let containers = cx.azure()?.list(&CONTAINER, &account.id).await?.unwrap_or_default();
        let container = containers.iter().map(|found| found.name()).min_by_key(|found| *found != &*name);
        inputs.set_raw(Self::CONTAINER_NAME, container.unwrap_or(&name));
        // Azure does not record which Secret holds the key, so the import names a placeholder. The first apply replaces
        // it with the configured Secret.
        inputs.set_raw(
            Self::SIGNING_KEY_SECRET,
            &json!({ "namespace": "clusters", "name": format!("{name}-signing-key") }),
        );
        Ok(())
    }
}
