//! Fails each request of a stack's create, update and destroy, and compares the result with that of a clean run.

use std::collections::{BTreeMap, BTreeSet};

use acceptance_tests::*;
use fastrand::Rng;

use super::site::{Command, Site};
use super::stacks::Stack;
use super::trap::{Aim, Fault, Point};
use super::{is_soak, report, run_trials, seed};

const PHASES: [&str; 3] = ["create", "update", "destroy"];

/// What a run without faults does.
struct Reference {
    /// The requests of each phase.
    requests: [Vec<Point>; 3],
    /// What exists after the create and after the update.
    outlines: [Vec<String>; 2],
    remains: Vec<String>,
}

/// One life of a stack, with a fault in each phase.
#[derive(Debug)]
struct Trial {
    cli: Cli,
    fault: Fault,
    aims: [Aim; 3],
}

/// Prints itself when the sweep ends, whether that failed or not.
struct Tally {
    stack: &'static str,
    /// The requests that met each fault, in each phase.
    points: BTreeMap<Fault, [usize; 3]>,
    /// Requests that the clean run made and a trial did not, as when a wait was over sooner.
    missed: usize,
    imports: BTreeSet<String>,
}

pub fn sweep(stack: &'static Stack) {
    let mut random = Rng::with_seed(seed());
    let reference = Reference::record(stack, Cli::BOTH[random.usize(..2)]);
    report(&format!("{}: requests in {PHASES:?}: {:?}", stack.name, reference.requests.each_ref().map(Vec::len)));
    let mut trials = reference.trials(&mut random);
    if let Ok(chosen) = std::env::var("HCP_FAULTS") {
        trials.retain(|trial| chosen.split(',').any(|name| name == format!("{:?}", trial.fault)));
        assert!(!trials.is_empty(), "HCP_FAULTS names none of {:?} and {:?}", Fault::PASSING, Fault::FATAL);
    } else if !is_soak() {
        let mut wanted = stack.quick_faults.to_vec();
        trials.retain(|trial| wanted.extract_if(.., |fault| *fault == trial.fault).count() > 0);
    }
    let mut tally = Tally { stack: stack.name, points: BTreeMap::new(), missed: 0, imports: BTreeSet::new() };
    run_trials(stack.name, &trials, |trial| trial.run(stack, &reference, &mut tally));
    assert!(tally.points.values().all(|points| *points != [0; 3]), "a fault never struck: {:?}", tally.points);
}

impl Reference {
    /// This run also logs all that the CLI can, and saves its plans, for the search for secrets.
    fn record(stack: &'static Stack, cli: Cli) -> Self {
        let mut site = Site::new(stack, cli);
        site.test.env("TF_LOG", "trace");
        let before = site.inventory().azure;
        let mut apply = |edits| {
            stack.edit(&site.test, edits);
            let plan = site.test.plan().unpacked();
            let run = site.run_undisturbed(Command::Apply);
            run.outcome.expect_success();
            site.test.assert_no_secrets("a plan file", &plan);
            (run.requests, site.inventory().outline())
        };
        let (create, update) = (apply(&[]), apply(stack.edits));
        assert!(!create.1.is_empty(), "the inventory misses what the stack makes");
        let destroy = site.run_undisturbed(Command::Destroy);
        destroy.outcome.expect_success();
        eventually("nothing of the provider's is left", || site.inventory().marked().next().is_none());
        assert_eq!(Vec::from_iter(site.inventory().azure.keys()), Vec::from_iter(before.keys()));
        let remains = site.inventory().remains();
        Self { requests: [create.0, update.0, destroy.requests], outlines: [create.1, update.1], remains }
    }

    /// A fault that passes meets every request in one trial. A fatal one needs a trial for each, and writes come first.
    fn trials(&self, random: &mut Rng) -> Vec<Trial> {
        let mut plans = Vec::from(Fault::PASSING.map(|fault| (fault, [const { Aim::Everything }; 3])));
        let orders = Fault::FATAL.map(|_| {
            self.requests.clone().map(|mut points| {
                // Concurrent requests arrive in any order, which must not change what a seed picks.
                points.sort();
                points.sort_by_cached_key(|point| (!point.is_write(), random.u32(..)));
                points
            })
        });
        for index in 0..self.requests.iter().map(Vec::len).max().unwrap_or_default() {
            let aim = |points: &Vec<Point>| points.get(index).cloned().map_or(Aim::Nothing, Aim::At);
            plans.extend(Fault::FATAL.into_iter().zip(orders.iter().map(|order| order.each_ref().map(aim))));
        }
        plans.into_iter().map(|(fault, aims)| Trial { cli: Cli::BOTH[random.usize(..2)], fault, aims }).collect()
    }
}

impl Trial {
    fn run(&self, stack: &'static Stack, reference: &Reference, tally: &mut Tally) {
        let mut site = Site::new(stack, self.cli);
        for (phase, edits) in [&[], stack.edits].into_iter().enumerate() {
            stack.edit(&site.test, edits);
            self.suffer(phase, Command::Apply, &mut site, tally);
            site.test.plan().assert_empty();
            assert_eq!(site.inventory().outline(), reference.outlines[phase], "after the {}", PHASES[phase]);
        }
        self.suffer(2, Command::Destroy, &mut site, tally);
        site.assert_destroyed(&reference.remains);
    }

    /// Runs `command` into the fault, and then once more if that was fatal.
    fn suffer(&self, phase: usize, command: Command, site: &mut Site, tally: &mut Tally) {
        let aim = &self.aims[phase];
        let run = site.run(command, self.fault, aim.clone());
        tally.points.entry(self.fault).or_default()[phase] += run.faults;
        tally.missed += usize::from(run.faults == 0 && matches!(aim, Aim::At(_)));
        if run.outcome.succeeded() {
            return;
        }
        assert!(run.faults > 0 && Fault::FATAL.contains(&self.fault), "in the {}, {}", PHASES[phase], run.outcome);
        if self.fault == Fault::Killed && command == Command::Apply {
            tally.imports.extend(site.apply_importing().iter().map(|address| format!("{address} after {aim:?}")));
        } else {
            let again = site.run_undisturbed(command).outcome;
            assert!(again.succeeded(), "in the {}, {}\nand then {again}", PHASES[phase], run.outcome);
        }
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let Self { stack, points, missed, imports } = self;
        report(&format!("{stack}: points in {PHASES:?}: {points:?}, and {missed} not reached"));
        imports.iter().for_each(|import| report(&format!("{stack}: imported {import}")));
    }
}
