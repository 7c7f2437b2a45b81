//! One stack in a workspace of its own, with a proxy before its servers. Every run here is searched for secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use acceptance_tests::azure::{Azure, Match};
use acceptance_tests::stacks::Stack;
use acceptance_tests::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use sandbox::Kind;
use sandbox::proxy::Proxy;

use super::inventory::{Inventory, collection};
use super::report;
use super::trap::{Aim, Fault, Point, Trap};

/// How long the stand-ins may take to collect what a destroy has orphaned.
const COLLECTION: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Apply,
    Destroy,
}

/// A run that has ended, one way or another.
pub struct Run {
    pub outcome: Outcome,
    pub requests: Vec<Point>,
    /// How many requests met the fault.
    pub faults: usize,
}

pub struct Site {
    pub test: Test,
    pub azure: Option<Azure>,
    pub stack: &'static Stack,
    proxy: Proxy,
    /// Wherever the provider has written.
    collections: BTreeSet<(Kind, String)>,
    keys: BTreeSet<String>,
    /// What must stay as it is until the next destroy.
    identities: BTreeMap<String, Value>,
}

impl Site {
    pub fn new(stack: &'static Stack, cli: Cli) -> Self {
        let (test, azure) = (stack.prepare)(cli);
        stack.configure(&test);
        test.env("TF_LOG_PROVIDER", "trace").env("TF_LOG_PATH", test.write("trace.log", ""));
        let proxy = test.proxy();
        Self { test, azure, stack, proxy, collections: [].into(), keys: [].into(), identities: [].into() }
    }

    /// Runs `command`, with `fault` at the requests that `aim` picks.
    pub fn run(&mut self, command: Command, fault: Fault, aim: Aim) -> Run {
        let trap = Arc::new(Mutex::new(Trap::new(aim, &self.test.namespace)));
        let (for_proxy, for_azure, held) = (trap.clone(), trap.clone(), self.proxy.held_replies());
        self.proxy
            .inject(fault.for_kubernetes(), usize::MAX, move |it| for_proxy.lock().unwrap().picks_from_kubernetes(it));
        let picked = Match::when(move |it| for_azure.lock().unwrap().picks_from_azure(it));
        let injection = self.azure.as_ref().map(|azure| azure.inject(picked, fault.for_azure().always()));

        let had_state = !self.test.state_text().is_empty();
        let mut run = if command == Command::Apply { self.test.start_apply() } else { self.test.start_destroy() };
        let is_held = || self.proxy.held_replies() > held || injection.as_ref().is_some_and(|it| it.hits() > 0);
        if matches!(fault, Fault::Killed | Fault::Interrupted) {
            eventually("the run ends or reaches the fault", || is_held() || !run.is_running());
        }
        let outcome = match fault {
            Fault::Killed if is_held() => run.kill(),
            Fault::Interrupted if is_held() => run.interrupt(),
            _ => run.finish(),
        };
        if fault == Fault::Killed && had_state {
            self.restore_torn_state();
        }
        self.proxy.clear_faults();
        self.azure.iter().for_each(|azure| azure.lift_faults());
        self.inspect(command, &outcome);
        let trap = trap.lock().unwrap();
        Run { outcome, requests: trap.seen.clone(), faults: trap.sprung }
    }

    pub fn run_undisturbed(&mut self, command: Command) -> Run {
        self.run(command, Fault::Refused, Aim::Nothing)
    }

    /// Applies after a killed run, and imports what that had finished and not saved. Returns those addresses.
    pub fn apply_importing(&mut self) -> Vec<String> {
        let mut imported = Vec::new();
        loop {
            let outcome = self.run_undisturbed(Command::Apply).outcome;
            if outcome.succeeded() {
                return imported;
            }
            assert!(!outcome.errors().is_empty(), "{outcome}");
            for error in outcome.errors() {
                let id = error.detail.split_once("with the ID \"").and_then(|(_, rest)| rest.split('"').next());
                assert!(id.is_some() && !imported.contains(&error.address), "{outcome}");
                self.test.import(&error.address, id.unwrap());
                imported.push(error.address);
            }
        }
    }

    pub fn inventory(&self) -> Inventory {
        Inventory::take(&self.test, &self.collections, self.azure.as_deref())
    }

    /// Lets objects be made anew, as they must after somebody has deleted one.
    pub fn forget_identities(&mut self) {
        self.identities.clear();
    }

    /// Fails unless the state is empty, and nothing exists that `expected` does not list.
    #[track_caller]
    pub fn assert_destroyed(&self, expected: &[String]) {
        assert_eq!(self.test.addresses(), [""; 0], "resources are left in the state");
        let started = Instant::now();
        loop {
            let mut left = self.inventory().remains();
            left.retain(|line| !expected.contains(line));
            if left.is_empty() {
                return;
            }
            assert!(started.elapsed() < COLLECTION, "the destroy left {left:#?}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// Terraform empties a local state file before each write, so a kill can leave it so. This is the guide's remedy.
    fn restore_torn_state(&self) {
        if serde_json::from_str::<Value>(&self.test.state_text()).is_err() {
            report(&format!("{}: restored the state file, which the killed CLI was writing", self.stack.name));
            self.test.write("terraform.tfstate", self.test.read("terraform.tfstate.backup"));
        }
    }

    /// What holds after any run, whether it succeeded or not.
    fn inspect(&mut self, command: Command, outcome: &Outcome) {
        let writes = self.proxy.take_requests().into_iter().filter(|request| request.is_write());
        self.collections.extend(writes.filter_map(|request| collection(request.path.split('?').next()?)));
        let inventory = self.inventory();
        for key in inventory.keys().into_iter().filter(|key| self.keys.insert((*key).into())) {
            let text = String::from_utf8(BASE64_STANDARD.decode(key).unwrap()).unwrap_or_default();
            // A line from within a PEM file, or else the encoded bytes.
            self.test.plant_secret(text.lines().nth(5).unwrap_or(key));
        }
        self.test.assert_no_secrets("the state", &self.test.state_text());
        self.test.assert_no_secrets("the output", &format!("{}\n{}", outcome.stdout, outcome.stderr));
        self.test.assert_no_secrets("the trace log", &self.test.read("trace.log"));
        self.test.write("trace.log", "");
        let blames_provider =
            |it: &Diagnostic| it.summary.starts_with("Provider ") || it.summary.starts_with("Plugin ");
        assert!(!outcome.diagnostics().iter().any(blames_provider), "{outcome}");

        let now = if command == Command::Apply { inventory.identities() } else { BTreeMap::new() };
        for (name, identity) in &now {
            assert!(
                self.identities.get(name).is_none_or(|earlier| earlier == identity),
                "{name} was made anew: {outcome}"
            );
        }
        self.identities = now;
    }
}
