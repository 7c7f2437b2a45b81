//! Fails each request of a stack's create, update and destroy, and compares the result with that of a clean run.

use std::cell::RefCell;
use std::collections::BTreeMap;

use acceptance_tests::stacks::Stack;
use acceptance_tests::*;
use fastrand::Rng;

use super::site::{Command, Site};
use super::trap::{Aim, Fault, Point};
use super::{is_soak, report, run_trials, seed};

const PHASES: [&str; 3] = ["create", "update", "destroy"];
/// How many trials of one fault run at once in a soak.
const LANES: usize = 3;

/// What a run without faults does.
struct Reference {
    /// The requests of each phase.
    requests: [Vec<Point>; 3],
    /// What exists after the create and after the update.
    outlines: [Vec<String>; 2],
    remains: Vec<String>,
}

/// Where a fault has yet to strike, in each phase. The last comes first.
type Agenda = [Vec<Aim>; 3];

/// One life of a stack, with a fault in each phase.
#[derive(Debug)]
struct Trial {
    cli: Cli,
    fault: Fault,
    aims: [Vec<Aim>; 3],
}

/// What the trials of one fault have met.
#[derive(Default)]
struct Tally {
    /// The requests that met the fault, in each phase.
    points: [usize; 3],
    /// Requests that the clean run made and a trial did not, as when a wait was over sooner.
    missed: usize,
    /// What had to be imported, by the request at which the run was killed.
    imports: BTreeMap<String, Vec<String>>,
    failures: Vec<Trial>,
}

impl Tally {
    fn add(mut self, other: Self) -> Self {
        self.points.iter_mut().zip(other.points).for_each(|(sum, more)| *sum += more);
        self.missed += other.missed;
        self.imports.extend(other.imports);
        self.failures.extend(other.failures);
        self
    }
}

pub fn sweep(stack: &'static Stack, quick: &[Fault]) {
    let mut random = Rng::with_seed(seed());
    let reference = Reference::record(stack, Cli::BOTH[random.usize(..2)]);
    report(&format!("{}: requests in {PHASES:?}: {:?}", stack.name, reference.requests.each_ref().map(Vec::len)));
    let mut failures = Vec::new();
    for fault in faults(quick) {
        let name = format!("{} {fault:?}", stack.name);
        let lanes = deal(reference.agenda(fault, &mut random)).into_iter().map(|agenda| (agenda, random.fork()));
        let tally = std::thread::scope(|threads| {
            let (name, reference) = (&name, &reference);
            let lanes = lanes.map(|lane| threads.spawn(move || run_lane(name, stack, fault, reference, lane)));
            Vec::from_iter(lanes).into_iter().map(|lane| lane.join().unwrap()).fold(Tally::default(), Tally::add)
        });
        failures.extend(tally.failures);
        let Tally { points, missed, imports, .. } = tally;
        report(&format!("{name}: points in {PHASES:?}: {points:?}, and {missed} not reached"));
        imports.iter().for_each(|(aim, addresses)| report(&format!("{name}: imported {addresses:?} after {aim}")));
        assert_ne!(points, [0; 3], "{fault:?} never struck. These failed: {failures:#?}");
    }
    assert!(failures.is_empty(), "with HCP_SEED={}, these failed: {failures:#?}", seed());
}

/// Deals an agenda out in advance, so that a seed picks the same trials however fast each lane runs.
fn deal(agenda: Agenda) -> Vec<Agenda> {
    let lanes = if is_soak() { agenda.iter().map(Vec::len).max().unwrap_or(1).min(LANES) } else { 1 };
    let share = |lane| agenda.each_ref().map(|aims| aims.iter().skip(lane).step_by(lanes).cloned().collect());
    (0..lanes).map(share).collect()
}

