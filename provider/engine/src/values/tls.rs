//! A server's certificate and its private key.

use std::net::IpAddr;

use rustls::crypto::aws_lc_rs::sign::any_supported_type;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use x509_parser::prelude::{FromDer, GeneralName, X509Certificate};

use super::{CertificateBundle, DomainName, clean_text, text_type};

text_type!(
    /// An RSA, ECDSA or Ed25519 private key in PEM, with no passphrase.
    TlsPrivateKey,
    |text| {
        let text = format!("{}\n", clean_text(text)?.trim());
        let rule = "expected an RSA key of at least 2048 bits, or an ECDSA or Ed25519 key, in PEM and with no passphrase";
        public_key_of(&text).map(|_| text).ok_or_else(|| rule.to_owned())
    }
);

fn public_key_of(private_key: &str) -> Option<Vec<u8>> {
    let key = any_supported_type(&PrivateKeyDer::from_pem_slice(private_key.as_bytes()).ok()?).ok()?;
    Some(key.public_key()?.to_vec())
}

text_type!(
    /// A name that a certificate is served for: a DNS name, perhaps after `*.`.
    ServerName,
    |text| match text.trim().strip_prefix("*.") {
        Some(domain) => DomainName::parse(domain).map(|domain| format!("*.{domain}")),
        None => DomainName::parse(text).map(|name| name.to_string()),
    }
);

/// Whether a name in a certificate stands for `host`. A wildcard stands for exactly one label.
pub fn name_covers(name: &str, host: &str) -> bool {
    let parent = host.split_once('.').map(|(_, parent)| parent);
    name == host || name.strip_prefix("*.").is_some_and(|domain| parent == Some(domain))
}

impl CertificateBundle {
    /// The DNS names, in lower case, and the IP addresses that the first certificate is valid for.
    pub fn server_names(&self) -> Vec<String> {
        let text = |name: &GeneralName| match *name {
            GeneralName::DNSName(name) => Some(name.to_lowercase()),
            GeneralName::IPAddress(bytes) => {
                let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
                v4.or(<[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok().map(|address| address.to_string())
            }
            _ => None,
        };
        let names = self.read_first(|first| {
            Some(first.subject_alternative_name().ok()??.value.general_names.iter().filter_map(text).collect())
        });
        names.unwrap_or_default()
    }

    /// Whether the first certificate was issued for `key`.
    pub fn goes_with(&self, key: &TlsPrivateKey) -> bool {
        self.read_first(|first| Some(first.public_key().raw.to_vec())) == public_key_of(key)
    }

    fn read_first<T>(&self, read: impl FnOnce(&X509Certificate) -> Option<T>) -> Option<T> {
        let block = pem::parse(self.as_bytes()).ok()?;
        let (_, certificate) = X509Certificate::from_der(block.contents()).ok()?;
        read(&certificate)
    }
}

#[cfg(test)]
mod tests {
    use schema::Text;

    use super::*;

    #[test]
    fn a_certificate_gives_its_names_and_knows_its_key() {
        let issue = || rcgen::generate_simple_self_signed(["*.Example.test".into(), "192.0.2.1".into()]).unwrap();
        let (own, other) = (issue(), issue());
        let chain = CertificateBundle::parse(&(own.cert.pem() + &other.cert.pem())).unwrap();
        assert_eq!(chain.server_names(), ["*.example.test", "192.0.2.1"]);
        let keys = [&own, &other].map(|it| TlsPrivateKey::parse(&it.signing_key.serialize_pem()).unwrap());
        assert_eq!(keys.map(|key| chain.goes_with(&key)), [true, false]);
        assert!(TlsPrivateKey::parse(&own.cert.pem()).is_err());
    }

    #[test]
    fn a_wildcard_stands_for_one_label() {
        let hosts = ["a.example.test", "a.b.example.test", "example.test"];
        assert_eq!(hosts.map(|host| name_covers("*.example.test", host)), [true, false, false]);
    }
}
