use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use schema::Text;

use super::Guid;

/// The ID of an Azure subscription, resource group or resource. Azure respells IDs, so letter case means nothing.
#[derive(Clone, Debug, Eq, serde::Serialize)]
pub struct ArmId(String);

impl ArmId {
    pub fn of_subscription(subscription: &Guid) -> Self {
        Self(format!("/subscriptions/{subscription}"))
    }

    /// The ID of an object under this ID. `path` has the form `collection/name`, perhaps repeated. It is not escaped,
    /// so the names must have been validated.
    #[must_use]
    pub fn join(&self, path: &str) -> Self {
        Self(format!("{}/{path}", self.0))
    }

    /// This ID without its last `segments`.
    #[must_use]
    pub fn ancestor(&self, segments: usize) -> Self {
        Self(self.0.rsplitn(segments.saturating_add(1), '/').last().unwrap_or_default().to_owned())
    }

    /// The segment after `key`, such as `resourceGroups` or `virtualNetworks`.
    pub fn part(&self, key: &str) -> Option<&str> {
        self.pairs().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    pub fn subscription(&self) -> &str {
        self.part("subscriptions").unwrap_or_default()
    }

    pub fn resource_group(&self) -> Option<&str> {
        self.part("resourceGroups")
    }

    /// The last segment.
    pub fn name(&self) -> &str {
        self.pairs().last().map_or("", |(_, name)| name)
    }

    /// Whether it names a resource of this type, such as `subnets`.
    pub fn is_a(&self, collection: &str) -> bool {
        self.pairs().last().is_some_and(|(name, _)| name.eq_ignore_ascii_case(collection))
    }

    /// Whether it is `parent`, or lies under it.
    pub fn is_within(&self, parent: &Self) -> bool {
        format!("{}/", self.0).to_lowercase().starts_with(&format!("{}/", parent.0).to_lowercase())
    }

    /// For a check: refuses an ID of another type.
    pub fn expect_a(&self, collection: &str) -> Result<(), String> {
        self.is_a(collection).then_some(()).ok_or_else(|| format!("must be an ID that ends in /{collection}/<name>."))
    }

    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.split('/').skip(1).step_by(2).zip(self.0.split('/').skip(2).step_by(2))
    }
}

impl Text for ArmId {
    const IGNORES_CASE: bool = true;

    fn parse(text: &str) -> Result<Self, String> {
        let id = Self(text.trim().trim_end_matches('/').to_owned());
        let segments: Vec<_> = id.0.split('/').collect();
        // These would change the meaning of a URL.
        let plain = |segment: &&str| {
            !["", ".", ".."].contains(segment)
                && !segment.contains(|c: char| c.is_control() || c.is_whitespace() || "?#%\\".contains(c))
        };
        match segments.as_slice() {
            ["", first, subscription, rest @ ..]
                if first.eq_ignore_ascii_case("subscriptions")
                    && Guid::parse(subscription).is_ok()
                    && rest.len() % 2 == 0
                    && rest.iter().chain([subscription]).all(plain) =>
            {
                Ok(id.clone())
            }
            _ => Err("expected an Azure ID: /subscriptions/<id>/resourceGroups/<group>/providers/…".to_owned()),
        }
    }
}

impl PartialEq for ArmId {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Ord for ArmId {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.0.is_ascii() && other.0.is_ascii() {
            let lower = |byte: u8| byte.to_ascii_lowercase();
            return self.0.bytes().map(lower).cmp(other.0.bytes().map(lower));
        }
        self.0.to_lowercase().cmp(&other.0.to_lowercase())
    }
}

impl PartialOrd for ArmId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Deref for ArmId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ArmId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