fn run_lane(
    name: &str,
    stack: &'static Stack,
    fault: Fault,
    reference: &Reference,
    (agenda, mut random): (Agenda, Rng),
) -> Tally {
    let most = if is_soak() { agenda.iter().map(Vec::len).sum() } else { 1 };
    let (agenda, mut tally) = (RefCell::new(agenda), Tally::default());
    let trials = (0..most).take_while(|_| agenda.borrow().iter().any(|aims| !aims.is_empty()));
    let trials = trials.map(|_| Trial { cli: Cli::BOTH[random.usize(..2)], fault, aims: Default::default() });
    tally.failures =
        run_trials(name, trials, |trial| trial.run(stack, reference, &mut agenda.borrow_mut(), &mut tally));
    tally
}

/// Those that `HCP_FAULTS` names, or else all of them in a soak.
fn faults(quick: &[Fault]) -> Vec<Fault> {
    let all = [&Fault::PASSING[..], &Fault::FATAL].concat();
    let named =
        |name| *all.iter().find(|it| format!("{it:?}") == name).unwrap_or_else(|| panic!("{name} is none of {all:?}"));
    match std::env::var("HCP_FAULTS") {
        Ok(names) => names.split(',').map(named).collect(),
        Err(_) if is_soak() || quick.is_empty() => all,
        Err(_) => quick.into(),
    }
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

    /// A fault that passes meets every request in one trial. A fatal one meets each in turn, writes first.
    fn agenda(&self, fault: Fault, random: &mut Rng) -> Agenda {
        if Fault::PASSING.contains(&fault) {
            return [(); 3].map(|()| vec![Aim::Everything]);
        }
        self.requests.clone().map(|mut points| {
            // Concurrent requests arrive in any order, which must not change what a seed picks.
            points.sort();
            points.sort_by_cached_key(|point| (point.is_write(), random.u32(..)));
            points.into_iter().map(Aim::At).collect()
        })
    }
}

impl Trial {
    fn run(&mut self, stack: &'static Stack, reference: &Reference, agenda: &mut Agenda, tally: &mut Tally) {
        let mut site = Site::new(stack, self.cli);
        for (phase, edits) in [&[], stack.edits].into_iter().enumerate() {
            stack.edit(&site.test, edits);
            self.suffer(phase, Command::Apply, &mut site, &mut agenda[phase], tally);
            site.test.plan().assert_empty();
            assert_eq!(site.inventory().outline(), reference.outlines[phase], "after the {}", PHASES[phase]);
        }
        self.suffer(2, Command::Destroy, &mut site, &mut agenda[2], tally);
        site.assert_destroyed(&reference.remains);
    }

    /// Runs `command` into the fault, and then once more if that was fatal. A run that ended before it changed anything
    /// leaves all as it was, so the next point can be tried straight away.
    fn suffer(&mut self, phase: usize, command: Command, site: &mut Site, aims: &mut Vec<Aim>, tally: &mut Tally) {
        let state = site.test.state_text();
        let (aim, run) = loop {
            let aim = aims.pop().unwrap_or(Aim::Nothing);
            self.aims[phase].push(aim.clone());
            let run = site.run(command, self.fault, aim.clone());
            tally.points[phase] += run.faults;
            tally.missed += usize::from(run.faults == 0 && matches!(aim, Aim::At(_)));
            if run.outcome.succeeded() {
                return;
            }
            assert!(run.faults > 0 && Fault::FATAL.contains(&self.fault), "in the {}, {}", PHASES[phase], run.outcome);
            if run.requests.iter().any(Point::is_write) || site.test.state_text() != state {
                break (aim, run);
            }
        };
        if self.fault == Fault::Killed && command == Command::Apply {
            let imported = site.apply_importing();
            tally.imports.extend(
                (!imported.is_empty())
                    .then(|| (format!("{aim:?} in the {} on {:?}", PHASES[phase], self.cli), imported)),
            );
        } else {
            let again = site.run_undisturbed(command).outcome;
            assert!(again.succeeded(), "in the {}, {}\nand then {again}", PHASES[phase], run.outcome);
        }
    }
}
