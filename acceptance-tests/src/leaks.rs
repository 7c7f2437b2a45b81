//! Planting secrets and searching for them.

use base64::prelude::{BASE64_STANDARD, Engine};
use sandbox::SECRET_MARKER;
use serde_json::json;

/// A valid pull secret whose password holds the marker. Each `variant` gives another.
pub fn pull_secret(variant: &str) -> String {
    let auth = BASE64_STANDARD.encode(format!("user:{SECRET_MARKER}-{variant}"));
    json!({"auths": {"registry.example.test": {"auth": auth, "email": format!("{SECRET_MARKER}@example.test")}}})
        .to_string()
}

/// Fails if `text` holds `secret`, plain or anywhere within something encoded in base64 once or twice.
#[track_caller]
pub fn assert_no_secret(place: &str, text: &str, secret: &str) {
    let once = base64_fragments(secret);
    let twice = once.iter().flat_map(|fragment| base64_fragments(fragment));
    for needle in [secret.to_owned()].into_iter().chain(once.clone()).chain(twice) {
        if let Some(line) = text.lines().find(|line| line.contains(&needle)) {
            panic!("a secret is in {place}, as {needle}:\n{line}");
        }
    }
}

/// What the secret looks like at each of its three alignments, less the characters that its neighbours affect.
fn base64_fragments(secret: &str) -> [String; 3] {
    [0_usize, 1, 2].map(|offset| {
        let encoded = BASE64_STANDARD.encode(" ".repeat(offset) + secret);
        encoded[(offset * 4).div_ceil(3)..(offset + secret.len()) * 4 / 3].to_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_at_every_alignment_and_depth() {
        for prefix in ["", "a", "ab"] {
            let plain = format!("{prefix}{SECRET_MARKER}!");
            let once = BASE64_STANDARD.encode(&plain);
            let twice = BASE64_STANDARD.encode(format!("{prefix}{once}"));
            for text in [plain, once, twice] {
                assert!(std::panic::catch_unwind(|| assert_no_secret("a test", &text, SECRET_MARKER)).is_err());
            }
        }
        assert_no_secret("a test", "nothing to hide", SECRET_MARKER);
    }
}
