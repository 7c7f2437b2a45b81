//! Kubernetes labels and annotations.

use std::collections::BTreeMap;

use super::names::check_subdomain;
use super::text_type;

pub type Labels = BTreeMap<LabelKey, LabelValue>;
pub type Annotations = BTreeMap<LabelKey, String>;

text_type!(
    /// The key of a label, an annotation or a taint: a name, perhaps after a domain and a slash.
    LabelKey,
    |text| {
        let name = match text.split_once('/') {
            Some((domain, name)) => check_subdomain(domain).map(|()| name)?,
            None => text,
        };
        check_word(name).map(|()| text.to_owned())
    }
);

text_type!(
    /// The value of a label. It may be empty.
    LabelValue,
    |text| if text.is_empty() { Ok(String::new()) } else { check_word(text).map(|()| text.to_owned()) }
);

fn check_word(word: &str) -> Result<(), String> {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    let valid = word.len() <= 63
        && word.starts_with(alphanumeric)
        && word.ends_with(alphanumeric)
        && word.chars().all(|c| alphanumeric(c) || "-_.".contains(c));
    let rule = "expected at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at both ends";
    valid.then_some(()).ok_or_else(|| rule.to_owned())
}
