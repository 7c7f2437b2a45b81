//! Takes secrets out of other programs' words before an error quotes them: a webhook's refusal, or a program's stderr.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;

use crate::values::strings_in;

/// Pieces of a secret that are shorter than this are not hidden. They give nothing away, and would match too much.
const SHORTEST_PIECE: usize = 4;
/// Pieces that are shorter than this are hidden only where they stand as a whole word, so that the secret `name` leaves
/// `namespace` alone.
const SHORTEST_INFIX: usize = 6;
/// This many letters and digits in a row are taken for a credential. The groups of a UUID have at most twelve.
const SHORTEST_OPAQUE: usize = 16;

/// Hides the secrets that it is given, and any other text that looks like a credential.
#[derive(Default)]
pub struct Redactor {
    pieces: Vec<String>,
}

impl Redactor {
    /// Each of `secrets` is plain text, JSON, or the base64 of either.
    pub fn new(secrets: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut redactor = Self::default();
        secrets.into_iter().for_each(|secret| redactor.learn(secret.as_ref()));
        redactor.pieces.retain(|piece| piece.len() >= SHORTEST_PIECE);
        redactor
    }

    /// `text`, with `(secret)` in place of every piece of a known secret, and of whatever looks like a credential.
    pub fn redact(&self, text: &str) -> String {
        let known = self.pieces.iter().flat_map(|piece| text.match_indices(piece.as_str()));
        let known = known.filter(|(start, piece)| piece.len() >= SHORTEST_INFIX || stands_alone(text, *start, piece));
        let mut hidden = vec![false; text.len()];
        for (start, piece) in known.chain(likely_credentials(text)) {
            hidden.iter_mut().skip(start).take(piece.len()).for_each(|byte| *byte = true);
        }
        let (mut redacted, mut was_hidden) = (String::new(), false);
        for (position, character) in text.char_indices() {
            let is_hidden = hidden.get(position) == Some(&true);
            match (was_hidden, is_hidden) {
                (_, false) => redacted.push(character),
                (false, true) => redacted.push_str("(secret)"),
                (true, true) => {}
            }
            was_hidden = is_hidden;
        }
        redacted
    }

    fn learn(&mut self, secret: &str) {
        if let Ok(document @ (Json::Object(_) | Json::Array(_))) = serde_json::from_str(secret) {
            // The keys of a document are not secret: in a pull secret they name the registries.
            return strings_in(&document).for_each(|text| self.learn(text));
        }
        // A program may quote only a part of the secret, or escape its punctuation. So each word of the secret is
        // hidden on its own too.
        let words = secret.split(is_delimiter);
        let runs = secret.split(|c| !is_token_character(c));
        self.pieces.extend(words.chain(runs).chain([secret]).map(str::to_owned));
        let decoded = BASE64_STANDARD.decode(secret).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        if let Some(decoded) = decoded.filter(|decoded| !decoded.is_empty()) {
            self.learn(&decoded);
        }
    }
}

/// Whether a variable, a flag or a parameter of this name is likely to hold a secret.
pub fn names_a_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    ["secret", "token", "password", "passwd", "key", "assertion"].iter().any(|word| name.ends_with(word))
}

/// Opaque words, such as tokens and the lines of a key, and the values in `password=…`. Each with its position.
fn likely_credentials(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_opaque = |run: &str| {
        run.len() >= SHORTEST_OPAQUE && run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic)
    };
    let opaque = split_with_positions(text, |c| !is_token_character(c))
        .filter(move |(_, word)| word.split(|c: char| !c.is_ascii_alphanumeric()).any(is_opaque));
    let assigned = split_with_positions(text, |c| is_delimiter(c) || c == '&').filter_map(|(start, word)| {
        let (name, value) = word.split_once('=')?;
        names_a_secret(name).then_some((start + name.len() + 1, value))
    });
    opaque.chain(assigned)
}

fn split_with_positions(text: &str, is_separator: fn(char) -> bool) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive(is_separator).scan(0, move |next, part| {
        let start = std::mem::replace(next, *next + part.len());
        Some((start, part.trim_end_matches(is_separator)))
    })
}

fn stands_alone(text: &str, start: usize, piece: &str) -> bool {
    let (before, after) = (text.get(..start).unwrap_or_default(), text.get(start + piece.len()..).unwrap_or_default());
    !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
}

/// The characters of base64, JWTs and OpenShift's tokens.
fn is_token_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "+/=-_.~".contains(character)
}

/// What ends a word in JSON, YAML or prose.
fn is_delimiter(character: char) -> bool {
    character.is_whitespace() || "\"',:{}[]".contains(character)
}

/// Whether `value` holds a URL with a password, as a proxy's may. That must not reach the state.
pub fn holds_a_password(value: &serde_json::Value) -> bool {
    let text = value.to_string();
    let mut authorities = text.split("://").skip(1).filter_map(|rest| rest.split(['/', '"']).next());
    authorities.any(|authority| authority.contains('@'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_secret_is_hidden_however_it_is_quoted() {
        let auth = BASE64_STANDARD.encode("robot:p@ss!word");
        let pull_secret = format!(r#"{{"auths":{{"quay.test":{{"auth":"{auth}","email":"name"}}}}}}"#);
        let encoded = BASE64_STANDARD.encode(&pull_secret);
        for known in [&pull_secret, &encoded] {
            for (text, expected) in [
                (format!("bad auth \\\"{auth}\\\" for quay.test"), "bad auth \\\"(secret)\\\" for quay.test"),
                (format!("data: {encoded}"), "data: (secret)"),
                ("robot may not use p@ss!word".to_owned(), "(secret) may not use (secret)"),
                ("é name in a namespace".to_owned(), "é (secret) in a namespace"),
            ] {
                assert_eq!(Redactor::new([known]).redact(&text), expected);
            }
        }
    }

    #[test]
    fn an_unknown_credential_is_hidden_and_a_name_is_not() {
        let redact = |text| Redactor::default().redact(text);
        assert_eq!(redact("Bearer eyJhbGciOiJSUzI1NiJ9.e30.c2ln-_x expired"), "Bearer (secret) expired");
        assert_eq!(redact(r#"{"access_token":"sha256~Zm9vYmFyYmF6cXV4MTIz"}"#), r#"{"access_token":"(secret)"}"#);
        assert_eq!(redact("POST /t?id=me&client_secret=a!b&x=1"), "POST /t?id=me&client_secret=(secret)&x=1");
        let harmless = "AADSTS7000215: no token: hc1-etcd-encryption-key in 11111111-2222-4333-8444-55555555555a \
                        is InvalidConfigurationOfTheCluster";
        assert_eq!(redact(harmless), harmless);
    }
}
