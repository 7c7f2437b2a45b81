//! Keeps credentials out of the recording. No Secret is recorded, but an operator may quote one in a condition's message.

use acceptance_tests::{Object, Value};
use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;

use crate::settings::Settings;

/// A shorter text occurs by chance, and replacing it everywhere would both garble the recording and give it away.
const SHORTEST_SECRET: usize = 6;

#[derive(Clone)]
pub struct Redaction {
    /// The longest first, since one may hold another.
    secrets: Vec<String>,
    credentials_in_url: Regex,
}

impl Redaction {
    pub fn new(settings: &Settings) -> Self {
        let mut secrets = vec![BASE64_STANDARD.encode(settings.pull_secret.to_string())];
        for registry in settings.pull_secret["auths"].as_object().into_iter().flat_map(|auths| auths.values()) {
            let fields = ["/auth", "/password", "/identitytoken", "/registrytoken", "/email"];
            secrets.extend(fields.map(|field| registry.text(field).to_owned()));
            let login = BASE64_STANDARD.decode(registry.text("/auth")).unwrap_or_default();
            secrets.extend(String::from_utf8_lossy(&login).split_once(':').map(|(_, password)| password.to_owned()));
        }
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { secrets, credentials_in_url: Regex::new(r"://[^/\s]+@").expect("the pattern is valid") }
    }

    pub fn apply(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                let cleaned = self.secrets.iter().fold(text.clone(), |text, secret| text.replace(secret, "REDACTED"));
                *text = self.credentials_in_url.replace_all(&cleaned, "://REDACTED@").into_owned();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.apply(field)),
            _ => {}
        }
    }
}
