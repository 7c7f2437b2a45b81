//! RSA keys in PEM.

use std::fmt;
use std::sync::Arc;

use aws_lc_rs::encoding::{AsDer, Pkcs8V1Der, PublicKeyX509Der};
use aws_lc_rs::rsa::{KeyPair, KeySize, PublicKey, PublicKeyComponents};
use aws_lc_rs::signature::KeyPair as _;
use schema::Text;

use super::clean_text;

/// An RSA private key. Its `Display` shows the key, so hold it in a [`schema::Secret`].
#[derive(Clone)]
pub struct RsaPrivateKey {
    pem: String,
    pair: Arc<KeyPair>,
    public: RsaPublicKey,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RsaPublicKey {
    /// The SubjectPublicKeyInfo.
    pub der: Vec<u8>,
    /// Big-endian, as is the exponent.
    pub modulus: Vec<u8>,
    pub exponent: Vec<u8>,
}

impl RsaPrivateKey {
    /// A key of 4096 bits, as ccoctl makes. It takes up to a few seconds of CPU.
    pub fn generate() -> Option<Self> {
        let der: Pkcs8V1Der = KeyPair::generate(KeySize::Rsa4096).ok()?.as_der().ok()?;
        Self::parse(&encode("PRIVATE KEY", der.as_ref())).ok()
    }

    pub fn pair(&self) -> &KeyPair {
        &self.pair
    }

    pub fn public(&self) -> &RsaPublicKey {
        &self.public
    }
}

impl Text for RsaPrivateKey {
    fn parse(text: &str) -> Result<Self, String> {
        let block = block(text, "PRIVATE KEY")?;
        let pair = match block.tag() {
            "RSA PRIVATE KEY" => KeyPair::from_der(block.contents()),
            _ => KeyPair::from_pkcs8(block.contents()),
        };
        let rule = "expected an RSA key of 2048 to 8192 bits, with no passphrase";
        let pair = pair.map_err(|_| rule)?;
        let public = RsaPublicKey::of(pair.public_key()).ok_or(rule)?;
        Ok(Self { pem: encode(block.tag(), block.contents()), pair: Arc::new(pair), public })
    }
}

impl RsaPublicKey {
    pub fn from_components(n: &[u8], e: &[u8]) -> Option<Self> {
        let der: PublicKeyX509Der = PublicKeyComponents { n, e }.as_der().ok()?;
        Self::of(&PublicKey::from_der(der.as_ref()).ok()?)
    }

    fn of(key: &PublicKey) -> Option<Self> {
        let der: PublicKeyX509Der = key.as_der().ok()?;
        Some(Self {
            der: der.as_ref().to_vec(),
            modulus: key.modulus().big_endian_without_leading_zero().to_vec(),
            exponent: key.exponent().big_endian_without_leading_zero().to_vec(),
        })
    }
}

impl Text for RsaPublicKey {
    fn parse(text: &str) -> Result<Self, String> {
        if text.contains("PRIVATE KEY") {
            return Err("it holds a private key; give only the public part".to_owned());
        }
        let key = PublicKey::from_der(block(text, "PUBLIC KEY")?.contents()).ok();
        Ok(key.as_ref().and_then(Self::of).ok_or("expected an RSA key")?)
    }
}

/// The one block whose label ends in `label`.
fn block(text: &str, label: &str) -> Result<pem::Pem, String> {
    let blocks = pem::parse_many(clean_text(text)?).map_err(|_| "its PEM is damaged")?;
    let mut blocks = blocks.into_iter().filter(|block| block.tag().ends_with(label));
    let only = blocks.next().filter(|_| blocks.next().is_none());
    only.ok_or_else(|| format!("expected one {} in PEM; pass the file's contents", label.to_lowercase()))
}

fn encode(label: &str, der: &[u8]) -> String {
    pem::encode_config(&pem::Pem::new(label, der), pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF))
}

impl fmt::Display for RsaPrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.pem)
    }
}

impl fmt::Display for RsaPublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&encode("PUBLIC KEY", &self.der))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use properties::{runner, spelling};

    fn key() -> RsaPrivateKey {
        RsaPrivateKey::parse(&rcgen::KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap().serialize_pem()).unwrap()
    }

    #[test]
    fn how_a_key_was_saved_changes_nothing() {
        let key = key();
        let saved = |text: String| format!("\u{feff}# Ours\r\n{}\r\n", text.replace('\n', "\r\n"));
        assert_eq!(spelling::<RsaPrivateKey>(&saved(key.to_string())), Ok(key.to_string()));
        assert_eq!(RsaPublicKey::parse(&saved(key.public().to_string())).as_ref(), Ok(key.public()));
        assert!(RsaPublicKey::parse(&key.to_string()).unwrap_err().contains("private key"));
        let elliptic = rcgen::KeyPair::generate().unwrap();
        assert!(spelling::<RsaPrivateKey>(&elliptic.serialize_pem()).unwrap_err().contains("RSA"));
        assert!(spelling::<RsaPublicKey>(&elliptic.public_key_pem()).unwrap_err().contains("RSA"));
    }

    #[test]
    fn a_damaged_key_is_refused_or_reads_as_itself() {
        let der = key().public().der.clone();
        let property = |(index, byte): (usize, u8)| {
            let mut damaged = der.clone();
            damaged[index] = byte;
            prop_assert!(RsaPrivateKey::parse(&encode("RSA PRIVATE KEY", &damaged)).is_err());
            if let Ok(key) = RsaPublicKey::parse(&encode("PUBLIC KEY", &damaged)) {
                prop_assert_eq!(RsaPublicKey::from_components(&key.modulus, &key.exponent), Some(key));
            }
            Ok(())
        };
        runner().run(&(0..der.len(), any::<u8>()), property).unwrap();
    }
}
