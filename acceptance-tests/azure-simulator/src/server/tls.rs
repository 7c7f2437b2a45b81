//! A throwaway certificate authority, and the loopback certificate that it signs.

use std::sync::Arc;

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::TlsAcceptor;

pub struct Certificates {
    pub authority_pem: String,
    pub server_pem: String,
    pub server_key_pem: String,
    pub acceptor: TlsAcceptor,
}

impl Certificates {
    pub fn generate() -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "Azure simulator test CA");
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let key = KeyPair::generate()?;
        let server = CertificateParams::new(["127.0.0.1".into(), "localhost".into()])?.signed_by(&key, &authority)?;
        let config = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![server.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        Ok(Self {
            authority_pem: authority.pem(),
            server_pem: server.pem(),
            server_key_pem: key.serialize_pem(),
            acceptor: Arc::new(config).into(),
        })
    }

    /// An HTTP client that trusts this authority alone.
    pub fn client(&self) -> reqwest::Result<reqwest::Client> {
        let authority = reqwest::Certificate::from_pem(self.authority_pem.as_bytes())?;
        reqwest::Client::builder().tls_certs_only([authority]).no_proxy().build()
    }
}
