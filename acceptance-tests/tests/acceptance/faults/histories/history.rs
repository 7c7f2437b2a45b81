//! Plays the steps of one seed, and puts every run before the judge.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use acceptance_tests::*;
use sandbox::stand_ins::metallb;

use super::choice;
use super::hub::{Hub, Hubs};
use super::judge::{Entry, Judge, Run, Titles};
use super::outsider::Outsider;
use super::settings::Settings;
use super::step::{Command, Meddling, Mishap, Step, Who};
use super::team::Team;

/// How long the operators get to finish what a step has set off. A cluster that lacks a Secret never settles.
const SETTLING: Duration = Duration::from_secs(5);

struct SavedPlan {
    /// Which step made it.
    index: usize,
    command: Command,
    settings: Settings,
    /// `None` if there was nothing to lose yet, so that the apply can make its own plan.
    outcome: Option<Outcome>,
}

pub struct History<'a> {
    hubs: &'a Hubs,
    hub: &'a Hub,
    steps: Vec<Step>,
    namespace: String,
    teams: BTreeMap<Who, Team>,
    outsider: Outsider<'a>,
    judge: Judge,
    saved_plans: BTreeMap<Who, SavedPlan>,
    /// Each workspace's state as it was before each of its runs, with what that state held.
    old_states: BTreeMap<Who, Vec<(Value, Titles)>>,
    transcript: Vec<String>,
}

impl<'a> History<'a> {
    pub fn new(hubs: &'a Hubs, seed: u64) -> Self {
        let (hub, cli) = (&*hubs.first, Cli::BOTH[usize::from(seed % 2 == 1)]);
        let test = Test::on(cli, hub.sandbox.clone());
        let namespace = test.namespace.clone();
        let teams = [(Who::B, test.sibling()), (Who::A, test)].map(|(who, test)| (who, Team::new(who, test)));
        Self {
            hubs,
            hub,
            steps: choice::steps(seed),
            outsider: Outsider::new(&hub.sandbox, &namespace),
            namespace,
            teams: teams.into(),
            judge: Judge::default(),
            saved_plans: BTreeMap::new(),
            old_states: BTreeMap::new(),
            transcript: vec![format!("On {}:", cli.program())],
        }
    }

    /// Panics at the first step that breaks a rule.
    pub fn play(&mut self) {
        for (index, step) in self.steps.clone().into_iter().enumerate() {
            self.transcript.push(format!("  {step:?}"));
            match step {
                Step::Edit(who, edit) => self.teams.get_mut(&who).unwrap().edit(edit),
                Step::ToggleTaint(who) => self.teams[&who].toggle_taint(),
                Step::Revert(who, versions) => self.revert(who, versions),
                Step::Import(who) => self.import(who),
                Step::Plan(who, command) => self.plan(who, command, index),
                Step::Apply(who, mishap) => self.apply(who, mishap, index),
                Step::Outsider(meddling) => self.meddle(meddling),
            }
        }
    }

    /// The steps so far, with what each run said and wrote.
    pub fn transcript(&self) -> String {
        self.transcript.join("\n")
    }

    pub fn summary(&self) -> String {
        let runs = self.old_states.values().map(Vec::len).sum::<usize>();
        format!("{} steps, {runs} runs, {} deletes and rewrites", self.steps.len(), self.judge.losses)
    }

    fn keep_state(&mut self, who: Who) {
        self.old_states.entry(who).or_default().push((self.teams[&who].state(), self.judge.titles()));
    }

    fn revert(&mut self, who: Who, versions: usize) {
        if let Some((state, titles)) = self.old_states.get(&who).and_then(|states| states.iter().nth_back(versions - 1))
        {
            self.teams[&who].set_state(state);
            self.judge.revert(who, titles);
        }
    }

    fn import(&mut self, who: Who) {
        self.keep_state(who);
        let team = &self.teams[&who];
        let (outcome, name) = (team.import(&self.hub.sandbox), team.settings.name());
        assert_eq!(self.hub.take_writes(&self.namespace), [Value::Null; 0], "an import wrote");
        if outcome.succeeded() {
            self.judge.observe(&self.hub.objects(&self.namespace));
            self.judge.import(who, name);
        } else {
            self.note(outcome.stderr.trim());
        }
    }

    fn plan(&mut self, who: Who, command: Command, index: usize) {
        // The timeouts are part of the plan.
        let mishap = self.steps[index..].iter().find_map(|step| match *step {
            Step::Apply(applier, mishap) if applier == who => Some(mishap),
            _ => None,
        });
        let team = &self.teams[&who];
        let is_opening = self.old_states.is_empty() && self.judge.has_seen_nothing();
        let outcome = (!is_opening).then(|| team.plan(&self.hub.sandbox, command, mishap.unwrap()));
        let plan = SavedPlan { index, command, settings: team.settings.clone(), outcome };
        if let Some(outcome) = &plan.outcome {
            outcome.events("planned_change").iter().for_each(|event| self.note(event.text("/@message")));
            self.note_diagnostics(outcome);
            assert_eq!(self.hub.take_writes(&self.namespace), [Value::Null; 0], "a plan wrote");
            assert_lawful(&Judge::plan(command == Command::Destroy, outcome));
        }
        if plan.outcome.as_ref().is_none_or(Outcome::succeeded) {
            self.saved_plans.insert(who, plan);
        }
    }

