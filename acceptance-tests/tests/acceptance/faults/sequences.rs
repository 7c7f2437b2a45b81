//! Random sequences of edits, outside changes, applies that finish or do not, and destroys.

use acceptance_tests::stacks::Stack;
use acceptance_tests::*;
use fastrand::Rng;

use super::inventory::OWNER;
use super::site::{Command, Site};
use super::trap::{Aim, Fault};
use super::{is_soak, run_trials, seed};

const STEPS: usize = 12;

pub fn sequences(stack: &'static Stack) {
    let seeds = (0..if is_soak() { 10 } else { 1 }).map(|index| seed().wrapping_add(index));
    let failures = run_trials(&format!("{} sequences", stack.name), seeds, |seed| {
        let mut random = Rng::with_seed(*seed);
        let site = Site::new(stack, Cli::BOTH[random.usize(..2)]);
        Sequence { site, random, edits: Vec::new(), history: Vec::new() }.run();
    });
    assert_eq!(failures, [0; 0], "the sequences of these seeds failed");
}

struct Sequence {
    site: Site,
    random: Rng,
    edits: Vec<&'static str>,
    history: Vec<String>,
}

impl Sequence {
    fn run(&mut self) {
        let before = self.site.inventory().remains();
        for _ in 0..STEPS {
            match self.random.u8(..12) {
                0..3 => self.edit(),
                3..5 => self.meddle(),
                5..8 => self.stumble(),
                8..11 => self.apply(),
                _ => self.destroy(&before),
            }
        }
        self.apply();
        self.destroy(&before);
    }

    fn edit(&mut self) {
        // An upgrade cannot be taken back.
        let is_on = |edit: &&str| self.random.bool() || (*edit == "upgrade" && self.edits.contains(edit));
        self.edits = self.site.stack.edits.iter().copied().filter(is_on).collect();
        self.site.stack.edit(&self.site.test, &self.edits);
        self.history.push(format!("edit to {:?}", self.edits));
        self.site.forget_identities();
    }

    /// Changes a setting behind the provider's back, or deletes a part that it may make again.
    fn meddle(&mut self) {
        let (inventory, sandbox) = (self.site.inventory(), self.site.test.sandbox());
        let Some(object) = self.random.choice(Vec::from_iter(inventory.marked())) else { return };
        let key = object.key();
        let changes = self.site.stack.outside_changes.iter().filter(|(kind, _)| *kind == key.kind);
        match self.random.choice(Vec::from_iter(changes)) {
            Some((_, patch)) if self.random.bool() => {
                self.history.push(format!("patch {key} with {patch}"));
                sandbox.patch(&key, &serde_json::from_str(patch).unwrap()).unwrap();
            }
            // A generated key is never made again.
            _ if !object.annotation(OWNER).is_empty() && object["data"]["key"].is_null() => {
                self.history.push(format!("delete {key}"));
                // A webhook may protect it.
                if sandbox.delete(&key).is_ok() {
                    eventually("it is gone", || sandbox.get(&key).unwrap().is_none());
                }
            }
            _ => {
                self.history.push(format!("strip the labels of {key}"));
                sandbox.patch(&key, &json!({"metadata": {"labels": {"team": null, "added": "outside"}}})).unwrap();
            }
        }
        self.site.forget_identities();
    }

    /// An apply that fails. Whatever follows must cope, except that only an apply can find what a killed run made.
    fn stumble(&mut self) {
        let (fault, aim) = (Fault::FATAL[self.random.usize(..3)], Aim::AtWrite(self.random.usize(..8)));
        self.history.push(format!("apply, {fault:?} {aim:?}"));
        let run = self.site.run(Command::Apply, fault, aim);
        assert!(run.faults > 0 || run.outcome.succeeded(), "{}", run.outcome);
        if fault == Fault::Killed && run.faults > 0 {
            self.site.apply_importing();
        }
    }

    fn apply(&mut self) {
        self.history.push("apply".into());
        let outcome = self.site.run_undisturbed(Command::Apply).outcome;
        assert!(outcome.succeeded(), "{outcome}");
        self.site.test.plan().assert_empty();
    }

    fn destroy(&mut self, before: &[String]) {
        self.history.push("destroy".into());
        let outcome = self.site.run_undisturbed(Command::Destroy).outcome;
        assert!(outcome.succeeded(), "{outcome}");
        let mut others = self.site.inventory();
        others.azure.clear();
        others
            .objects
            .retain(|object| !object["metadata"]["annotations"].to_string().contains("terraform-provider-hcp/"));
        self.site.assert_destroyed(&[before, &others.remains()].concat());
    }
}

impl Drop for Sequence {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The steps until then: {:#?}", self.history);
        }
    }
}
