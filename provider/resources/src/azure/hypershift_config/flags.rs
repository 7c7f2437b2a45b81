//! The flags of `hypershift install`, as the add-on reads them from its ConfigMap.

use engine::values::text_type;
use schema::Diagnostic;

pub const PRIVATE_PLATFORM: &str = "--private-platform";
pub const RESOURCE_GROUP: &str = "--azure-pls-resource-group";
pub const CLIENT_ID: &str = "--azure-pls-managed-identity-client-id";
pub const SUBSCRIPTION_ID: &str = "--azure-pls-subscription-id";
pub const PRIVATE_SECRET: &str = "--azure-private-secret";

/// The flags that the `private_link` block sets.
pub const PRIVATE_LINK: [&str; 5] = [PRIVATE_PLATFORM, RESOURCE_GROUP, CLIENT_ID, SUBSCRIPTION_ID, PRIVATE_SECRET];

/// The prefixes of the flags that the add-on sets itself. It ignores them in the ConfigMap, and says so only in its
/// log.
const IGNORED: [&str; 11] = [
    "--additional-trust-bundle",
    "--aws-private-region",
    "--aws-private-secret",
    "--external-dns-domain-filter",
    "--external-dns-provider",
    "--external-dns-secret",
    "--external-dns-txt-owner-id",
    "--hypershift-image",
    "--image-refs",
    "--namespace",
    "--pull-secret",
];

text_type!(
    /// `--name` or `--name=value`. The add-on splits the flags at white space, and knows no quoting.
    Flag,
    |text| match split(text).as_slice() {
        [only] if text.trim_start().starts_with("--") && text.split_whitespace().count() <= 2 && only.len() > 2 => {
            let keeps_every_word = text.split_whitespace().all(|word| only.contains(word));
            keeps_every_word.then(|| only.clone()).ok_or_else(|| RULE.to_owned())
        }
        _ => Err(RULE.to_owned()),
    }
);

const RULE: &str = "expected one flag, as --name or --name=value, with no space in the value";

/// Splits `line` into flags. `--name value` becomes `--name=value`.
pub fn split(line: &str) -> Vec<String> {
    let mut flags: Vec<String> = Vec::new();
    for word in line.split_whitespace() {
        match flags.last_mut() {
            _ if word.starts_with("--") => flags.push(word.to_owned()),
            Some(flag) if !flag.contains('=') => *flag = format!("{flag}={word}"),
            _ => {}
        }
    }
    flags
}

pub fn name(flag: &str) -> &str {
    flag.split('=').next().unwrap_or_default()
}

pub fn value<'a>(flags: &'a [String], wanted: &str) -> Option<&'a str> {
    flags.iter().filter_map(|flag| flag.split_once('=')).find(|(name, _)| *name == wanted).map(|(_, value)| value)
}

pub fn are_effective(flags: &[Flag]) -> Option<Diagnostic> {
    flags.iter().enumerate().find_map(|(index, flag)| {
        let why = match name(flag) {
            name if PRIVATE_LINK.contains(&name) => "belongs to the `private_link` block",
            name if IGNORED.contains(&name) || name.starts_with("--oidc-storage-provider-s3-") => {
                "is ignored by the add-on, which sets it itself. For external DNS, use the `external_dns` block"
            }
            _ => return None,
        };
        Some(Diagnostic::invalid(format!("{} {why}.", name(flag))).at(index))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use properties::{canonical_spelling_is_stable, spelling};

    #[test]
    fn one_item_stays_one_flag() {
        canonical_spelling_is_stable::<Flag>(r" ?-{1,2}[a-c]{0,3}([ =][a-c=-]{0,3}){0,2}\n?");
        assert_eq!(spelling::<Flag>("--metrics-set All").unwrap(), "--metrics-set=All");
        for text in ["metrics-set", "--a --b", "--a=b c", "--a b c", "--"] {
            assert!(spelling::<Flag>(text).is_err(), "{text}");
        }
    }
}
