//! Files that users pass in with `file()`. However an editor saved them, they give the same value.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;
use x509_parser::prelude::{FromDer, X509Certificate};

use super::text_type;

/// The most that a Secret or a ConfigMap can hold.
const MAX_BYTES: usize = 1 << 20;

/// A file's text without a byte order mark and with Unix line ends.
pub fn clean_text(text: &str) -> Result<String, String> {
    if text.len() > MAX_BYTES {
        return Err("it is larger than 1 MiB, the most that Kubernetes stores in one object".to_owned());
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

fn public_text(text: &str) -> Result<String, String> {
    if text.contains("PRIVATE KEY") {
        Err("it holds a private key; give only the public part".to_owned())
    } else {
        clean_text(text)
    }
}

text_type!(
    /// Registry credentials, in the format of Docker's `config.json`.
    PullSecret,
    |text| {
        let document: Json = serde_json::from_str(&clean_text(text)?).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            format!("a pull secret is JSON, and this is not (line {line}, column {column}); pass the file's contents")
        })?;
        let registries = document.get("auths").and_then(Json::as_object).ok_or("a pull secret has an \"auths\" object")?;
        match registries.values().position(|entry| !has_credentials(entry)) {
            Some(index) => Err(format!("registry {} in \"auths\" has no \"auth\" in base64, and no other credentials", index + 1)),
            None => Ok(document.to_string()),
        }
    }
);

fn has_credentials(entry: &Json) -> bool {
    match entry.get("auth").and_then(Json::as_str).filter(|auth| !auth.is_empty()) {
        Some(auth) => auth.bytes().all(|c| c.is_ascii_alphanumeric() || b"+/=".contains(&c)),
        None => ["password", "identitytoken", "credsStore"].iter().any(|key| entry.get(key).is_some()),
    }
}

text_type!(
    /// One or more lines of an `authorized_keys` file, each with a final newline.
    SshPublicKey,
    |text| {
        let text = public_text(text)?;
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let keys: Option<String> = lines.map(|line| holds_ssh_key(line).then(|| format!("{line}\n"))).collect();
        let rule = "expected the contents of a .pub file: the key's type, the key in base64, and perhaps a comment";
        keys.filter(|keys| !keys.is_empty()).ok_or_else(|| rule.to_owned())
    }
);

/// A key repeats its type at the start of its encoded part, after four bytes of length.
fn holds_ssh_key(line: &str) -> bool {
    let mut neighbours = line.split_whitespace().zip(line.split_whitespace().skip(1));
    neighbours.any(|(kind, encoded)| {
        BASE64_STANDARD
            .decode(encoded)
            .is_ok_and(|key| key.get(4..).is_some_and(|rest| rest.starts_with(kind.as_bytes())))
    })
}

text_type!(
    /// X.509 certificates in PEM. Text between them is dropped.
    CertificateBundle,
    |text| {
        let blocks = pem::parse_many(public_text(text)?).map_err(|_| "its PEM is damaged")?;
        match blocks.iter().position(|block| X509Certificate::from_der(block.contents()).is_err()) {
            Some(index) => Err(format!("PEM block {} is not a certificate", index + 1)),
            None if blocks.is_empty() => Err("expected certificates in PEM; pass the file's contents".to_owned()),
            None => {
                let unix = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
                Ok(blocks.iter().map(|block| pem::encode_config(block, unix)).collect())
            }
        }
    }
);

#[cfg(test)]
mod tests {
    use schema::Text;

    use super::*;
    use crate::values::Document;
    use properties::spelling;

    const SSH_KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g me@host\n";

    fn assert_saving_changes_nothing<T: Text>(clean: &str) {
        let expected = spelling::<T>(clean).unwrap();
        for saved in [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            format!("\u{feff}{clean}"),
            format!("{clean}\n\n"),
            clean.trim().to_owned(),
        ] {
            assert_eq!(spelling::<T>(&saved).as_ref(), Ok(&expected), "{saved:?}");
        }
    }

    #[test]
    fn how_a_file_was_saved_changes_nothing() {
        let certificate = rcgen::generate_simple_self_signed(["ca.test".to_owned()]).unwrap().cert.pem();
        assert_saving_changes_nothing::<CertificateBundle>(&format!("# Our CA\n{certificate}{certificate}"));
        assert_saving_changes_nothing::<SshPublicKey>(&format!("# Mine\n{SSH_KEY}"));
        assert_saving_changes_nothing::<PullSecret>("{\n\"auths\": {\"registry.test\": {\"auth\": \"YTpi\"}}\n}\n");
        assert_saving_changes_nothing::<Document>("# Proxy\nconfiguration:\n  proxy: {}\n");
    }

    #[test]
    fn the_wrong_file_is_refused_without_being_quoted() {
        let private = "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2\n-----END OPENSSH PRIVATE KEY-----\n";
        for problem in [
            spelling::<SshPublicKey>(private),
            spelling::<SshPublicKey>("ssh-rsa hunter2"),
            spelling::<CertificateBundle>(private),
            spelling::<CertificateBundle>("hunter2.pem"),
            spelling::<PullSecret>("hunter2"),
            spelling::<PullSecret>(r#"{"hunter2": {}}"#),
            spelling::<PullSecret>(r#"{"auths": {"hunter2": {"auth": "me:hunter2"}}}"#),
            spelling::<PullSecret>(&"hunter2".repeat(MAX_BYTES)),
            spelling::<Document>("a: [hunter2"),
        ] {
            assert!(!problem.unwrap_err().contains("hunter2"));
        }
    }
}
