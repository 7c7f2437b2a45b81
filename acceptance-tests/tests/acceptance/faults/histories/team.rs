//! One workspace: its configuration, its state file and its CLI.

use acceptance_tests::*;
use sandbox::proxy::Proxy;
use sandbox::stand_ins::hypershift::step;
use sandbox::{ANY, Access, Credential};

use super::super::trap::{Aim, Fault, Trap};
use super::hub::token;
use super::settings::{ADDRESS, Edit, Settings};
use super::step::{Command, Mishap, Who};

const STATE_FILE: &str = "terraform.tfstate";
const PLAN_FILE: &str = "saved.tfplan";

pub struct Team {
    who: Who,
    pub test: Test,
    pub settings: Settings,
}

impl Team {
    pub fn new(who: Who, test: Test) -> Self {
        // The commands are short, so collecting garbage and spinning threads would take much of their time.
        test.env("GOGC", "off").env("GOMAXPROCS", "1");
        Self { who, test, settings: Settings::default() }
    }

    pub fn edit(&mut self, edit: Edit) {
        self.settings.toggle(edit);
        let variant = if self.settings.has(Edit::PullSecret) { "second" } else { "first" };
        self.test.env("TF_VAR_pull_secret", pull_secret(variant));
    }

    pub fn state(&self) -> Value {
        serde_json::from_str(&self.test.state_text()).unwrap_or_default()
    }

    pub fn set_state(&self, state: &Value) {
        self.test.write(STATE_FILE, if state.is_null() { String::new() } else { state.to_string() });
    }

    /// Writes what `taint` or `untaint` would, without the cost of starting the CLI.
    pub fn toggle_taint(&self) {
        let mut state = self.state();
        let resources = state.get_mut("resources").and_then(Value::as_array_mut).into_iter().flatten();
        let clusters = resources.filter(|resource| resource["type"] == "hcp_hosted_cluster");
        for instance in clusters.filter_map(|resource| resource["instances"].as_array_mut()).flatten() {
            if instance["deposed"].is_null() {
                instance.merge(&json!({"status": instance["status"].is_null().then_some("tainted")}));
            }
        }
        self.set_state(&state);
    }

    pub fn import(&self, hub: &Sandbox) -> Outcome {
        self.prepare(hub, Mishap::None);
        self.test.run(&["import", "-no-color", ADDRESS, &format!("{}/{}", self.test.namespace, self.settings.name())])
    }

    /// Saves a plan for an apply that will meet `mishap`.
    pub fn plan(&self, hub: &Sandbox, command: Command, mishap: Mishap) -> Outcome {
        self.prepare(hub, mishap);
        let replace = format!("-replace={ADDRESS}");
        let flag = match command {
            Command::Apply => "-refresh=true",
            Command::ApplyWithoutRefresh => "-refresh=false",
            Command::Replace => &replace,
            Command::RefreshOnly => "-refresh-only",
            Command::Destroy => "-destroy",
        };
        self.test.run(&["plan", "-json", "-out", PLAN_FILE, flag])
    }

    pub fn apply_saved_plan(&self, hub: &Sandbox, mishap: Mishap) -> Outcome {
        self.apply(hub, PLAN_FILE, mishap)
    }

    /// Cheaper than a saved plan, but the CLIs then mix the plan's warnings with those of the apply.
    pub fn plan_and_apply(&self, hub: &Sandbox, mishap: Mishap) -> Outcome {
        self.prepare(hub, mishap);
        self.apply(hub, "-auto-approve", mishap)
    }

    fn prepare(&self, hub: &Sandbox, mishap: Mishap) {
        self.test.config(self.settings.hcl(if mishap == Mishap::Timeout { "8s" } else { "20s" }));
        self.connect(hub.admin());
    }

    fn connect(&self, server: &Access) {
        self.test.connect(&server.with(Credential::Token(token(self.who))));
    }

    fn apply(&self, hub: &Sandbox, argument: &str, mishap: Mishap) -> Outcome {
        let before = self.state();
        self.connect(hub.admin());
        let start = || self.test.start(&["apply", "-json", argument]);
        let outcome = match mishap {
            Mishap::None => start().finish(),
            Mishap::Timeout => self.while_nothing_comes_up(hub, |_| start().finish()),
            Mishap::KilledWhileWaiting => self.while_nothing_comes_up(hub, |is_waiting| {
                let mut run = start();
                eventually("the run ends or waits", || is_waiting() || !run.is_running());
                run.kill()
            }),
            Mishap::Killed(writes) => self.with_fault(hub, Fault::Killed, writes, start),
            Mishap::Interrupted(writes) => self.with_fault(hub, Fault::Interrupted, writes, start),
            Mishap::Denied(writes) => self.with_fault(hub, Fault::Denied, writes, start),
        };
        // Terraform empties a local state file before it writes it. The guide's remedy is to copy the backup back.
        if outcome.exit_code.is_none() && self.state().is_null() {
            self.set_state(&before);
        }
        outcome
    }

    /// `run` gets a function that says whether a new cluster has come as far as it can.
    fn while_nothing_comes_up(&self, hub: &Sandbox, run: impl FnOnce(&dyn Fn() -> bool) -> Outcome) -> Outcome {
        let [clusters, pools] = [HOSTED_CLUSTER, NODE_POOL].map(|kind| hub.script(self.test.key(kind, ANY)));
        clusters.hold(step::AVAILABLE);
        pools.hold(step::MACHINES);
        let key = self.test.key(HOSTED_CLUSTER, self.settings.name());
        let is_pending = |cluster: &Value| cluster.condition("Available").is_some_and(|it| it["status"] == "False");
        let outcome = run(&|| hub.cached(&key).is_some_and(|cluster| is_pending(&cluster)));
        clusters.release(step::AVAILABLE);
        pools.release(step::MACHINES);
        outcome
    }

    fn with_fault(&self, hub: &Sandbox, fault: Fault, writes: usize, start: impl FnOnce() -> Running) -> Outcome {
        let proxy = Proxy::start(hub).unwrap();
        let mut trap = Trap::new(Aim::AtWrite(writes), &self.test.namespace);
        proxy.inject(fault.for_kubernetes(), 1, move |request| trap.picks_from_kubernetes(request));
        self.connect(proxy.access());
        let mut run = start();
        eventually("the run ends or reaches the fault", || proxy.held_replies() > 0 || !run.is_running());
        if fault == Fault::Killed { run.kill() } else { run.interrupt() }
    }
}
