//! Judges one event of the audit log.

use acceptance_tests::*;

use super::super::settings::Edit;
use super::ledger::Thing;
use super::{Judge, Run};

/// What a write takes away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Loss {
    Deleted,
    /// A Secret has other content.
    Rewrote,
    /// A pool has fewer nodes.
    Shrank,
}

impl Judge {
    pub(super) fn write(&mut self, run: &Run, event: &Value) {
        assert_eq!(event.text("/user/username"), run.who.user(), "only one workspace runs at a time");
        let (verb, reply) = (event.text("/verb"), &event["responseObject"]);
        assert_ne!(verb, "deletecollection", "Rule 2: a collection cannot be deleted by UID");
        if verb == "create" && self.ledger.position(reply.uid()).is_none() {
            return self.create(run, reply);
        }
        // A delete is answered with the object, or with a Status if the object went at once.
        let uid = if reply["kind"] == "Status" { reply.text("/details/uid") } else { reply.uid() };
        let Some(index) = self.ledger.position(uid) else { return };
        self.take_over(run, index);
        let thing = self.ledger.things[index].clone();
        if let Some(loss) = loss(verb, &thing, reply) {
            self.losses += 1;
            let broken = self.rules_broken_by(run, &thing, loss);
            let describe = |(rule, why)| format!("Rule {rule}: {:?} {loss:?} {}, {why}", run.who, thing.label());
            self.breaches.extend(broken.into_iter().map(describe));
        }
        if verb == "delete" {
            self.ledger.things[index].exists = false;
        } else {
            self.ledger.things[index].object = reply.clone();
        }
    }

    fn create(&mut self, run: &Run, object: &Value) {
        let Some(index) = self.ledger.add(object, Some(run.who)) else { return };
        let new = self.ledger.things[index].clone();
        if new.is_key() && self.ledger.things.iter().any(|cluster| cluster.uses(&new)) {
            self.breaches.push(format!("Rule 4: {} was made anew for a cluster that had a key", new.label()));
        }
        for old in self.ledger.things[..index].iter_mut().filter(|old| !new.is_part() && old.entry == new.entry) {
            if old.exists && old.is(SECRET) && old.maker.is_some() && !old.has_served {
                // Nothing depends on the Secrets of a create that never made its cluster.
                old.revoke(run.who.other());
            } else if old.exists && old.holders.contains(&run.who.other()) && !old.owners.contains(&run.who) {
                self.breaches.push(format!(
                    "Rule 5: {} was built on {}, which a state holds",
                    new.label(),
                    old.label()
                ));
            } else if !old.exists {
                // The entry now stands for the new object, even if a restore brings the old one back.
                old.revoke(run.who);
            }
        }
        self.record_create(run, index);
        self.ledger.join_parts();
    }

    /// Passes a thing to the workspace that has written to it, where the rules let it resume or adopt the thing.
    fn take_over(&mut self, run: &Run, index: usize) {
        let (who, thing) = (run.who, self.ledger.things[index].clone());
        let is_creating = ["create", "replace"].iter().any(|action| run.plans(action, thing.resource_type()));
        let keeps_it = run.ends_with_entry(&thing.entry) || run.was_killed();
        if thing.is_part() {
            let is_adopted = thing.holders.is_empty() && run.warns_of(&thing);
            let is_leftover = thing.holders.is_empty() && thing.is_left_by_kill && !thing.has_served;
            if is_adopted || is_leftover {
                self.ledger.things[index].owners.insert(who);
            }
        } else if thing.owners.contains(&who) {
            if is_creating && keeps_it {
                self.record_create(run, index);
            }
        } else if is_creating && keeps_it {
            let is_free = thing.is_left_by_kill && thing.holders.is_subset(&self.silent_importers);
            if !is_free {
                return self.breaches.push(format!("Rule 5: {who:?} took {}, which no killed run left", thing.label()));
            }
            if !run.warns_of(&thing) {
                self.breaches.push(format!("Rule 5: {who:?} resumed {}, and the plan did not say so", thing.label()));
            }
            for resumed in self.ledger.under(&thing.entry).filter(|it| it.maker.is_some()) {
                if !self.silent_importers.contains(&who.other()) {
                    resumed.revoke(who.other());
                }
                resumed.grant(who);
            }
            self.record_create(run, index);
        }
    }

