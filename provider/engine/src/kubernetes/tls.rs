//! The certificates of a connection. Rustls by itself refuses several kinds that kubectl accepts.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kube::client::ConfigExt;
use kube::config::{AuthInfo, Cluster};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use secrecy::ExposeSecret;
use x509_parser::parse_x509_certificate;

const AUTHORITY: &str = "certificate-authority or cluster_ca_certificate";
const CERTIFICATE: &str = "client-certificate or client_certificate";
const KEY: &str = "client-key or client_key";

pub struct Tls {
    /// Verifies the server against the configured authorities. If it is `None`, the system's authorities are trusted.
    verifier: Option<Arc<Verifier>>,
    identity: Option<CertifiedKey>,
    /// The name to verify, if it is not that of the server's address.
    pub server_name: Option<ServerName<'static>>,
}

impl Tls {
    /// Takes the client certificate out of `user`, so that kube does not load it too.
    pub fn take_from(cluster: &mut Cluster, user: &mut AuthInfo) -> Result<Self, String> {
        let authorities =
            read(AUTHORITY, cluster.certificate_authority_data.as_deref(), cluster.certificate_authority.as_deref())?;
        // Kube reads this again for a plugin that asks about the cluster, and accepts no line breaks in it.
        cluster.certificate_authority_data = authorities.as_ref().map(|pem| BASE64_STANDARD.encode(pem));
        let certificate = read(
            CERTIFICATE,
            user.client_certificate_data.take().as_deref(),
            user.client_certificate.take().as_deref(),
        )?;
        let key_data = user.client_key_data.take();
        let key = read(KEY, key_data.as_ref().map(ExposeSecret::expose_secret), user.client_key.take().as_deref())?;
        let identity = match (certificate, key) {
            (Some(certificate), Some(key)) => Some(identity(&certificate, &key)?),
            (Some(_), None) => return Err(format!("there is a client certificate, but no {KEY}")),
            // kubectl passes over a key that has no certificate.
            (None, _) => None,
        };
        let server_name = cluster.tls_server_name.clone().filter(|name| !name.is_empty()).map(ServerName::try_from);
        Ok(Self {
            verifier: authorities.map(|pem| Verifier::new(&pem).map(Arc::new)).transpose()?,
            identity,
            server_name: server_name
                .transpose()
                .map_err(|_| "tls-server-name or tls_server_name is not a host name")?,
        })
    }

    /// Presents this client certificate in place of any other. Both arguments are in PEM.
    pub fn present(&mut self, certificate: &str, key: &str) -> Result<(), String> {
        self.identity = Some(identity(certificate.as_bytes(), key.as_bytes())?);
        Ok(())
    }

    /// The TLS settings for the client. If no authority is configured, kube loads the system's.
    pub fn client_config(&self, config: &kube::Config) -> kube::Result<ClientConfig> {
        let mut config = config.clone();
        // An empty list keeps kube from loading the system's authorities, of which there may be none.
        config.root_cert = (self.verifier.is_some() || config.accept_invalid_certs).then(Vec::new);
        let mut tls = config.rustls_client_config()?;
        if let Some(verifier) = self.verifier.clone().filter(|_| !config.accept_invalid_certs) {
            tls.dangerous().set_certificate_verifier(verifier);
        }
        if let Some(identity) = self.identity.clone() {
            tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
        }
        Ok(tls)
    }
}

/// The content of a setting that is given in base64, which may be wrapped, or else as a file.
fn read(setting: &str, data: Option<&str>, path: Option<&str>) -> Result<Option<Vec<u8>>, String> {
    let decode = |data: &str| {
        let decoded = BASE64_STANDARD.decode(String::from_iter(data.split_whitespace()));
        decoded.map_err(|_| format!("the data of {setting} is not in base64"))
    };
    let open =
        |path| std::fs::read(path).map_err(|error| format!("{path}, the file of {setting}, is unreadable: {error}"));
    data.map(decode).or_else(|| path.map(open)).transpose()
}

fn sections(setting: &str, pem: &[u8]) -> Result<Vec<pem::Pem>, String> {
    pem::parse_many(pem).map_err(|_| format!("{setting} is damaged, or is not in PEM"))
}

