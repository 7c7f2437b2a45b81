//! Comparing the parts that a resource wants with the objects that exist: which objects are ours, and how they have
//! drifted.

use super::marks::{self, HELD, Tags, UNFINISHED, fingerprint};
use super::part::{Part, PartRole};
use super::{AzureResource, Inventory, Live, dns_tags};
use crate::azure::kind::{GROUP, ROLE_ASSIGNMENT};
use crate::azure::{Key, Object, Tagging};
use crate::{Marks, Ownership, Progress};

pub struct Bundle {
    pub main: Key,
    pub parts: Vec<Part>,
    /// The value of the tag [`marks::OWNER`] on the parts: the resource's type, a hyphen, and a fingerprint of its main
    /// part's ID.
    pub owner: String,
    pub tags: Tags,
    pub ownership: Ownership,
    /// How to import the resource, for the error when a part's name is taken.
    pub import_advice: String,
}

impl Bundle {
    pub fn of<R: AzureResource>(resource: &R, live: &Live<R::Companion>) -> Self {
        let subscription = &live.arm.account.subscription;
        let (main, mut parts) = (resource.main(subscription), resource.parts(live));
        // Drop duplicates. For example, a role may be assigned on two scopes that turn out to be the same resource
        // group.
        parts.sort_by(|first, second| first.key.cmp(&second.key));
        parts.dedup_by(|second, first| first.key == second.key && first.upstream_name == second.upstream_name);
        Self {
            owner: format!("{}-{}", R::TYPE.name, fingerprint(&main.id)),
            tags: marks::user_tags(resource),
            ownership: live.ownership.clone(),
            import_advice: format!("import {} with the ID \"{}\"", R::TYPE.name, resource.id(subscription)),
            main,
            parts,
        }
    }

    pub fn wanted(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| part.role == PartRole::Own)
    }

    /// The marks of the main part, if the main part exists.
    pub fn marks(&self, live: &Inventory) -> Option<Marks> {
        let main = live.get(&self.main)?;
        let flag = self.flag(live).map(|(_, value)| value);
        let progress = match &flag {
            None => Progress::Finished,
            Some(value) if value.ends_with(HELD) => Progress::Held,
            Some(_) => Progress::Unfinished,
        };
        let is_tagless = self.main.kind.tagging == Tagging::None;
        let attempt =
            if is_tagless { flag.as_deref().map(|it| it.trim_end_matches(HELD)) } else { marks::attempt(main) };
        let unmarked = is_tagless && flag.is_none();
        Some(Marks { attempt: attempt.map(str::to_owned), unmarked, progress, ..Marks::default() })
    }

    /// The value for the tag [`UNFINISHED`]. It is `true`, or the create's ID if the main part cannot be tagged with
    /// that ID. [`HELD`] is appended if `held`.
    pub fn flag_value(&self, attempt: &str, held: bool) -> String {
        let value = if self.main.kind.tagging == Tagging::None { attempt } else { "true" };
        if held { format!("{value}{HELD}") } else { value.to_owned() }
    }

    /// The object that carries the unfinished flag, and the name of the tag. If the main part cannot be tagged, as a
    /// subnet cannot, the flag goes on its parent, and the tag's name ends in the main part's name.
    pub fn flag_place(&self) -> (&Key, String) {
        match self.parent(&self.main).filter(|_| self.main.kind.tagging == Tagging::None) {
            Some(parent) => (&parent.key, format!("{UNFINISHED}_{}", self.main.id.name())),
            None => (&self.main, UNFINISHED.to_owned()),
        }
    }

    /// The unfinished flag's name and value, if it is set.
    pub fn flag(&self, live: &Inventory) -> Option<(String, String)> {
        let (carrier, name) = self.flag_place();
        let value = marks::tag(live.get(carrier)?, &name)?.to_owned();
        Some((name, value))
    }

    /// Whether `found`, which has the part's name, is somebody else's.
    ///
    /// An object with an owner tag belongs to that owner. An object without the tag is foreign too, unless the resource
    /// was imported. An import never takes a resource group, or a part that the configuration does not want. An object
    /// that cannot be tagged is not judged here: it belongs to the owner of its parent.
    pub fn is_foreign(&self, part: &Part, found: &Object) -> bool {
        let claimed = self.ownership.is_imported() && part.role != PartRole::Unwanted && !part.is_group();
        match marks::owner(part.key.kind, found) {
            Some(owner) => owner != self.owner,
            None => part.key.kind.tagging != Tagging::None && !claimed,
        }
    }

    /// Whether `found` is somebody else's and also stands in the part's way. A foreign role assignment does not, since
    /// it grants the same. Nor does a foreign resource group, which is shared, unless the part is `exclusive`.
    pub fn is_taken(&self, part: &Part, found: &Object) -> bool {
        match part.is_group() {
            true => part.exclusive && self.ownership.is_creating() && self.is_of_a_sibling(found),
            false => !part.is_grant() && self.is_foreign(part, found),
        }
    }

    /// Whether the resource group was made by another resource of the same type. The type is the start of the owner
    /// tag.
    fn is_of_a_sibling(&self, group: &Object) -> bool {
        marks::owner(&GROUP, group)
            .is_some_and(|owner| owner != self.owner && owner.split('-').next() == self.owner.split('-').next())
    }

    /// The parts that exist and are ours. Resource groups are left out, because `groups` has other rules for them.
    pub fn own(&self, live: &Inventory) -> Vec<Part> {
        let parts = self.parts.iter().filter(|part| !part.is_group() && !part.is_grant() && self.owns(part, live));
        let grants = live.all().filter(|(key, found)| key.is(&ROLE_ASSIGNMENT) && self.owns_grant(key, found));
        parts.cloned().chain(grants.map(|(key, _)| Part::unwanted(key.clone()))).collect()
    }

    fn owns(&self, part: &Part, live: &Inventory) -> bool {
        let parent = self.parent(&part.key).filter(|parent| parent.role != PartRole::Referenced);
        part.role != PartRole::Referenced
            && live.get(&part.key).is_some_and(|found| !self.is_foreign(part, found))
            && (part.key.kind.tagging != Tagging::None || parent.is_none_or(|parent| self.owns(parent, live)))
    }

    /// Whether a role assignment is ours. It is recognised by its owner mark and not by its name, so that the
    /// assignments of an earlier principal or role are found too. An import also takes the assignments that the
    /// upstream tool made.
    fn owns_grant(&self, key: &Key, found: &Object) -> bool {
        let is_upstreams =
            |part: &Part| part.upstream_name.as_ref().is_some_and(|n| n.eq_ignore_ascii_case(found.name()));
        marks::owner(key.kind, found) == Some(&self.owner)
            || (self.ownership.is_imported() && self.parts.iter().any(is_upstreams))
    }

    /// Whether this version of the resource still needs the object at `key`. If not, and the object is ours, it is
    /// deleted.
    pub fn needs(&self, key: &Key, live: &Inventory) -> bool {
        self.parts.iter().any(|part| match part.role {
            PartRole::Own => part.key == *key || live.get(key).is_some_and(|found| part.is_granted_by(key, found)),
            PartRole::Undetermined => part.key == *key || (part.is_grant() && part.key.parent() == key.parent()),
            PartRole::Referenced => part.key == *key,
            PartRole::Unwanted => false,
        })
    }

    pub fn parent(&self, key: &Key) -> Option<&Part> {
        let id = key.parent();
        self.parts.iter().find(|part| part.key.id == id)
    }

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
