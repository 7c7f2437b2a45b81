//! A cluster on Azure.

mod rules;
mod vault_key;

use std::collections::BTreeSet;

use engine::azure::kind::SUBNET;
use engine::kubernetes::{Object, mapping};
use engine::values::{ArmId, Guid, Identities, Identity, Infra, IssuerUrl, SecretReference, find, put};
pub use rules::check;
use schema::{Choice, Draft, Schema};
use serde_json::{Value as Json, json};
use vault_key::VaultKey;

use super::HostedCluster;
use super::objects::SIGNING_KEY;
use crate::hosted::releases;

const KMS: &str = "spec.secretEncryption.kms.azure";

#[derive(Clone, Debug, Schema)]
pub struct Azure {
    /// The cluster's resource group, network and DNS zones: the `infra` of an `hcp_azure_infra`, or an object with the
    /// same attributes.
    #[schema(immutable)]
    pub infra: Infra,
    /// The managed identities of the cluster's components: the `identities` of an `hcp_azure_iam`, or an object with
    /// the same attributes. Only each `client_id` is needed.
    identities: Identities,
    /// The URL of the OIDC issuer that `identities` trust.
    #[schema(immutable)]
    oidc_issuer_url: IssuerUrl,
    /// The Secret that holds the issuer's private key as `key`. If it is in another namespace, it is copied to the cluster's.
    pub signing_key_secret: SecretReference,
    /// Who can reach the API server. It can change only between `Private` and `PublicAndPrivate`, and only with an
    /// `external_dns_domain`.
    #[schema(default = "Public", at = "topology", since = releases::ENDPOINT_ACCESS)]
    pub endpoint_access: Access,
    /// For Private Link, a subnet in the management cluster's network. By default the operator makes one.
    #[schema(immutable, at = "private.privateLink.natSubnetID")]
    #[schema(check = |id| SUBNET.expect_any(id), since = releases::PRIVATE_LINK)]
    nat_subnet_id: Option<ArmId>,
    /// For Private Link, the subscriptions besides the cluster's own that may connect.
    #[schema(max = 50, at = "private.privateLink.additionalAllowedSubscriptions", since = releases::PRIVATE_LINK)]
    allowed_subscriptions: BTreeSet<Guid>,
    /// How the OAuth server is published.
    #[schema(immutable, default = "Route", since = releases::OAUTH_PUBLISHING)]
    pub oauth_publishing: Publishing,
    /// A Key Vault key that encrypts etcd, as `https://<vault>.vault.azure.net/keys/<name>/<version>`. It needs
    /// `identities.kms`. It cannot be added or removed later. By default, a key is generated into a Secret. A key in a
    /// Managed HSM needs OpenShift 4.22.
    #[schema(since = releases::ENCRYPTION_KEY)]
    pub encryption_key_id: Option<VaultKey>,
    /// To rotate `encryption_key_id`, the key that it replaces. That key is still needed to read what it encrypted.
    #[schema(requires(encryption_key_id))]
    previous_encryption_key_id: Option<VaultKey>,
    /// The Azure cloud.
    #[schema(immutable, default = "AzurePublicCloud", at = "cloud")]
    cloud: Cloud,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Access {
    Public,
    PublicAndPrivate,
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Publishing {
    Route,
    LoadBalancer,
}

#[derive(Clone, Copy, Debug, Choice)]
enum Cloud {
    #[schema(rename = "AzurePublicCloud")]
    Public,
    #[schema(rename = "AzureUSGovernmentCloud")]
    UsGovernment,
    #[schema(rename = "AzureChinaCloud")]
    China,
}

impl Azure {
    /// The fields of the HostedCluster's `spec` that follow from this block and have no `at` path.
    pub fn spec(&self, cluster: &HostedCluster) -> Json {
        let mut spec = mapping::render(&self.infra);
        let identities = json!({ "azureAuthenticationConfigType": "WorkloadIdentities", "workloadIdentities": mapping::render(&self.identities) });
        put(&mut spec, "platform.azure.azureAuthenticationConfig", identities);
        put(
            &mut spec,
            "",
            json!({ "issuerURL": self.oidc_issuer_url, "serviceAccountSigningKey": { "name": self.signing_key_name(cluster) } }),
        );
        if self.endpoint_access != Access::Public {
            put(&mut spec, "platform.azure.private.type", "PrivateLink".into());
            if self.nat_subnet_id.is_none() && self.allowed_subscriptions.is_empty() {
                // The CRD refuses an empty `privateLink`, and the cluster's own subscription is allowed anyway.
                put(
                    &mut spec,
                    "platform.azure.private.privateLink.additionalAllowedSubscriptions",
                    json!([self.infra.subscription_id]),
                );
            }
        }
        if let Some(key) = &self.encryption_key_id {
            let azure = json!({
                "activeKey": key.render(),
                "backupKey": self.previous_encryption_key_id.as_ref().map(VaultKey::render),
                "keyVaultType": key.is_in_managed_hsm().then_some("ManagedHSM"),
                "workloadIdentity": self.identities.kms.as_ref().map(mapping::render),
            });
            put(
                &mut spec,
                "secretEncryption",
                json!({ "type": "kms", "kms": { "provider": "Azure", "azure": azure } }),
            );
        }
        spec
    }

    /// Removes `topology: Public` from a rendered cluster. Older CRDs lack the field, and a cluster without it is
    /// public.
    pub fn omit_defaults(&self, cluster: &mut Json) {
        if self.endpoint_access == Access::Public {
            put(cluster, "spec.platform.azure.topology", Json::Null);
        }
    }

    pub fn copies_signing_key(&self, cluster: &HostedCluster) -> bool {
        self.signing_key_secret.namespace != cluster.namespace
    }

    fn signing_key_name(&self, cluster: &HostedCluster) -> String {
        if self.copies_signing_key(cluster) {
            cluster.own_name(SIGNING_KEY)
        } else {
            self.signing_key_secret.name.to_string()
        }
    }

    pub fn read(mut seen: Draft<Self>, prior: Option<&HostedCluster>, cluster: &Object) -> Draft<Self> {
        let prior_azure = prior.and_then(|prior| prior.azure.as_ref());
        let mut infra = Draft::<Infra>::default();
        mapping::read(&mut infra, cluster.at("spec"));
        seen.set_raw(Self::INFRA, infra);
        let mut identities = seen.part(Self::IDENTITIES);
        mapping::read(&mut identities, cluster.at("spec.platform.azure.azureAuthenticationConfig.workloadIdentities"));
        if let Some(client_id) = find(cluster.at(KMS), "workloadIdentity").get("clientID") {
            let mut kms = identities.optional(Identities::KMS).unwrap_or_default();
            kms.set_raw(Identity::CLIENT_ID, client_id);
            identities.set_raw(Identities::KMS, kms);
        }
        // Only Private Link uses this identity. A public cluster is written without it if the CRD lacks the field, so
        // its absence is no drift.
        if let Some(prior) = prior_azure.filter(|prior| prior.endpoint_access == Access::Public)
            && identities.optional(Identities::CONTROL_PLANE_OPERATOR).is_none()
        {
            identities.set(Identities::CONTROL_PLANE_OPERATOR, prior.identities.control_plane_operator.clone());
        }
        seen.set_raw(Self::IDENTITIES, identities);
        seen.set_raw(Self::OIDC_ISSUER_URL, cluster.at("spec.issuerURL"));
        let signing_key = cluster.text("spec.serviceAccountSigningKey.name");
        let is_as_configured =
            prior.zip(prior_azure).is_some_and(|(prior, azure)| signing_key == Some(&azure.signing_key_name(prior)));
        if !is_as_configured {
            seen.set_raw(Self::SIGNING_KEY_SECRET, &json!({ "namespace": cluster.key.namespace, "name": signing_key }));
        }
        let own_only = json!({ "additionalAllowedSubscriptions": [cluster.at("spec.platform.azure.subscriptionID")] });
        if *cluster.at("spec.platform.azure.private.privateLink") == own_only
            && prior_azure.is_none_or(|prior| prior.allowed_subscriptions.is_empty())
        {
            seen.set_raw(Self::ALLOWED_SUBSCRIPTIONS, &Json::Null);
        }
        seen.set_raw(Self::OAUTH_PUBLISHING, find(super::services::strategy(cluster, "OAuthServer"), "type"));
        let prior_key = prior_azure.and_then(|prior| prior.encryption_key_id.as_ref());
        seen.set(Self::ENCRYPTION_KEY_ID, VaultKey::read(cluster, "activeKey", prior_key));
        seen.set(Self::PREVIOUS_ENCRYPTION_KEY_ID, VaultKey::read(cluster, "backupKey", prior_key));
        seen
    }
}
