//! The `api_certificate` blocks: certificates of the user's own for the API server and the OAuth server.

use engine::kubernetes::Snapshot;
use engine::values::{CertificateBundle, ObjectName, ServerName, TlsPrivateKey, find, name_covers, put};
use engine::{Desired, KubeResource, SecretInput};
use schema::{Diagnostic, Diagnostics, Path, Schema, Secret, Text};
use serde_json::{Value as Json, json};

use super::HostedCluster;
use super::publishing::Endpoint;

/// With this annotation, the operator accepts a certificate for a name that a built-in certificate has too.
const SKIP_CHECK: &str = "hypershift.openshift.io/skip-kas-conflict-san-validation";

#[derive(Clone, Debug, Schema)]
#[schema(at_most_one_of(certificate, secret_name))]
pub struct ApiCertificate {
    /// The DNS names to serve it for, such as `api_dns_name` or the OAuth server's host name. A name may start with `*.`.
    #[schema(required, min = 1, max = 64, at = "names")]
    names: Vec<ServerName>,
    /// The certificate in PEM, followed by any intermediate certificates. It must not be valid for the host at which
    /// the API server is published, not even by a wildcard.
    certificate: Option<CertificateBundle>,
    /// The certificate's private key, in PEM.
    #[schema(requires(certificate))]
    private_key_wo: Option<Secret<TlsPrivateKey>>,
    /// The name of an existing Secret that holds the certificate and its key as `tls.crt` and `tls.key`.
    #[schema(at = "servingCertificate.name")]
    secret_name: Option<ObjectName>,
}

impl ApiCertificate {
    /// The Secret that is made for it is named after its first name, as in `hc1-tls-api.example.com`.
    pub fn secret(&self, cluster: &HostedCluster) -> SecretInput {
        let name = self.names.first().map(|name| name.replace('*', "wildcard")).unwrap_or_default();
        let key = self.private_key_wo.as_ref().map(|key| &**key.expose());
        let certificate = self.certificate.as_deref().unwrap_or_default();
        SecretInput::write_only(cluster.own_secret(&format!("-tls-{name}")), "tls.key", key)
            .with("data", Desired::secret_data("tls.crt", certificate.as_bytes()))
            .or_named(self.secret_name.as_ref())
    }

    /// The attribute at fault, and why.
    fn fault(&self, built_in: &[String]) -> Option<(&'static str, String)> {
        let valid_for = self.certificate.as_ref().map(CertificateBundle::server_names).unwrap_or_default();
        let claimed = self.names.iter().map(|name| ("names", &**name));
        for (attribute, name) in claimed.chain(valid_for.iter().map(|name| ("certificate", name.as_str()))) {
            if let Some(host) = built_in.iter().find(|host| name_covers(name, host)) {
                let detail = format!(
                    "covers {host}, for which the API server must serve its built-in certificate. The operator would \
                     stop all changes to the cluster. Use a certificate for another name, and set `api_dns_name` to it."
                );
                return Some((attribute, detail));
            }
        }
        match (&self.certificate, &self.private_key_wo) {
            (None, _) if self.secret_name.is_some() => None,
            (None, _) => Some(("certificate", "set this and `private_key_wo`, or else `secret_name`.".to_owned())),
            (Some(_), None) => Some(("certificate", "set `private_key_wo` too.".to_owned())),
            (Some(certificate), Some(key)) if !certificate.goes_with(key.expose()) => {
                Some(("private_key_wo", "is not the key of the first certificate in `certificate`.".to_owned()))
            }
            (Some(_), Some(_)) => {
                let uncovered = self.names.iter().find(|name| !valid_for.iter().any(|it| name_covers(it, name)))?;
                Some(("names", format!("the certificate is not valid for {uncovered}, so clients would refuse it.")))
            }
        }
    }
}

/// Adds the names of the certificates' Secrets to a rendered cluster.
pub fn render(cluster: &HostedCluster, object: &mut Json) {
    let entries = object.pointer_mut("/spec/configuration/apiServer/servingCerts/namedCertificates");
    let entries = entries.and_then(Json::as_array_mut).into_iter().flatten();
    for (certificate, entry) in cluster.api_certificate.iter().zip(entries) {
        put(entry, "servingCertificate.name", json!(certificate.secret(cluster).name()));
    }
}

/// Corrects blocks that have been read by their `at` paths, where they refer to a Secret that was made from a value.
pub fn read(seen: &mut [ApiCertificate], prior: &HostedCluster, live: &Snapshot) {
    for block in seen {
        let before = prior.api_certificate.iter().find(|before| before.names.first() == block.names.first());
        let secret = block.secret(prior).or_named(before.and_then(|before| before.secret_name.as_ref()));
        if block.secret_name.take_if(|name| secret.is_own_name(name)).is_some() {
            block.certificate = secret.stored("tls.crt", live).and_then(|text| CertificateBundle::parse(&text).ok());
        }
    }
}

pub fn check(cluster: &HostedCluster) -> Diagnostics {
    let blocks = &cluster.api_certificate;
    let built_in = if blocks.is_empty() { Vec::new() } else { built_in_names(cluster) };
    let problems = blocks.iter().enumerate().filter_map(|(position, block)| {
        let mut earlier = blocks.iter().take(position).flat_map(|other| &other.names);
        let repeated = earlier.find(|name| block.names.contains(name));
        let repeated = repeated.map(|name| ("names", format!("{name} has another certificate already.")));
        let (attribute, detail) = repeated.or_else(|| block.fault(&built_in))?;
        Some(Diagnostic::invalid(detail).at(Path::from(position).join(attribute)))
    });
    problems.collect()
}

/// The names in the certificates that the control plane makes for its API server, as far as the inputs show them.
fn built_in_names(cluster: &HostedCluster) -> Vec<String> {
    if cluster.metadata.annotations.keys().any(|key| &**key == SKIP_CHECK) {
        return Vec::new();
    }
    let api = Endpoint::in_list(find(&cluster.render(), "spec.services"), "APIServer");
    let published = api.hostname.as_deref().or(api.address.as_deref()).map(str::to_owned);
    let services = ["kubernetes", "openshift"].into_iter().flat_map(|service| {
        ["", ".default", ".default.svc", ".default.svc.cluster.local"].map(|domain| format!("{service}{domain}"))
    });
    let internal = [format!("api.{}.hypershift.local", cluster.name), "localhost".into(), "127.0.0.1".into()];
    published.into_iter().chain(services).chain(internal).collect()
}