    fn apply(&mut self, who: Who, mishap: Mishap, index: usize) {
        let Some(plan) = self.saved_plans.remove(&who) else { return };
        self.keep_state(who);
        self.judge.observe(&self.hub.objects(&self.namespace));
        let team = &self.teams[&who];
        let entries_before = Entry::all_in(&team.state());
        let outcome = match plan.outcome {
            Some(_) => team.apply_saved_plan(&self.hub.sandbox, mishap),
            None => team.plan_and_apply(&self.hub.sandbox, mishap),
        };
        let run = Run {
            who,
            is_destroy: plan.command == Command::Destroy,
            is_disturbed: mishap != Mishap::None,
            is_stale: index > plan.index + 1,
            settings: &plan.settings,
            plan: plan.outcome.as_ref().unwrap_or(&outcome),
            apply: &outcome,
            writes: self.hub.take_writes(&self.namespace),
            entries_before,
            entries_after: Entry::all_in(&team.state()),
        };
        self.note_run(&run);
        self.settle();
        let breaches = self.judge.run(&run, &self.hub.objects(&self.namespace));
        assert_lawful(&breaches);
    }

    fn meddle(&mut self, meddling: Meddling) {
        match meddling {
            Meddling::MakeNamesake => self.outsider.make_namesake(),
            Meddling::AddPool => self.outsider.add_pool(),
            Meddling::SharePullSecret => self.outsider.share_pull_secret(),
            Meddling::UseAddress => self.outsider.use_address(),
            Meddling::Lose(portion) => self.outsider.lose(portion),
            Meddling::Restore(portion) => {
                self.outsider.restore(portion).iter().for_each(|(old, new)| self.judge.restore(old, new));
            }
            Meddling::ChangeHub => self.change_hub(),
        }
        self.settle();
        self.judge.observe(&self.hub.objects(&self.namespace));
    }

    fn change_hub(&mut self) {
        let second = &*self.hubs.second;
        if !std::ptr::eq(self.hub, second) {
            self.outsider.back_up();
            let labels = json!({"metadata": {"labels": {metallb::INSTALLED_LABEL: "true"}}});
            second.sandbox.create(&NAMESPACE.key("", &self.namespace).object(labels)).unwrap();
            (self.hub, self.outsider.hub) = (second, &second.sandbox);
            self.judge.change_hub();
        }
    }

    /// Waits until the clusters have come up, and the garbage is collected.
    fn settle(&self) {
        let cached = |kind| self.hub.sandbox.cached_list(kind, &self.namespace);
        let is_settled = || {
            let (clusters, secrets) = (cached(HOSTED_CLUSTER), cached(SECRET));
            let is_up = |cluster: &Value| cluster.is_true("Available") && !cluster.is_terminating();
            let lacks_secrets = |cluster: &Value| {
                cluster.condition("ReconciliationSucceeded").is_some_and(|it| it["status"] == "False")
            };
            let exists = |owner: &Value| clusters.iter().any(|cluster| owner["uid"] == cluster.uid());
            clusters.iter().all(|cluster| is_up(cluster) || (lacks_secrets(cluster) && !cluster.is_terminating()))
                && cached(NODE_POOL).iter().all(|pool| !pool.is_terminating())
                && secrets.iter().flat_map(|secret| secret.items("/metadata/ownerReferences")).all(exists)
        };
        let started = Instant::now();
        loop {
            // The cache may be behind the step's last write, so the first look also comes after a pause.
            std::thread::sleep(Duration::from_millis(150));
            if is_settled() || started.elapsed() > SETTLING {
                return;
            }
        }
    }

    fn note(&mut self, line: &str) {
        self.transcript.push(format!("      {}", line.replace('\n', " ")));
    }

    fn note_diagnostics(&mut self, outcome: &Outcome) {
        for Diagnostic { is_error, summary, detail, .. } in outcome.diagnostics() {
            self.note(&format!("{}: {summary}. {detail}", if is_error { "Error" } else { "Warning" }));
        }
    }

    fn note_run(&mut self, run: &Run) {
        for write in &run.writes {
            let words = ["/verb", "/objectRef/resource", "/objectRef/name"].map(|path| write.text(path));
            self.note(&words.join(" "));
        }
        self.note_diagnostics(run.apply);
        self.note(&format!("exit code {:?}, state {:?}", run.apply.exit_code, run.entries_after));
    }
}

fn assert_lawful(breaches: &[String]) {
    assert!(breaches.is_empty(), "{}", breaches.join("\n"));
}
