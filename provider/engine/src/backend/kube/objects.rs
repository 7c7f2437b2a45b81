//! A set of objects, held against what exists: which are ours, and what is amiss.

use schema::Result;
use serde_json::Value as Json;

use super::{Desired, KubeResource, Role, marks};
use crate::kubernetes::{Cluster, Object, Query, SECRET, Snapshot, patch};
use crate::values::{find, put};
use crate::{Leftover, Ownership};

/// The objects of one version of a resource. A resource that lives in another API may have parts and no main object.
pub struct Objects {
    /// What the parts are marked with.
    pub owner: String,
    pub items: Vec<Desired>,
    pub creates_namespace: bool,
}

impl Objects {
    /// A resource's objects, and the parts that an unfinished run may have made for another configuration.
    pub(super) fn of<R: KubeResource>(resource: &R, live: &Snapshot) -> Self {
        let key = resource.key();
        let mut items = resource.parts(live);
        let mut strays = live.get(&key).map(|main| marks::listed_parts(main, R::MAIN.part_kinds)).unwrap_or_default();
        strays.retain(|stray| items.iter().all(|item| item.key != *stray));
        items.extend(strays.into_iter().map(Desired::unwanted));
        let owner = key.to_string();
        let main = Desired::new(Role::Main, key, resource.render());
        items.push(Desired { named_list: R::MAIN.named_list, disposal_label: R::MAIN.disposal_label, ..main });
        Self { owner, items, creates_namespace: R::MAIN.creates_namespace }
    }

    /// Adds to `live` those that have not been looked up.
    pub async fn fetch(&self, live: &mut Snapshot, cluster: &Cluster) -> Result<()> {
        let unseen = self.items.iter().filter(|item| !live.was_looked_up(&item.key));
        let queries: Vec<Query> = unseen.map(|item| item.key.clone().into()).collect();
        live.update(cluster.snapshot(&queries).await?);
        Ok(())
    }

    /// The live parts that bear this resource's mark. An import also takes those that it lists and nobody has marked.
    pub fn own_parts<'a>(&self, live: &'a Snapshot, imported: bool) -> Vec<&'a Object> {
        let candidates = self.items.iter().filter(|item| item.may_be_own_part());
        let own = candidates
            .filter_map(|item| live.get(&item.key).filter(|part| self.owns(part, imported && item.is_part())));
        own.collect()
    }

    /// The live objects of [`Role::ByProduct`].
    pub(super) fn by_products<'a>(&self, live: &'a Snapshot) -> Vec<&'a Object> {
        self.items.iter().filter(|item| item.role == Role::ByProduct).filter_map(|item| live.get(&item.key)).collect()
    }

    /// What the parts that bear this resource's name say about their origin.
    pub fn leftovers(&self, live: &Snapshot) -> Vec<Leftover> {
        self.own_parts(live, false).into_iter().map(marks::of_part).collect()
    }

    /// The parts that go when the resource is deleted. While the main object is ours, so are the parts that are marked
    /// with its name. Without it, those may be a namesake's.
    pub fn parts_to_delete<'a>(&self, live: &'a Snapshot, ownership: &Ownership) -> Vec<&'a Object> {
        if !self.lacks_main(live) {
            return self.own_parts(live, ownership.is_imported());
        }
        self.own_parts(live, false).into_iter().filter(|part| ownership.owns_leftover(&marks::of_part(part))).collect()
    }

    /// Whether one of the objects is a main object, and that does not exist.
    pub(super) fn lacks_main(&self, live: &Snapshot) -> bool {
        self.items.iter().any(|item| item.role == Role::Main && live.get(&item.key).is_none())
    }

    pub(super) fn owns(&self, part: &Object, if_unmarked: bool) -> bool {
        let unclaimed = if_unmarked && part.annotation(marks::ATTEMPT).is_none();
        part.annotation(marks::OWNER).map_or(unclaimed, |owner| owner == self.owner)
    }

    /// Those that should exist and do not.
    pub fn missing<'a>(&'a self, live: &'a Snapshot) -> impl Iterator<Item = &'a Desired> {
        self.items
            .iter()
            .filter(|item| item.is_written() && live.was_looked_up(&item.key) && live.get(&item.key).is_none())
    }

    /// The copies that no longer equal their source.
    pub fn stale_copies<'a>(&'a self, live: &'a Snapshot) -> impl Iterator<Item = &'a Desired> {
        let is_stale = move |item: &Desired| {
            Some(copied_data(item, live.get(item.source.as_ref()?)?) != *live.get(&item.key)?.at("data"))
        };
        self.items.iter().filter(move |item| is_stale(item) == Some(true))
    }

    /// The Secrets that hold something other than their write-only input, or outlive that input.
    pub async fn changed_secrets(&self, cluster: &Cluster) -> Result<Vec<String>> {
        let unwanted_secret = |item: &Desired| item.role == Role::Unwanted && item.key.kind == SECRET;
        let secrets: Vec<_> = self.items.iter().filter(|item| item.write_only || unwanted_secret(item)).collect();
        let live = cluster.snapshot(&Vec::from_iter(secrets.iter().map(|item| item.key.clone().into()))).await?;
        let changed = secrets.iter().filter(|item| match live.get(&item.key) {
            Some(secret) if item.write_only => {
                patch::difference(&Json::Null, find(&item.body, "data"), secret.at("data")).is_some()
            }
            Some(secret) => self.owns(secret, false),
            None => item.write_only,
        });
        Ok(changed.map(|item| item.key.to_string()).collect())
    }
}

/// The source's entries, and any that the copy adds.
pub(super) fn copied_data(copy: &Desired, source: &Object) -> Json {
    let mut data = source.at("data").clone();
    copy.body.get("data").into_iter().for_each(|added| put(&mut data, "", added.clone()));
    data
}
