//! Which of the objects that exist belong to a resource, and which of those the resource still needs.

use schema::Importable;

use super::marks::{self, HELD, Tags, UNFINISHED, fingerprint};
use super::part::{Part, PartRole};
use super::{AzureResource, Inventory, Live};
use crate::azure::kind::{GROUP, ROLE_ASSIGNMENT};
use crate::azure::{Key, Object, Tagging};
use crate::{Marks, Ownership, Progress};

/// The parts of one version of a resource, and what is needed to tell whose they are.
pub struct Bundle {
    pub main: Key,
    pub parts: Vec<Part>,
    /// The value of the tag [`marks::OWNER`] on the parts: the resource's type, a hyphen, and a fingerprint of its main
    /// part's ID.
    pub owner: String,
    pub tags: Tags,
    pub ownership: Ownership,
    /// How to import the resource, for the error when a part's name is taken.
    pub importable: Importable,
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
            importable: Importable { resource_type: R::TYPE.name, id: resource.id(subscription).to_string() },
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
        let import_takes_it = self.ownership.is_imported() && part.role != PartRole::Unwanted && !part.is_group();
        match marks::owner(part.key.kind, found) {
            Some(owner) => owner != self.owner,
            None => part.key.kind.tagging != Tagging::None && !import_takes_it,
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

    /// Whether the part's object exists and is ours.
    fn owns(&self, part: &Part, live: &Inventory) -> bool {
        let exists_as_ours = live.get(&part.key).is_some_and(|found| !self.is_foreign(part, found));
        part.role != PartRole::Referenced && exists_as_ours && !self.belongs_to_foreign_parent(part, live)
    }

    /// Whether the part cannot be tagged, and lies under a part that should be ours and is not. A parent that the
    /// resource only refers to does not count: our subnet may be in the user's own network.
    fn belongs_to_foreign_parent(&self, part: &Part, live: &Inventory) -> bool {
        let parent = self.parent(&part.key).filter(|parent| parent.role != PartRole::Referenced);
        part.key.kind.tagging == Tagging::None && parent.is_some_and(|parent| !self.owns(parent, live))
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
            // While the principal is unknown, any assignment on the same scope may turn out to be the wanted one.
            PartRole::Undetermined => part.key == *key || (part.is_grant() && part.key.parent() == key.parent()),
            PartRole::Referenced => part.key == *key,
            PartRole::Unwanted => false,
        })
    }

    pub fn parent(&self, key: &Key) -> Option<&Part> {
        let id = key.parent();
        self.parts.iter().find(|part| part.key.id == id)
    }
}
