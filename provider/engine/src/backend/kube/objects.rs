//! Comparing the objects that a resource wants with the objects that exist: which are ours, and which are missing or
//! out of date.

use schema::Result;
use serde_json::Value as Json;

use super::{Desired, KubeResource, Role, marks};
use crate::kubernetes::{Cluster, Object, Query, SECRET, Snapshot, patch};
use crate::values::{find, put};
use crate::{Leftover, Ownership};

/// The objects of one version of a resource. A resource that lives in another API may have parts and no main object.
pub struct Objects {
    /// The value of the annotation [`marks::OWNER`] on the parts.
    pub owner: String,
    pub items: Vec<Desired>,
    pub creates_namespace: bool,
}

impl Objects {
    /// The objects of `resource`. Parts that an unfinished run listed on the main object, and that the configuration no
    /// longer has, are included as unwanted.
    pub(super) fn of<R: KubeResource>(resource: &R, live: &Snapshot) -> Self {
        let key = resource.key();
        let mut items = resource.parts(live);
        let mut strays = live.get(&key).map(|main| marks::listed_parts(main, R::MAIN.part_kinds)).unwrap_or_default();
        strays.retain(|stray| items.iter().all(|item| item.key != *stray));
        items.extend(strays.into_iter().map(Desired::unwanted));
        let owner = key.to_string();
        let main = Desired::new(Role::Main, key, resource.render());
        items.push(Desired {
            named_list: R::MAIN.named_list,
            disposal_label: R::MAIN.disposal_label,
            match_live: R::MAIN.match_live,
            ..main
        });
        Self { owner, items, creates_namespace: R::MAIN.creates_namespace }
    }

    /// Fetches the objects that `live` has not looked up yet.
    pub async fn fetch(&self, live: &mut Snapshot, cluster: &Cluster) -> Result<()> {
        let unseen = self.items.iter().filter(|item| !live.was_looked_up(&item.key));
        let queries: Vec<Query> = unseen.map(|item| item.key.clone().into()).collect();
        live.update(cluster.snapshot(&queries).await?);
        Ok(())
    }

    /// The live parts that are marked with this resource's name. If the resource was `imported`, the wanted parts that
    /// nobody has marked count too.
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

    /// Where each of this resource's parts comes from, for when the main object is missing.
    pub fn leftovers(&self, live: &Snapshot) -> Vec<Leftover> {
        self.own_parts(live, false).into_iter().map(marks::of_part).collect()
    }

    /// The parts to delete with the resource. If the main object exists, and so is ours, every part that is marked with
    /// its name is ours too. If it is missing, a part may belong to another object that had the same name, so the
    /// part's own marks decide.
    pub fn parts_to_delete<'a>(&self, live: &'a Snapshot, ownership: &Ownership) -> Vec<&'a Object> {
        if !self.lacks_main(live) {
            return self.own_parts(live, ownership.is_imported());
        }
        self.own_parts(live, false).into_iter().filter(|part| ownership.owns_leftover(&marks::of_part(part))).collect()
    }

    /// Whether the resource has a main object, and that object does not exist.
    pub(super) fn lacks_main(&self, live: &Snapshot) -> bool {
        self.items.iter().any(|item| item.role == Role::Main && live.get(&item.key).is_none())
    }

    /// Whether `part` is marked with this resource's name. With `if_unmarked`, a part that nobody has marked counts too,
    /// unless it is the main object of another resource.
    pub(super) fn owns(&self, part: &Object, if_unmarked: bool) -> bool {
        let unclaimed = if_unmarked && part.annotation(marks::ATTEMPT).is_none();
        part.annotation(marks::OWNER).map_or(unclaimed, |owner| owner == self.owner)
    }

    /// The objects that should exist and do not.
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

    /// The Secrets that a write would change: a Secret that differs from its write-only input, or that is left over
    /// from an input that the user has removed.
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

/// The data that a copied Secret should hold: the entries of its source, and any entries that the copy adds.
pub(super) fn copied_data(copy: &Desired, source: &Object) -> Json {
    let mut data = source.at("data").clone();
    copy.body.get("data").into_iter().for_each(|added| put(&mut data, "", added.clone()));
    data
}
