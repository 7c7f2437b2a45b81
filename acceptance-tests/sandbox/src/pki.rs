//! A certificate authority for servers and users on loopback.

use anyhow::Result;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, SigningKey,
};

/// The names in every server certificate. The last resolves nowhere, and is there to try `tls-server-name` with.
pub const SERVER_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "api.sandbox.test"];

/// A certificate and its PKCS#8 key, both in PEM.
#[derive(Clone)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
}

impl Authority {
    pub fn new() -> Result<Self> {
        let mut params = subject(&format!("sandbox-{}", uuid::Uuid::new_v4()), &[])?;
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Ok(Self { issuer: CertifiedIssuer::self_signed(params, new_key()?)? })
    }

    /// The authority's own certificate, in PEM.
    pub fn certificate(&self) -> String {
        self.issuer.pem()
    }

    pub fn server(&self, names: &[&str]) -> Result<Identity> {
        self.sign(subject("server", names)?, ExtendedKeyUsagePurpose::ServerAuth, &new_key()?)
    }

    pub fn user(&self, name: &str, group: &str) -> Result<Identity> {
        self.user_with_key(name, group, &new_key()?)
    }

    pub fn user_with_key(&self, name: &str, group: &str, key: &KeyPair) -> Result<Identity> {
        let mut params = subject(name, &[])?;
        params.distinguished_name.push(DnType::OrganizationName, group);
        self.sign(params, ExtendedKeyUsagePurpose::ClientAuth, key)
    }

    /// An ECDSA signature with SHA-256, for a certificate that a test has put together by itself.
    pub fn signature_of(&self, content: &[u8]) -> Result<Vec<u8>> {
        Ok(self.issuer.key().sign(content)?)
    }

    fn sign(&self, mut params: CertificateParams, usage: ExtendedKeyUsagePurpose, key: &KeyPair) -> Result<Identity> {
        params.extended_key_usages = vec![usage];
        Ok(Identity { certificate: params.signed_by(key, &self.issuer)?.pem(), key: key.serialize_pem() })
    }
}

/// P-256, since the library's default curve makes every handshake slower.
fn new_key() -> Result<KeyPair> {
    Ok(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?)
}

fn subject(common_name: &str, hosts: &[&str]) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(hosts.iter().map(ToString::to_string).collect::<Vec<_>>())?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    Ok(params)
}
