//! What a path in ARM points at.

use super::kinds::{self, Kind};

/// A resource, or with an empty `name` the collection of one type under `parent`.
#[derive(Clone)]
pub struct Address {
    /// As the caller spelt it.
    pub id: String,
    pub subscription: String,
    pub group: Option<String>,
    /// Such as `Microsoft.Network/virtualNetworks/subnets`.
    pub resource_type: String,
    pub name: String,
    /// The ID of the resource, group or subscription that it belongs to.
    pub parent: String,
    pub kind: &'static Kind,
}

impl Address {
    pub fn parse(id: &str) -> Option<Self> {
        Self::from_segments(&crate::message::segments(id))
    }

    /// A path is a row of pairs: `subscriptions/{id}`, `resourceGroups/{name}`, `providers/{namespace}`, `{type}/{name}`.
    pub fn from_segments(segments: &[String]) -> Option<Self> {
        let pairs: Vec<_> = segments.chunks(2).collect();
        let is = |pair: &[String], word: &str| pair[0].eq_ignore_ascii_case(word);
        let value = |index: usize, word| pairs.get(index).filter(|pair| is(pair, word))?.get(1).cloned();
        let last = pairs.len().checked_sub(1)?;
        let (resource_type, parent_pairs) = match pairs.iter().rposition(|pair| is(pair, "providers")) {
            Some(at) if at < last => {
                let types = pairs[at + 1..].iter().map(|pair| pair[0].as_str());
                let resource_type = [pairs[at][1].as_str()].into_iter().chain(types).collect::<Vec<_>>().join("/");
                // `blobServices/default` always exists, so a container belongs to its account.
                let skipped = at + 1 == last || is(pairs[last - 1], "blobServices");
                (resource_type, last - usize::from(skipped))
            }
            None if last == 1 && is(pairs[1], "resourceGroups") => (kinds::GROUP.resource_type.to_owned(), 1),
            _ => return None,
        };
        Some(Self {
            id: format!("/{}", segments.join("/")),
            subscription: value(0, "subscriptions")?,
            group: value(1, "resourceGroups"),
            name: pairs[last].get(1).cloned().unwrap_or_default(),
            parent: format!("/{}", segments[..parent_pairs * 2].join("/")),
            kind: kinds::find(&resource_type),
            resource_type,
        })
    }

    pub fn is(&self, kind: &Kind) -> bool {
        self.kind.resource_type == kind.resource_type
    }

    pub fn namespace(&self) -> &str {
        self.resource_type.split('/').next().unwrap_or_default()
    }

    /// The last part of the type, such as `subnets` or `NS`.
    pub fn leaf_type(&self) -> &str {
        self.resource_type.rsplit('/').next().unwrap_or_default()
    }

    pub fn group_id(&self) -> Option<String> {
        Some(format!("/subscriptions/{}/resourceGroups/{}", self.subscription, self.group.as_ref()?))
    }

    /// The ID of the resource whose ETag it bears and whose operations it waits for.
    pub fn unit(&self) -> &str {
        if self.is(&kinds::SUBNET) { &self.parent } else { &self.id }
    }

    pub fn child(&self, child_type: &str, name: &str) -> Self {
        let mut segments = crate::message::segments(&self.id);
        segments.extend([child_type.into(), name.into()]);
        Self::from_segments(&segments).expect("a resource's ID with one more pair is an ID")
    }
}

/// Whether `id` is `scope` or lies under it.
pub fn is_within(id: &str, scope: &str) -> bool {
    format!("{id}/").to_lowercase().starts_with(&format!("{scope}/").to_lowercase())
}
