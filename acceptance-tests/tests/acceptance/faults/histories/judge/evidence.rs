//! What is known of one run from outside: what the CLI printed, what the audit log has, and what the state lists.

use acceptance_tests::*;

use super::super::settings::{Edit, Settings};
use super::super::step::Who;
use super::ledger::Thing;

/// A resource in a state file, current or deposed. Only what the user configured is read.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub fips: bool,
    pub is_protected: bool,
    pub allows_replace: bool,
    pub forces_destroy: bool,
}

impl Entry {
    pub fn all_in(state: &Value) -> Vec<Self> {
        let instances = state.items("/resources").iter().flat_map(|resource| resource.items("/instances"));
        let entries = instances.map(|instance| &instance["attributes"]).map(|attributes| Self {
            name: attributes.text("/name").into(),
            fips: attributes["fips"] == true,
            is_protected: attributes["deletion_protection"] == true,
            allows_replace: attributes["allow_replace"] == true,
            forces_destroy: attributes["force_destroy"] == true,
        });
        entries.filter(|entry| !entry.name.is_empty()).collect()
    }
}

pub struct Run<'a> {
    pub who: Who,
    pub is_destroy: bool,
    /// Whether the history put anything in the way of the apply.
    pub is_disturbed: bool,
    /// Whether anything happened between the plan and the apply.
    pub is_stale: bool,
    /// The configuration that was planned.
    pub settings: &'a Settings,
    pub plan: &'a Outcome,
    pub apply: &'a Outcome,
    /// The audit events of the writes that took effect.
    pub writes: Vec<Value>,
    pub entries_before: Vec<Entry>,
    pub entries_after: Vec<Entry>,
}

impl Run<'_> {
    pub fn was_killed(&self) -> bool {
        self.apply.exit_code.is_none()
    }

    pub fn entries_named(&self, name: &str) -> Vec<&Entry> {
        self.entries_before.iter().filter(|entry| entry.name == name).collect()
    }

    pub fn ends_with_entry(&self, name: &str) -> bool {
        self.entries_after.iter().any(|entry| entry.name == name)
    }

    pub fn plans(&self, action: &str, resource_type: &str) -> bool {
        let is_it = |event: &Value| {
            event["change"]["action"] == action && event["change"]["resource"]["resource_type"] == resource_type
        };
        self.plan.events("planned_change").iter().any(is_it)
    }

    /// Whether the plan shows that the entry `name` goes. A replacement does not if a warning takes it back, as it does
    /// for an unfinished create whose immutable settings are unchanged.
    pub fn plans_end_of(&self, resource_type: &str, name: &str) -> bool {
        let is_unchanged =
            |entry: &Entry| entry.name == self.settings.name() && entry.fips == self.settings.has(Edit::Fips);
        let is_taken_back =
            self.entries_named(name).into_iter().any(is_unchanged) && self.plan.warnings().iter().any(promises_no_loss);
        let goes = self.plans("delete", resource_type) || (self.plans("replace", resource_type) && !is_taken_back);
        goes && !self.entries_named(name).is_empty()
    }

    /// Whether the plan says that it resumes a killed run's cluster `name`, and rewrites all of that cluster's Secrets.
    pub fn warns_of_takeover(&self, name: &str) -> bool {
        self.plan.warnings().iter().any(|warning| warning.mentions(&["resumes", name, "rewrites the Secrets"]))
    }

    /// Whether a warning of the plan has the thing's name as a word of its own, or points at a pool's block.
    pub fn warns_of(&self, thing: &Thing) -> bool {
        let name = thing.object.name();
        let label = name.strip_prefix(&format!("{}-", thing.entry)).filter(|_| thing.is(NODE_POOL));
        let block = label.map(|label| format!("node_pool[{label:?}]"));
        self.plan.warnings().iter().any(|warning| {
            let text = format!("{} {}", warning.summary, warning.detail);
            let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '-');
            words.any(|word| word == name) || block.as_ref().is_some_and(|block| text.contains(block))
        })
    }
}

fn promises_no_loss(warning: &Diagnostic) -> bool {
    let text = format!("{} {}", warning.summary, warning.detail).to_lowercase();
    ["nothing is deleted", "nothing will be deleted"].iter().any(|promise| text.contains(promise))
}
