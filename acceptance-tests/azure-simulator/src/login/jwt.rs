//! JSON web tokens: those that the simulator signs, and those that clients present.

use std::time::Duration;

use aws_lc_rs::hmac;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64_URL;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::message::{items, overwrite};
use crate::world::guid;

pub struct Jwt {
    pub header: Value,
    pub claims: Value,
    /// The bytes that the signature covers.
    pub signed: Vec<u8>,
    pub signature: Vec<u8>,
}

impl Jwt {
    pub fn parse(token: &str) -> Option<Self> {
        let (signed, signature) = token.rsplit_once('.')?;
        let (header, claims) = signed.split_once('.')?;
        let decode = |part: &str| serde_json::from_slice(&BASE64_URL.decode(part).ok()?).ok();
        let signature = BASE64_URL.decode(signature).ok()?;
        Some(Self { header: decode(header)?, claims: decode(claims)?, signed: signed.into(), signature })
    }

    pub fn issue(key: &hmac::Key, mut claims: Value, lifetime: Duration) -> String {
        let now = Timestamp::now();
        // Rounded up, so that a token never lasts less than `expires_in` says.
        let expiry = (now + lifetime).as_second() + i64::from(!lifetime.is_zero());
        overwrite(&mut claims, json!({"iat": now.as_second(), "nbf": now.as_second(), "exp": expiry, "jti": guid()}));
        let parts = [json!({"alg": "HS256", "typ": "JWT"}), claims].map(|part| BASE64_URL.encode(part.to_string()));
        let signed = parts.join(".");
        format!("{signed}.{}", BASE64_URL.encode(hmac::sign(key, signed.as_bytes())))
    }

    pub fn is_signed_by(&self, key: &hmac::Key) -> bool {
        hmac::verify(key, &self.signed, &self.signature).is_ok()
    }

    pub fn has_expired(&self) -> bool {
        self.claims["exp"].as_i64().is_none_or(|expiry| expiry <= Timestamp::now().as_second())
    }

    pub fn is_for(&self, audience: &str) -> bool {
        self.claims["aud"] == audience || items(&self.claims["aud"]).iter().any(|one| one == audience)
    }
}
