//! What is known of a subscription at one moment.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::{try_join, try_join_all};
use schema::Result;

use super::part::{Part, PartRole};
use crate::azure::{Account, Azure, Key, Object};
use crate::values::ArmId;

pub struct Inventory {
    pub account: Account,
    /// The objects that were looked up. An entry is `None` if the object does not exist.
    objects: BTreeMap<Key, Option<Object>>,
    /// The lists that were read, by their parent and their kind's path.
    lists: BTreeSet<(ArmId, &'static str)>,
}

impl Inventory {
    pub(super) fn new(account: Account) -> Self {
        Self { account, objects: BTreeMap::new(), lists: BTreeSet::new() }
    }

    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.objects.get(key)?.as_ref()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (&Key, &Object)> {
        self.objects.iter().filter_map(|(key, object)| Some((key, object.as_ref()?)))
    }

    /// The object that satisfies a part. For a role assignment, that may be an assignment of another name that grants
    /// the same role.
    pub(super) fn object_for(&self, part: &Part) -> Option<&Object> {
        self.get(&part.key).or_else(|| Some(self.all().find(|(key, found)| part.is_granted_by(key, found))?.1))
    }

    pub(super) fn record(&mut self, key: &Key, object: Option<Object>) {
        self.objects.insert(key.clone(), object);
    }

    pub(super) fn lacks_parent_of(&self, key: &Key) -> bool {
        // Keys compare by ID alone, so the kind does not matter.
        matches!(self.objects.get(&key.kind.at(&key.parent())), Some(None))
    }

    /// Fetches the parts that have not been looked up yet. They are fetched concurrently, except that a child waits for
    /// its parent, and is skipped if the parent does not exist.
    pub(super) async fn fetch(&mut self, parts: &[Part], azure: &Azure) -> Result<()> {
        let mut unseen: Vec<_> = parts.iter().filter(|part| !self.objects.contains_key(&part.key)).collect();
        while !unseen.is_empty() {
            let parents: Vec<_> = unseen.iter().filter(|part| !part.is_group()).map(|part| &part.key.id).collect();
            let (children, wave): (_, Vec<_>) = unseen.iter().partition(|part| parents.contains(&&part.key.parent()));
            self.fetch_wave(&wave, azure).await?;
            unseen = children;
        }
        Ok(())
    }

    async fn fetch_wave(&mut self, parts: &[&Part], azure: &Azure) -> Result<()> {
        let possible = parts.iter().copied().filter(|part| !self.lacks_parent_of(&part.key));
        let (listed, single): (Vec<_>, Vec<_>) = possible.partition(|part| part.key.kind.listed);
        let unlisted =
            listed.iter().map(|part| &part.key).filter(|key| self.lists.insert((key.parent(), key.kind.path)));
        let lists: Vec<_> = unlisted.map(|key| list_beside(key, azure)).collect();
        let (lists, objects) = try_join(try_join_all(lists), get_all(&single, azure)).await?;
        self.objects.extend(lists.into_iter().flatten().chain(objects));

        // A list may not show a new object yet, so a part that is missing from its list is also read by name.
        let doubtful = listed.into_iter().filter(|part| {
            part.role == PartRole::Own && self.object_for(part).is_none() && !self.lacks_parent_of(&part.key)
        });
        let confirmed = get_all(&doubtful.collect::<Vec<_>>(), azure).await?;
        self.objects.extend(confirmed);
        for part in parts {
            self.objects.entry(part.key.clone()).or_default();
        }
        Ok(())
    }
}

async fn get_all(parts: &[&Part], azure: &Azure) -> Result<Vec<(Key, Option<Object>)>> {
    // Several parts may name one group.
    let keys: BTreeSet<_> = parts.iter().map(|part| &part.key).collect();
    let objects = try_join_all(keys.iter().map(|key| azure.get(key))).await?;
    Ok(keys.into_iter().cloned().zip(objects).collect())
}

/// Lists the objects that have the same kind and parent as `key`. Azure's list of role assignments also has the
/// assignments of the scopes above, which are dropped.
async fn list_beside(key: &Key, azure: &Azure) -> Result<Vec<(Key, Option<Object>)>> {
    let parent = key.parent();
    let objects = azure.list(key.kind, &parent).await?.into_iter().flatten();
    let keyed = objects.filter_map(|object| Some((key.kind.at(&object.parse("id")?), Some(object))));
    Ok(keyed.filter(|(key, _)| key.parent() == parent).collect())
}
