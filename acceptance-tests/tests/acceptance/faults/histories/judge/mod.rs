//! Judges runs by the six rules under "Histories" in `docs/guides/fault-testing.md`. It shares no code with the
//! provider, and reads neither its annotations nor the `ownership` in a state.

mod evidence;
mod ledger;
mod writes;

use std::collections::BTreeSet;

use acceptance_tests::*;
pub use evidence::{Entry, Run};
use ledger::{Ledger, Thing};
pub use ledger::{PRECIOUS_KINDS, cluster_name_of};

use super::settings::Edit;
use super::step::Who;

#[derive(Default)]
pub struct Judge {
    ledger: Ledger,
    /// Whether a Service has an address from the address pool.
    is_address_in_use: bool,
    /// The workspaces whose state was written against the previous hub, and that have not accepted the change.
    displaced: BTreeSet<Who>,
    /// The workspaces that have imported a cluster and not written since. Nobody else can know that they hold it.
    silent_importers: BTreeSet<Who>,
    breaches: Vec<String>,
    /// How many deletes and rewrites have been judged.
    pub losses: usize,
}

/// The ledger as it was when a state was saved.
pub struct Titles(Vec<Thing>);

impl Judge {
    pub fn has_seen_nothing(&self) -> bool {
        self.ledger.things.is_empty()
    }

    pub fn observe(&mut self, objects: &[Value]) {
        self.ledger.observe(objects);
        self.is_address_in_use = objects.iter().any(|it| !it.items("/status/loadBalancer/ingress").is_empty());
    }

    pub fn restore(&mut self, old_uid: &str, new_uid: &str) {
        if let Some(index) = self.ledger.position(old_uid) {
            self.ledger.things[index].object["metadata"]["uid"] = json!(new_uid);
        }
    }

    pub fn import(&mut self, who: Who, name: &str) {
        // An import brings no pools of the outsider's: the configuration has to adopt each.
        let imported = self.ledger.under(name).filter(|thing| !(thing.is(NODE_POOL) && thing.maker.is_none()));
        imported.for_each(|thing| thing.grant(who));
        self.silent_importers.insert(who);
    }

    pub fn change_hub(&mut self) {
        self.displaced = self.ledger.things.iter().filter(|it| it.exists).flat_map(|it| it.holders.clone()).collect();
    }

    pub fn titles(&self) -> Titles {
        Titles(self.ledger.things.clone())
    }

    /// An old state has what it had then, and the parts that have been made for that since. If a later run has resumed
    /// a create, the old state cannot tell that run from another workspace's, and need not remember the thing.
    pub fn revert(&mut self, who: Who, titles: &Titles) {
        self.displaced.remove(&who);
        self.ledger.things.iter_mut().for_each(|thing| thing.revoke(who));
        for (thing, then) in self.ledger.things.iter_mut().zip(&titles.0) {
            thing.owners.extend(then.owners.get(&who));
            thing.holders.extend(then.holders.get(&who).filter(|_| then.creates == thing.creates));
        }
        self.ledger.join_parts();
    }

    /// The rules that a plan has broken.
    pub fn plan(is_destroy: bool, plan: &Outcome) -> Vec<String> {
        let mut breaches = Vec::from_iter(blame_of_provider(plan));
        let says_how = |error: &Diagnostic| error.mentions(&["-refresh=false"]) || names_a_control(error);
        if is_destroy && !plan.errors().iter().all(says_how) {
            breaches.push("Rule 6: the plan of a destroy failed, and did not say how to destroy regardless".into());
        }
        breaches
    }

    /// The rules that an apply has broken. `objects` are those that exist after it.
    pub fn run(&mut self, run: &Run, objects: &[Value]) -> Vec<String> {
        if run.settings.has(Edit::AllowClusterChange) {
            self.displaced.remove(&run.who);
        }
        if !run.writes.is_empty() {
            self.silent_importers.remove(&run.who);
        }
        run.writes.iter().for_each(|event| self.write(run, event));
        self.observe(objects);
        self.check_memory(run);
        let is_blocked = run.is_destroy && !run.is_disturbed && !run.apply.errors().iter().all(names_a_control);
        if is_blocked {
            self.breaches.push("Rule 6: a destroy failed, and named no control that would let it run".into());
        }
        // This is how the CLI refuses a saved plan when a Secret has come to differ since, or a killed run has taken the name.
        let refuses_stale_plan =
            |error: &Diagnostic| run.is_stale && ["secrets_revision", ".drift"].iter().any(|it| error.mentions(&[it]));
        if !run.apply.errors().iter().any(refuses_stale_plan) {
            self.breaches.extend(blame_of_provider(run.apply));
        }
        self.breaches.dedup();
        std::mem::take(&mut self.breaches)
    }

    /// An entry stays as long as anything of it exists. What is under no entry any more is no longer the workspace's.
    fn check_memory(&mut self, run: &Run) {
        let who = run.who;
        if self.displaced.contains(&who) && run.entries_before.iter().any(|entry| !run.ends_with_entry(&entry.name)) {
            self.breaches.push("Rule 5: an entry was dropped on another hub, without allow_cluster_change".into());
        }
        for index in 0..self.ledger.things.len() {
            let thing = &self.ledger.things[index];
            if run.ends_with_entry(&thing.entry) {
                continue;
            }
            // An import may take a Secret for one that the cluster only refers to.
            let is_spared = thing.is_part() && (thing.maker != Some(who) || self.is_needed_by_others(index, who));
            // A saved plan that found nothing left has dropped the entry, whatever has been restored since.
            let was_gone = run.is_stale && run.plans("create", thing.resource_type());
            if thing.exists && thing.holders.contains(&who) && !is_spared && !was_gone && !run.was_killed() {
                self.breaches.push(format!("Rule 5: {} exists, and {who:?}'s state has forgotten it", thing.label()));
            }
            let thing = &mut self.ledger.things[index];
            thing.is_left_by_kill |= run.was_killed() && thing.owners.contains(&who);
            thing.revoke(who);
        }
    }

    fn is_needed_by_others(&self, index: usize, who: Who) -> bool {
        self.ledger.other_user_of(&self.ledger.things[index], who).is_some()
    }
}

fn names_a_control(error: &Diagnostic) -> bool {
    ["deletion_protection", "force_destroy", "allow_cluster_change"].iter().any(|control| error.mentions(&[control]))
}

fn blame_of_provider(outcome: &Outcome) -> Option<String> {
    let blames = |error: &Diagnostic| error.summary.starts_with("Provider ") || error.summary.starts_with("Plugin ");
    // A kill may reach the provider a moment before the CLI.
    let error = outcome.errors().into_iter().find(blames).filter(|_| outcome.exit_code.is_some())?;
    Some(format!("The CLI blames the provider: {}", error.summary))
}
