//! Names of objects and hosts.

use std::fmt;

use schema::{Schema, Text, Typed};

use super::text_type;

text_type!(
    /// One label of a DNS name, in lower case: a namespace, or a name that becomes part of a host name.
    DnsLabel,
    |text| check_label(text).map(|()| text.to_owned())
);

text_type!(
    /// The name of a Kubernetes object: lower-case labels joined by dots.
    ObjectName,
    |text| check_subdomain(text).map(|()| text.to_owned())
);

text_type!(
    /// A DNS name. Letter case and a final dot mean nothing.
    DomainName,
    |text| {
        let text = text.trim();
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        check_subdomain(&name).map(|()| name)
    }
);

fn check_label(label: &str) -> Result<(), String> {
    if !label.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == b'-') {
        Err("a name may hold only lower-case letters, digits and hyphens".to_owned())
    } else if label.is_empty() || label.starts_with('-') || label.ends_with('-') {
        Err("a name must start and end with a letter or a digit".to_owned())
    } else if label.len() > 63 {
        Err("a name may have at most 63 characters".to_owned())
    } else {
        Ok(())
    }
}

pub(super) fn check_subdomain(name: &str) -> Result<(), String> {
    if name.len() > 253 {
        return Err("a name may have at most 253 characters".to_owned());
    }
    name.split('.').try_for_each(check_label)
}

impl DnsLabel {
    /// An infra ID for the cluster of this name, as upstream makes them: its words, cut to 21 characters, and a suffix.
    pub fn infra_id(&self, suffix: &str) -> schema::Result<Self> {
        let words: Vec<_> = self.split('-').filter(|word| !word.is_empty()).collect();
        let stem: String = words.join("-").chars().take(21).collect();
        Self::decode(&format!("{}-{suffix}", stem.trim_end_matches('-')).as_str().into())
    }
}

impl DomainName {
    /// Whether it ends in what could be a top-level domain.
    pub fn is_qualified(&self) -> bool {
        self.rsplit_once('.').is_some_and(|(_, last)| last.len() > 1 && last.bytes().all(|c| c.is_ascii_alphabetic()))
    }

    /// Whether this is `parent`, or a name under it.
    pub fn is_within(&self, parent: &str) -> bool {
        self.strip_suffix(parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    }
}

/// `namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NamespacedName {
    pub namespace: DnsLabel,
    pub name: ObjectName,
}

impl Text for NamespacedName {
    fn parse(text: &str) -> Result<Self, String> {
        let (namespace, name) = text.split_once('/').ok_or("expected namespace/name")?;
        Ok(Self { namespace: DnsLabel::parse(namespace)?, name: ObjectName::parse(name)? })
    }
}

impl fmt::Display for NamespacedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// A Secret in the provider's cluster.
#[derive(Clone, Debug, PartialEq, Eq, Schema)]
pub struct SecretReference {
    /// The Secret's namespace.
    pub namespace: DnsLabel,
    /// The Secret's name.
    pub name: ObjectName,
}
