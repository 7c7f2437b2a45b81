//! How a bundle's objects have drifted from its parts, in their settings and in the user's tags.

use super::bundle::Bundle;
use super::marks::{self, Tags};
use super::{Inventory, Part, dns_tags};
use crate::azure::kind::GROUP;
use crate::azure::{Object, Tagging};

impl Bundle {
    /// Whether the user's tags belong on the object.
    pub fn takes_tags(&self, part: &Part, found: &Object) -> bool {
        part.key.kind.tagging == Tagging::Tags && !self.is_foreign(part, found)
    }

    /// The user's tags that fit on the part's object. `found` is `None` if the object has yet to be made.
    pub fn tags_on(&self, part: &Part, found: Option<&Object>) -> Tags {
        dns_tags::fitting(&self.tags, part.key.kind, part.key == self.main, found)
    }

    /// The value of the attribute `tags`, as read from the parts. If any part has another value for a tag than the
    /// user's, that value is returned, so that it shows as drift. A tag that fits on no part is returned as the user
    /// set it, since no apply could ever set it.
    pub fn live_tags(&self, live: &Inventory) -> Tags {
        let objects = self.wanted().filter_map(|part| Some((part, live.get(&part.key)?)));
        let objects: Vec<_> = objects.filter(|(part, found)| self.takes_tags(part, found)).collect();
        let expected: Tags = objects.iter().flat_map(|(part, found)| self.tags_on(part, Some(found))).collect();
        let seen = self.tags.iter().filter_map(|(name, wanted)| {
            let values = objects.iter().filter_map(|(_, found)| marks::tag(found, name));
            let fits_nowhere = !objects.is_empty() && !expected.contains_key(name);
            let value = if fits_nowhere { wanted } else { values.min_by_key(|value| value == wanted)? };
            Some((name.clone(), value.to_owned()))
        });
        seen.collect()
    }

    /// One sentence for each difference that an apply would repair.
    pub fn drift(&self, live: &Inventory) -> Vec<String> {
        let wanted = self
            .wanted()
            .flat_map(|part| self.faults(part, live).into_iter().map(|fault| format!("The {} {fault}.", part.key)));
        let obsolete = self.own(live).into_iter().filter(|part| !self.needs(&part.key, live));
        wanted.chain(obsolete.map(|part| format!("The {} is no longer needed.", part.key))).collect()
    }

    fn faults(&self, part: &Part, live: &Inventory) -> Vec<String> {
        let Some(found) = live.object_for(part) else {
            // If the parent is missing, only the parent is named. A missing resource group hides nothing.
            let goes_without_saying =
                live.lacks_parent_of(&part.key) && !self.parent(&part.key).is_some_and(|p| p.key.is(&GROUP));
            return Vec::from_iter((!goes_without_saying).then(|| "is missing".to_owned()));
        };
        if self.is_taken(part, found) {
            return vec!["does not bear this resource's mark".to_owned()];
        }
        let mut faults = part.differences(found);
        faults.extend(found.has_failed().then(|| "failed to provision".to_owned()));
        let expected = self.tags_on(part, Some(found));
        let lacking = expected.keys().filter(|name| self.takes_tags(part, found) && marks::tag(found, name).is_none());
        faults.extend(lacking.map(|name| format!("lacks the tag {name:?}")));
        faults
    }
}
