//! Changing an issuer's keys without cutting off the clusters that sign with them.

use std::collections::BTreeSet;

use engine::Context;
use engine::kubernetes::{Object, SECRET};
use engine::values::{RsaPrivateKey, RsaPublicKey};
use schema::{Diagnostic, Diagnostics, ErrorKind, Result, Text};

use super::{KEY, Keys, OidcIssuer, stored_key};
use crate::azure::users::clusters;

const SUMMARY: &str = "Clusters would be cut off from Azure";

/// Refuses to stop publishing the signing key, or any other key that a hosted cluster still signs with.
pub async fn check(current: &OidcIssuer, now: Option<&Keys>, next: &OidcIssuer, cx: &Context) -> Result<Diagnostics> {
    let Some(Keys { secret, published: Some(published) }) = now else { return Ok(Diagnostics::default()) };
    let mut kept = next.public_keys.clone();
    kept.extend(next.signing_key(&next.secret(cx).await?).map(|key| key.public().clone()));
    let signing_key = stored_key(secret).map(|key| key.public().clone());
    // If the key set cannot be read, as behind a firewall, assume that it holds what the last apply published.
    let known = published.keys().unwrap_or_else(|| current.public_keys.iter().chain(&signing_key).cloned().collect());
    let dropped: BTreeSet<_> = known.difference(&kept).collect();
    // The signing key is protected even if no cluster is found, because clusters on other management clusters may share
    // the issuer.
    if let Some(key) = dropped.first().filter(|_| signing_key.is_none()) {
        let why =
            "The signing key's Secret is missing or holds no key, so clusters may sign with any that is published.";
        // The plan only warns. An interrupted destroy may have deleted the Secret, and the next destroy must get past
        // its plan.
        let error = cx.error_at_apply(SUMMARY, format!("{why} Restore it if you can."));
        return Ok(with_remedy(error, key).into());
    }
    if let Some(key) = signing_key.filter(|key| dropped.contains(key)) {
        return Ok(
            refusal("The signing key would be replaced, and tokens that it signed would stop working.", &key).into()
        );
    }
    let mut found = Diagnostics::default();
    let clusters = if dropped.is_empty() { Vec::new() } else { clusters(cx).await? };
    for cluster in clusters.iter().filter(|cluster| cluster.text("spec.issuerURL") == Some(&published.container.url)) {
        // A control plane runs with its own copy of the key. If the cluster's Secret is lost, that copy may be any of
        // the dropped keys.
        let own = key_of(cluster, cx).await?;
        let needed = dropped.iter().find(|key| own.as_ref().is_none_or(|own| own == **key));
        let why = format!("{} may still sign with a key that would no longer be published.", cluster.key);
        found.add(needed.map(|key| refusal(&why, key)));
    }
    Ok(found)
}

async fn key_of(cluster: &Object, cx: &Context) -> Result<Option<RsaPublicKey>> {
    let Some(name) = cluster.text("spec.serviceAccountSigningKey.name") else { return Ok(None) };
    let secret = cx.kubernetes()?.get(&cluster.key.beside(SECRET, name)).await?;
    Ok(secret.and_then(|secret| RsaPrivateKey::parse(&secret.secret_text(KEY)?).ok()).map(|key| key.public().clone()))
}

fn refusal(why: &str, key: &RsaPublicKey) -> Diagnostic {
    with_remedy(Diagnostic::error(SUMMARY, why), key)
}

fn with_remedy(mut finding: Diagnostic, key: &RsaPublicKey) -> Diagnostic {
    finding.detail += &format!(
        " List this key in `public_keys` until every cluster signs with the new one, or apply `force_destroy = true` to \
         revoke it now.\n\n{key}"
    );
    finding.at(OidcIssuer::PUBLIC_KEYS).of_kind(ErrorKind::InUse)
}
