//! Mutual TLS with the CLI: each side trusts exactly the certificate that the other announced.

use std::io;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use futures::{Stream, StreamExt, future};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, Error, ServerConfig, SignatureScheme};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

/// How many handshakes may be under way at once. With only one, a client that connects and stays silent would keep the
/// CLI waiting.
const CONCURRENT_HANDSHAKES: usize = 16;

pub struct MutualTls {
    acceptor: TlsAcceptor,
    certificate: CertificateDer<'static>,
}

impl MutualTls {
    pub fn new(client_pem: &str) -> io::Result<Self> {
        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let verifier = AnnouncedClient {
            certificate: CertificateDer::from_pem_slice(client_pem.as_bytes()).map_err(io::Error::other)?,
            algorithms: provider.signature_verification_algorithms,
        };
        // The CLI checks the server's name against `localhost`, even on a Unix socket.
        let own = rcgen::generate_simple_self_signed(["localhost".to_owned()]).map_err(io::Error::other)?;
        let certificate = own.cert.der().clone();
        let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_client_cert_verifier(Arc::new(verifier))
            .with_single_cert(vec![certificate.clone()], key.into())
            .map_err(io::Error::other)?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Self { acceptor: Arc::new(config).into(), certificate })
    }

    /// Our certificate for the handshake line. The CLI refuses padding.
    pub fn announcement(&self) -> String {
        BASE64_STANDARD_NO_PAD.encode(&self.certificate)
    }

    pub fn secure<C: AsyncRead + AsyncWrite + Unpin>(
        self,
        connections: impl Stream<Item = C>,
    ) -> impl Stream<Item = TlsStream<C>> {
        let handshakes = connections.map(move |connection| self.acceptor.accept(connection));
        handshakes.buffer_unordered(CONCURRENT_HANDSHAKES).filter_map(|outcome| {
            future::ready(outcome.inspect_err(|error| tracing::warn!("refused a connection: {error}")).ok())
        })
    }
}

/// Accepts exactly the certificate that the CLI announced. Rustls's own verifier would refuse it, because it is marked
/// as a CA.
#[derive(Debug)]
struct AnnouncedClient {
    certificate: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for AnnouncedClient {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        (*presented == self.certificate)
            .then(ClientCertVerified::assertion)
            .ok_or(CertificateError::UnknownIssuer.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_announced_client_is_trusted() {
        let generate = || rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap().cert.der().clone();
        let (announced, stranger) = (generate(), generate());
        let algorithms = crypto::aws_lc_rs::default_provider().signature_verification_algorithms;
        let verifier = AnnouncedClient { certificate: announced.clone(), algorithms };
        assert!(verifier.verify_client_cert(&announced, &[], UnixTime::now()).is_ok());
        assert!(verifier.verify_client_cert(&stranger, &[], UnixTime::now()).is_err());
    }
}
