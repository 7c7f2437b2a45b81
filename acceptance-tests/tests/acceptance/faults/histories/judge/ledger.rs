//! The precious things of one history, and whose they are. Ownership follows from who made, imported or resumed a
//! thing, and never from the provider's marks.

use std::collections::BTreeSet;

use acceptance_tests::*;
use sandbox::Kind;

use super::super::step::Who;

pub const PRECIOUS_KINDS: [Kind; 4] = [HOSTED_CLUSTER, NODE_POOL, SECRET, IP_ADDRESS_POOL];

const KEY_SUFFIX: &str = "-etcd-encryption-key";

/// The name of the cluster that a precious object is, or was made for.
pub fn cluster_name_of(object: &Value) -> Option<&str> {
    match object.key().kind {
        HOSTED_CLUSTER => Some(object.name()),
        NODE_POOL => Some(object.text("/spec/clusterName")),
        SECRET => [KEY_SUFFIX, "-pull-secret"].iter().find_map(|suffix| object.name().strip_suffix(suffix)),
        _ => None,
    }
}

/// One object, which stays the same thing when a restore gives it a new UID.
#[derive(Clone)]
pub struct Thing {
    /// As it was last seen.
    pub object: Value,
    pub exists: bool,
    /// The name of the state entry that it belongs under.
    pub entry: String,
    /// `None` for the outsider.
    pub maker: Option<Who>,
    /// Whether a cluster has named it at the end of any step. Until then, nothing depends on a Secret.
    pub has_served: bool,
    /// Whether the last run that was creating it was killed.
    pub is_left_by_kill: bool,
    /// How many runs have set out to create it, or to go on with that.
    pub creates: usize,
    /// The workspaces that may delete it.
    pub owners: BTreeSet<Who>,
    /// The owners whose state is sure to know of it. After a kill, a state may not.
    pub holders: BTreeSet<Who>,
}

impl Thing {
    pub fn is(&self, kind: Kind) -> bool {
        self.object["kind"] == kind.name
    }

    pub fn is_key(&self) -> bool {
        self.is(SECRET) && self.object.name().ends_with(KEY_SUFFIX)
    }

    pub fn is_part(&self) -> bool {
        self.is(SECRET) || self.is(NODE_POOL)
    }

    pub fn resource_type(&self) -> &'static str {
        if self.is(IP_ADDRESS_POOL) { "metallb_pool" } else { "hcp_hosted_cluster" }
    }

    pub fn label(&self) -> String {
        format!("{} {}", self.object.text("/kind"), self.object.name())
    }

    /// Whether this is a cluster that needs `part`.
    pub fn uses(&self, part: &Thing) -> bool {
        let secrets = ["/spec/pullSecret/name", "/spec/secretEncryption/aescbc/activeKey/name"];
        let names_it = part.is(SECRET) && secrets.iter().any(|path| self.object.text(path) == part.object.name());
        let is_its_pool = part.is(NODE_POOL) && part.entry == self.entry;
        self.exists && self.is(HOSTED_CLUSTER) && (names_it || is_its_pool)
    }

    pub fn grant(&mut self, who: Who) {
        self.owners.insert(who);
        self.holders.insert(who);
    }

    pub fn revoke(&mut self, who: Who) {
        self.owners.remove(&who);
        self.holders.remove(&who);
    }
}

#[derive(Default)]
pub struct Ledger {
    pub things: Vec<Thing>,
}

impl Ledger {
    pub fn position(&self, uid: &str) -> Option<usize> {
        self.things.iter().position(|thing| thing.object.uid() == uid)
    }

    /// Enters a new object, unless it is not precious.
    pub fn add(&mut self, object: &Value, maker: Option<Who>) -> Option<usize> {
        let entry = if object.key().kind == IP_ADDRESS_POOL { object.name() } else { cluster_name_of(object)? };
        self.things.push(Thing {
            object: object.clone(),
            exists: true,
            entry: entry.into(),
            maker,
            has_served: false,
            is_left_by_kill: false,
            creates: 0,
            owners: maker.into_iter().collect(),
            holders: maker.into_iter().collect(),
        });
        Some(self.things.len() - 1)
    }

    /// Takes note of what exists. Whatever is new, and was not made by a workspace, is the outsider's.
    pub fn observe(&mut self, objects: &[Value]) {
        self.things.iter_mut().for_each(|thing| thing.exists = false);
        for object in objects {
            match self.position(object.uid()) {
                Some(index) => (self.things[index].object, self.things[index].exists) = (object.clone(), true),
                None => drop(self.add(object, None)),
            }
        }
        for index in 0..self.things.len() {
            let part = &self.things[index];
            let serves = part.exists && self.things.iter().any(|cluster| cluster.uses(part));
            // Once a killed run's cluster is gone, its pull secret is only a copy of that run's input.
            let is_spent = part.is_left_by_kill && !part.is_key();
            self.things[index].has_served = serves || (part.has_served && !is_spent);
        }
        self.join_parts();
    }

    /// The parts that a workspace made for a cluster belong to whoever the cluster belongs to, unless they are only
    /// somebody else's.
    pub fn join_parts(&mut self) {
        let clusters: Vec<_> = self.things.iter().filter(|it| it.exists && it.is(HOSTED_CLUSTER)).cloned().collect();
        for cluster in clusters {
            for part in self.things.iter_mut().filter(|part| part.exists && cluster.uses(part)) {
                let is_foreign = !part.holders.is_empty() && part.owners.is_disjoint(&cluster.owners);
                if part.entry == cluster.entry && part.maker.is_some() && !is_foreign {
                    part.owners.extend(&cluster.owners);
                    part.holders.extend(&cluster.holders);
                }
            }
        }
    }

    /// The things that exist under the entry `name`.
    pub fn under<'a>(&'a mut self, name: &'a str) -> impl Iterator<Item = &'a mut Thing> {
        self.things.iter_mut().filter(move |thing| thing.exists && thing.entry == name)
    }

    /// A cluster that needs `part`, and is not the one of `who` that it was made for.
    pub fn other_user_of(&self, part: &Thing, who: Who) -> Option<&Thing> {
        let is_other = |cluster: &Thing| cluster.entry != part.entry || !cluster.owners.contains(&who);
        self.things.iter().find(|cluster| cluster.uses(part) && is_other(cluster))
    }
}
