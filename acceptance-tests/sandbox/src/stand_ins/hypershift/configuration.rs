//! What the operator and the control plane make of `spec.configuration`: logins, certificates and the proxy.

use serde_json::{Value, json};

use super::{pools_of, report, step};
use crate::kinds::{CONFIG_MAP, SECRET};
use crate::{Context, Failure, Key, Object, Step};

const PROVIDERS: &str = "/spec/configuration/oauth/identityProviders";
const CERTIFICATES: &str = "/spec/configuration/apiServer/servingCerts/namedCertificates";

/// Where a provider of each type names its Secret, and the entry that the control plane reads from it.
const PROVIDER_SECRETS: [(&str, &str); 4] = [
    ("/openID/clientSecret/name", "clientSecret"),
    ("/github/clientSecret/name", "clientSecret"),
    ("/htpasswd/fileData/name", "htpasswd"),
    ("/ldap/bindPassword/name", "bindPassword"),
];

/// The names of the Secrets that the configuration refers to.
pub fn secrets(hosted: &Value) -> impl Iterator<Item = &str> {
    let of_providers = hosted.items(PROVIDERS).iter().flat_map(|it| PROVIDER_SECRETS.map(|(path, _)| it.text(path)));
    of_providers.chain(hosted.items(CERTIFICATES).iter().map(|entry| entry.text("/servingCertificate/name")))
}

/// The cache may only be behind, so the server has the last word.
fn lacks_entry(context: &Context, key: &Key, entry: &str) -> bool {
    let has_entry = |object: &Value| !object["data"][entry].is_null();
    !context.cached(key).is_some_and(|it| has_entry(&it))
        && !context.get(key).ok().flatten().is_some_and(|it| has_entry(&it))
}

/// What makes `ValidConfiguration` false. The names inside a certificate are not looked at.
pub fn fault(context: &Context, hosted: &Value) -> Option<String> {
    let api = hosted.items("/spec/services").iter().find(|service| service["service"] == "APIServer");
    let hosts = ["route", "loadBalancer"]
        .map(|way| api.map_or("", |it| it.text(&format!("/servicePublishingStrategy/{way}/hostname"))));
    for certificate in hosted.items(CERTIFICATES) {
        let name = certificate.text("/servingCertificate/name");
        if lacks_entry(context, &SECRET.key(hosted.namespace(), name), "tls.crt") {
            return Some(format!("NamedCertificates get secret: Secret {name:?} not found, or has no certificate"));
        }
        if let Some(name) = certificate.items("/names").iter().find(|name| hosts.contains(&name.text(""))) {
            return Some(format!("custom serving cert: conflicting DNS names found in KAS SANs: {name}"));
        }
    }
    let name = hosted.text("/spec/configuration/proxy/trustedCA/name");
    let is_unusable =
        !name.is_empty() && lacks_entry(context, &CONFIG_MAP.key(hosted.namespace(), name), "ca-bundle.crt");
    is_unusable.then(|| format!("the ConfigMap {name:?} is missing, or has no key ca-bundle.crt"))
}

/// Publishes the OAuth server's callback, and reports on the identity providers.
pub fn report_on_logins(context: &Context, hosted: &mut Value) {
    let oauth = hosted.items("/spec/services").iter().find(|service| service["service"] == "OAuthServer");
    let host = oauth.map(|it| it.text("/servicePublishingStrategy/route/hostname")).filter(|host| !host.is_empty());
    let host =
        host.map_or_else(|| format!("oauth-{}-{}.apps.sandbox.test", hosted.namespace(), hosted.name()), Into::into);
    let failure = match context.step(step::LOGINS) {
        Step::Fail(failure) => Some(failure),
        _ => hosted.items(PROVIDERS).iter().find_map(|provider| provider_failure(context, hosted, provider)),
    };
    hosted["status"]["oauthCallbackURLTemplate"] =
        json!(format!("https://{host}:443/oauth2callback/[identity-provider-name]"));
    report(hosted, "ValidIDPConfiguration", failure.as_ref());
}

/// Only an OpenID provider is contacted, and that goes through the nodes.
fn provider_failure(context: &Context, hosted: &Value, provider: &Value) -> Option<Failure> {
    let has_workers = || pools_of(context, hosted).iter().any(|pool| pool.number("/status/replicas") > 0);
    let is_unusable = |(path, entry): &(&str, &str)| {
        let name = provider.text(path);
        !name.is_empty() && lacks_entry(context, &SECRET.key(hosted.namespace(), name), entry)
    };
    let cause = match PROVIDER_SECRETS.into_iter().find(is_unusable) {
        Some((_, entry)) => format!("its Secret has no key {entry}"),
        None if provider["type"] == "OpenID" && !has_workers() => "its issuer cannot be reached".to_owned(),
        None => return None,
    };
    Some(Failure::new(
        "IDPConfigurationError",
        format!("failed to apply IDP {} config: {cause}", provider.text("/name")),
    ))
}
