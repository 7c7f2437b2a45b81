//! Azure DNS is stricter about tags than the rest of Azure: it silently drops tags with many sorts of name, and a zone
//! holds only 15 tags. The user's tags that do not fit are left off zones and links. Otherwise they would be drift that
//! no apply could repair.

use schema::Diagnostic;

use super::marks::{self, Tagged, Tags};
use crate::azure::kind::{PRIVATE_ZONE, PUBLIC_ZONE, ZONE_LINK};
use crate::azure::{Kind, Object};
use crate::messages::abridged;

const MOST_ON_A_ZONE: usize = 15;

fn is_zone(kind: &Kind) -> bool {
    [&PRIVATE_ZONE, &PUBLIC_ZONE].contains(&kind)
}

fn keeps_name(kind: &Kind, name: &str) -> bool {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_ascii_alphanumeric() || "_-.".contains(character));
    is_plain || !(is_zone(kind) || *kind == ZONE_LINK)
}

/// How many tags an object can hold besides the provider's marks. A main part has three marks, and any other part has
/// one.
fn capacity(kind: &Kind, is_main: bool) -> usize {
    if is_zone(kind) { MOST_ON_A_ZONE - if is_main { 3 } else { 1 } } else { usize::MAX }
}

/// The `wanted` tags that belong on an object: the tags that it has already, and as many of the others as fit.
pub(super) fn fitting(wanted: &Tags, kind: &Kind, is_main: bool, found: Option<&Object>) -> Tags {
    let names = found.and_then(|found| found.at("tags").as_object()).into_iter().flat_map(|tags| tags.keys());
    let room = capacity(kind, is_main).saturating_sub(names.filter(|name| !marks::is_mark(name)).count());
    let (present, lacking): (Tags, Tags) =
        wanted.clone().into_iter().partition(|(name, _)| found.is_some_and(|found| marks::tag(found, name).is_some()));
    present.into_iter().chain(lacking.into_iter().filter(|(name, _)| keeps_name(kind, name)).take(room)).collect()
}

impl Tagged {
    /// Warns of the tags that a part of this `kind` will go without, but only when the tags are new or have changed.
    pub fn dns_warning(&self, prior: Option<&Self>, kind: &Kind, is_main: bool) -> Option<Diagnostic> {
        if prior.is_some_and(|prior| prior.tags == self.tags) {
            return None;
        }
        let (kept, dropped): (Vec<_>, Vec<_>) = self.tags.keys().partition(|name| keeps_name(kind, name));
        let (noun, capacity) = (kind.noun, capacity(kind, is_main));
        let mut reasons = Vec::new();
        if !dropped.is_empty() {
            let names = abridged(dropped.iter().map(|name| format!("{name:?}")), ", ");
            reasons.push(format!(
                "The {noun} goes without {names}: Azure DNS keeps only names of ASCII letters, digits and `_-.` that \
                 begin with a letter or `_`."
            ));
        }
        if kept.len() > capacity {
            reasons.push(format!("The {noun} has room for {capacity} tags, and goes without the others."));
        }
        let warning = || Diagnostic::warning("Azure DNS cannot hold every tag", reasons.join(" ")).at(Self::TAGS);
        (!reasons.is_empty()).then(warning)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::azure::kind::IDENTITY;

    fn tags(names: impl IntoIterator<Item: ToString>) -> Tags {
        names.into_iter().map(|name| (name.to_string(), "value".to_owned())).collect()
    }

    #[test]
    fn only_dns_goes_without_awkward_names() {
        let wanted = tags(["Cost Center", "org:team", "1st", "a(b)", "größe", "kubernetes.io_cluster.a-b"]);
        for kind in [&PUBLIC_ZONE, &PRIVATE_ZONE, &ZONE_LINK] {
            assert_eq!(fitting(&wanted, kind, false, None), tags(["kubernetes.io_cluster.a-b"]));
        }
        assert_eq!(fitting(&wanted, &IDENTITY, false, None), wanted);
        let has_one = Object::new(json!({"tags": {"1st": "other"}}));
        assert!(fitting(&wanted, &ZONE_LINK, false, Some(&has_one)).contains_key("1st"));
    }

    #[test]
    fn a_zone_keeps_room_for_the_marks_and_for_the_tags_of_others() {
        let wanted = tags((10..30).map(|number| format!("tag{number}")));
        let count = |kind, is_main, found| fitting(&wanted, kind, is_main, found).len();
        let crowded = Object::new(json!({"tags": {"policy": "theirs", "tag29": "value", marks::OWNER: "ours"}}));
        assert_eq!(count(&PUBLIC_ZONE, true, None), 12);
        assert_eq!(count(&PRIVATE_ZONE, false, None), 14);
        assert_eq!(count(&PRIVATE_ZONE, false, Some(&crowded)), 13);
        assert_eq!(count(&ZONE_LINK, true, None), 20);
    }
}