fn certificates(setting: &str, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, String> {
    let found = sections(setting, pem)?.into_iter().filter(|section| section.tag() == "CERTIFICATE");
    let found = Vec::from_iter(found.map(|section| section.into_contents().into()));
    if found.is_empty() { Err(format!("{setting} holds no certificate in PEM")) } else { Ok(found) }
}

/// Loads a client certificate and its key, and checks that they belong together. Rustls's own check is not used,
/// because it refuses the version 1 certificates that `openssl x509 -req` makes.
fn identity(certificate: &[u8], key: &[u8]) -> Result<CertifiedKey, String> {
    let chain = certificates(CERTIFICATE, certificate)?;
    let section = sections(KEY, key)?.into_iter().find(|section| section.tag().ends_with("PRIVATE KEY"));
    let section = section.ok_or_else(|| format!("{KEY} holds no private key in PEM"))?;
    if section.tag().starts_with("ENCRYPTED") || section.headers().get("DEK-Info").is_some() {
        return Err(format!("{KEY} has a passphrase. Remove that with `openssl pkey`"));
    }
    let key = PrivateKeyDer::try_from(section.into_contents()).ok();
    let key = key.and_then(|key| aws_lc_rs::sign::any_supported_type(&key).ok()).ok_or_else(|| {
        format!(
            "{KEY} is damaged or too weak. Use RSA of 2048 bits or more, ECDSA on P-256, P-384 or P-521, or Ed25519"
        )
    })?;
    let leaf = chain.first().and_then(|leaf| parse_x509_certificate(leaf).ok());
    let (_, leaf) = leaf.ok_or_else(|| format!("{CERTIFICATE} is damaged"))?;
    if key.public_key().is_some_and(|public| *public != *leaf.public_key().raw) {
        return Err(format!("{KEY} is not the key of the client certificate"));
    }
    Ok(CertifiedKey::new(chain, key))
}

/// Trusts what the listed certificates have signed and, as Go does, the listed certificates themselves. That is how
/// people trust a server whose certificate is self-signed.
#[derive(Debug)]
struct Verifier {
    listed: Vec<CertificateDer<'static>>,
    by_authority: Arc<WebPkiServerVerifier>,
}

impl Verifier {
    fn new(pem: &[u8]) -> Result<Self, String> {
        let listed = certificates(AUTHORITY, pem)?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(listed.iter().cloned());
        let builder = WebPkiServerVerifier::builder_with_provider(roots.into(), aws_lc_rs::default_provider().into());
        let by_authority = builder.build().map_err(|_| format!("every certificate in {AUTHORITY} is damaged"))?;
        Ok(Self { listed, by_authority })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if !self.listed.iter().any(|listed| listed == certificate) {
            return self.by_authority.verify_server_cert(certificate, intermediates, name, ocsp_response, now);
        }
        let (_, parsed) = parse_x509_certificate(certificate).map_err(|_| CertificateError::BadEncoding)?;
        let now = i64::try_from(now.as_secs()).unwrap_or(i64::MAX);
        if now < parsed.validity().not_before.timestamp() {
            return Err(CertificateError::NotValidYet.into());
        }
        if now > parsed.validity().not_after.timestamp() {
            return Err(CertificateError::Expired.into());
        }
        verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.by_authority.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.by_authority.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.by_authority.supported_verify_schemes()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, date_time_ymd};

    use super::*;

    /// What `openssl req -x509` makes: an authority that also serves. It is valid during 2030.
    fn self_signed(key: &KeyPair) -> rcgen::Certificate {
        let mut params = CertificateParams::new(["hub.test".to_owned()]).unwrap();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        (params.not_before, params.not_after) = (date_time_ymd(2030, 1, 1), date_time_ymd(2031, 1, 1));
        params.self_signed(key).unwrap()
    }

    #[test]
    fn a_listed_certificate_is_trusted_only_for_its_own_name_and_lifetime() {
        let [listed, other] = [(); 2].map(|()| self_signed(&KeyPair::generate().unwrap()));
        let verifier = Verifier::new(listed.pem().as_bytes()).unwrap();
        let trusts = |certificate: &rcgen::Certificate, name: &str, year| {
            let now = Duration::from_secs(date_time_ymd(year, 6, 1).unix_timestamp().unsigned_abs());
            let (name, now) = (name.try_into().unwrap(), UnixTime::since_unix_epoch(now));
            verifier.verify_server_cert(certificate.der(), &[], &name, &[], now).is_ok()
        };
        assert!(trusts(&listed, "hub.test", 2030));
        assert!(!trusts(&other, "hub.test", 2030));
        assert!(!trusts(&listed, "other.test", 2030));
        assert!(!trusts(&listed, "hub.test", 2029));
        assert!(!trusts(&listed, "hub.test", 2031));
    }

    #[test]
    fn a_key_that_cannot_be_used_has_its_cause_named() {
        let key = KeyPair::generate().unwrap();
        let (certificate, key) = (self_signed(&key).pem(), key.serialize_pem());
        let load = |key: &str| identity(certificate.as_bytes(), key.as_bytes()).err().unwrap_or_default();
        assert_eq!(load(&format!("\u{feff}{certificate}{key}")), "");
        for (key, cause) in [
            (KeyPair::generate().unwrap().serialize_pem(), "not the key of the client certificate"),
            (key.replace("PRIVATE", "ENCRYPTED PRIVATE"), "has a passphrase"),
            (certificate.clone(), "holds no private key"),
            (certificate.replace("CERTIFICATE", "PRIVATE KEY"), "damaged or too weak"),
        ] {
            assert!(load(&key).contains(cause), "{cause}: {}", load(&key));
        }
    }
}