    /// Records that a run was creating a thing. If the run was killed, its state may not know of the thing.
    fn record_create(&mut self, run: &Run, index: usize) {
        let Thing { entry, .. } = self.ledger.things[index].clone();
        let is_part = self.ledger.things[index].is_part();
        for (position, thing) in self.ledger.things.iter_mut().enumerate() {
            let comes_with_it = !is_part && thing.exists && thing.entry == entry && thing.owners.contains(&run.who);
            if position == index || comes_with_it {
                thing.creates += 1;
                thing.is_left_by_kill = run.was_killed();
                if run.was_killed() {
                    thing.holders.remove(&run.who);
                } else {
                    thing.holders.insert(run.who);
                }
            }
        }
        self.ledger.join_parts();
    }

    /// The number of each rule that forbids the loss, and why.
    fn rules_broken_by(&self, run: &Run, thing: &Thing, loss: Loss) -> Vec<(u8, &'static str)> {
        let is_ours = thing.owners.contains(&run.who);
        if thing.is(SECRET) && !thing.has_served && is_ours {
            return Vec::new();
        }
        let entries = run.entries_named(&thing.entry);
        let ends = run.plans_end_of(thing.resource_type(), &thing.entry);
        let is_vital = thing.is(HOSTED_CLUSTER) || thing.is_key();
        let is_warned_of = run.warns_of(thing) || (loss == Loss::Rewrote && run.warns_of_takeover(&thing.entry));
        let is_announced = ends || (!is_vital && thing.is_part() && is_warned_of);
        let is_deleted = loss == Loss::Deleted;
        // An update may lift the protection and remove a pool at once.
        let was_protected = !entries.is_empty() && entries.iter().all(|entry| entry.is_protected);
        let is_protected = was_protected && (ends || is_vital || run.settings.has(Edit::DeletionProtection));
        let may_replace =
            run.is_destroy || run.settings.has(Edit::AllowReplace) || entries.iter().any(|entry| entry.allows_replace);
        let is_forced = entries.iter().any(|entry| entry.forces_destroy);
        let is_needed = thing.is(SECRET) && self.ledger.other_user_of(thing, run.who).is_some();
        let is_in_use = thing.is(IP_ADDRESS_POOL) && self.is_address_in_use;
        let rules = [
            (!is_announced, 1, "and the plan did not say so"),
            (!is_ours, 2, "which this state neither made nor imported"),
            (self.displaced.contains(&run.who), 3, "on another hub, without allow_cluster_change"),
            (is_deleted && is_protected, 3, "under deletion_protection"),
            (is_deleted && is_vital && !may_replace, 3, "without allow_replace"),
            (is_deleted && is_needed, 3, "which another cluster names"),
            (is_deleted && is_in_use && !is_forced, 3, "which a Service uses, without force_destroy"),
            (!is_deleted && thing.is_key(), 4, "though a key is made once"),
        ];
        rules.into_iter().filter(|(is_broken, ..)| *is_broken).map(|(_, rule, why)| (rule, why)).collect()
    }
}

fn loss(verb: &str, before: &Thing, after: &Value) -> Option<Loss> {
    let nodes = |pool: &Value| pool.number("/spec/replicas");
    match verb {
        // What is already being deleted, or has no nodes, cannot be lost.
        _ if !before.exists || before.object.is_terminating() => None,
        _ if before.is(NODE_POOL) && nodes(&before.object) == 0 => None,
        "delete" => Some(Loss::Deleted),
        _ if before.is(SECRET) && before.object["data"] != after["data"] => Some(Loss::Rewrote),
        _ if before.is(NODE_POOL) && nodes(after) < nodes(&before.object) => Some(Loss::Shrank),
        _ => None,
    }
}
