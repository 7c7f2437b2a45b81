//! The two documents from which Entra ID learns an issuer's keys.

use std::collections::BTreeSet;

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64_URL;
use engine::azure::{Azure, Container};
use engine::values::RsaPublicKey;
use schema::Result;
use serde_json::{Value as Json, json};

const DISCOVERY: &str = ".well-known/openid-configuration";
const KEY_SET: &str = "openid/v1/jwks";

/// What anyone can read at an issuer's URL.
pub struct Published {
    pub container: Container,
    discovery: Option<Json>,
    key_set: Option<Json>,
}

impl Published {
    pub fn nothing(container: Container) -> Self {
        Self { container, discovery: None, key_set: None }
    }

    pub async fn fetch(container: Container, azure: &Azure) -> Result<Self> {
        let read = |name| azure.read_public_blob(&container, name);
        let (discovery, key_set) = futures::try_join!(read(DISCOVERY), read(KEY_SET))?;
        Ok(Self { container, discovery, key_set })
    }

    /// The keys that verify tokens; `None` if there is no key set to read.
    pub fn keys(&self) -> Option<BTreeSet<RsaPublicKey>> {
        Some(self.entries()?.iter().filter_map(key_of).collect())
    }

    /// The documents to upload, by name, so that exactly `keys` are published. The key set comes before the discovery
    /// document that points to it.
    pub fn outdated(&self, keys: &BTreeSet<RsaPublicKey>) -> Vec<(&'static str, Json)> {
        let url = &self.container.url;
        let discovery = json!({
            "issuer": url,
            "jwks_uri": format!("{url}/{KEY_SET}"),
            "response_types_supported": ["id_token"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256"],
        });
        let has_keys = self.keys().as_ref() == Some(keys) && self.entries().is_some_and(|all| all.len() == keys.len());
        let key_set = (!has_keys).then(|| (KEY_SET, json!({ "keys": Vec::from_iter(keys.iter().map(entry)) })));
        key_set
            .into_iter()
            .chain((self.discovery.as_ref() != Some(&discovery)).then_some((DISCOVERY, discovery)))
            .collect()
    }

    fn entries(&self) -> Option<&Vec<Json>> {
        self.key_set.as_ref()?.get("keys")?.as_array()
    }
}

/// A key's entry in the key set. Its ID is computed as Kubernetes computes it for tokens, and not as RFC 7638 does.
fn entry(key: &RsaPublicKey) -> Json {
    let [id, n, e] =
        [digest(&SHA256, &key.der).as_ref(), &key.modulus, &key.exponent].map(|bytes| BASE64_URL.encode(bytes));
    json!({ "use": "sig", "kty": "RSA", "kid": id, "alg": "RS256", "n": n, "e": e })
}

/// The key in an entry of the key set. `None` if the entry's ID is not the ID that tokens would name.
fn key_of(found: &Json) -> Option<RsaPublicKey> {
    let number = |member| BASE64_URL.decode(found.get(member)?.as_str()?).ok();
    RsaPublicKey::from_components(&number("n")?, &number("e")?).filter(|key| entry(key).get("kid") == found.get("kid"))
}
