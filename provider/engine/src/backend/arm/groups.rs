//! Resource groups. Several resources may share a group, and deleting a group deletes everything in it, whoever made
//! it. So a group is deleted only if the provider made it and it is empty.

use futures::future::{join_all, try_join_all};
use schema::{Diagnostic, Result};
use tokio::sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard};
use tokio::time::sleep;

use super::bundle::Bundle;
use super::{Inventory, marks};
use crate::Context;
use crate::azure::kind::{self, CONTENTS, GROUP};
use crate::azure::{Azure, Key, Kind, Object};
use crate::messages::listing;

const OCCUPY: &str = "occupy";
/// The kinds that the provider puts in groups. Another run may be creating an object of such a kind at this very
/// moment.
const OWN_KINDS: [&Kind; 8] = [
    &kind::IDENTITY,
    &kind::LOAD_BALANCER,
    &kind::PRIVATE_ZONE,
    &kind::PUBLIC_IP,
    &kind::PUBLIC_ZONE,
    &kind::SECURITY_GROUP,
    &kind::STORAGE_ACCOUNT,
    &kind::VIRTUAL_NETWORK,
];

impl Bundle {
    /// Locks the bundle's groups while parts are made in them, so that a delete in the same run does not find a group
    /// empty and delete it.
    pub async fn occupy_groups(&self, azure: &Azure) -> Vec<OwnedRwLockReadGuard<()>> {
        let mut guards = Vec::new();
        for group in self.parts.iter().filter(|part| part.is_group()) {
            guards.push(azure.connection.lock(OCCUPY, &group.key.id).read_owned().await);
        }
        guards
    }

    pub async fn has_empty_group(&self, live: &Inventory, azure: &Azure) -> Result<bool> {
        let contents =
            try_join_all(self.made_groups(live).map(|group| self.others_in(group, &CONTENTS, live, azure))).await?;
        Ok(contents.iter().any(Vec::is_empty))
    }

    /// Deletes each of the bundle's groups that is empty and that the provider made, whether for this resource or for
    /// another.
    pub async fn remove_groups(&self, live: &Inventory, cx: &Context) -> Result<()> {
        let azure = &cx.azure()?;
        let removals = self.made_groups(live).map(|group| async move {
            let _alone = azure.connection.lock(OCCUPY, &group.id).write_owned().await;
            let contents = self.confirmed_contents(group, live, azure).await?;
            if contents.is_empty() {
                azure.delete(group).await?;
            }
            // Do not warn of the parts of the provider's other resources. The last of those resources to be deleted
            // deletes the group.
            let foreign = contents.iter().filter(|found| marks::tag(found, marks::OWNER).is_none());
            let foreign = foreign.map(|found| format!("{} {}", found.text("type"), found.name()));
            let detail = listing(&format!("The {group} holds what others made:"), foreign);
            cx.report(detail.map(|detail| Diagnostic::warning("A resource group was left in place", detail)));
            Ok(())
        });
        join_all(removals).await.into_iter().collect()
    }

    fn made_groups<'a>(&'a self, live: &'a Inventory) -> impl Iterator<Item = &'a Key> {
        let groups = self.wanted().filter(|part| part.is_group()).map(|part| &part.key);
        groups.filter(|group| live.get(group).is_some_and(was_made))
    }

    /// What the group holds, checked twice if it seems empty. Azure lists a group's contents from an index that lags
    /// behind writes. So the index gets time to catch up and is read again, and each service is asked for its own list
    /// as well.
    async fn confirmed_contents(&self, group: &Key, live: &Inventory, azure: &Azure) -> Result<Vec<Object>> {
        let contents = self.others_in(group, &CONTENTS, live, azure).await?;
        if !contents.is_empty() {
            return Ok(contents);
        }
        azure.operation.waiting_for(format!("Making sure that the {group} is empty."));
        sleep(azure.grace / 10).await;
        let lists = [&CONTENTS].into_iter().chain(OWN_KINDS).map(|kind| self.others_in(group, kind, live, azure));
        Ok(try_join_all(lists).await?.into_iter().find(|list| !list.is_empty()).unwrap_or_default())
    }

    /// The objects of one kind in a group. This bundle's deleted parts are left out, since a list may go on showing
    /// them for a while.
    async fn others_in(&self, group: &Key, kind: &Kind, live: &Inventory, azure: &Azure) -> Result<Vec<Object>> {
        let mut contents = match azure.list(kind, &group.id).await {
            Err(error) if error.is_unregistered() => Vec::new(),
            listed => listed?.unwrap_or_default(),
        };
        let gone: Vec<_> = self.parts.iter().filter(|part| live.get(&part.key).is_none()).collect();
        contents.retain(|found| {
            marks::tag(found, marks::OWNER).is_some_and(|owner| owner != self.owner)
                || !gone.iter().any(|part| part.key.id.eq_ignore_ascii_case(found.text("id")))
        });
        Ok(contents)
    }
}

/// Reads a group again just before it is written, since another resource of this run may have made or deleted it
/// meanwhile. The returned lock keeps two resources from creating the group at the same time.
pub async fn look_again(group: &Key, found: &mut Option<Object>, azure: &Azure) -> Result<OwnedRwLockWriteGuard<()>> {
    let turn = azure.connection.lock("create", &group.id).write_owned().await;
    if found.as_ref().is_none_or(was_made) {
        *found = azure.get(group).await?;
    }
    Ok(turn)
}

fn was_made(group: &Object) -> bool {
    marks::owner(&GROUP, group).is_some()
}
