//! Takes one contender through plan, apply, no-op plan and destroy.

use std::time::Duration;

use acceptance_tests::Workspace;
use anyhow::{Result, ensure};

use crate::usage::{self, Samples, Usage};

/// The name of each phase, and its command. The no-op plan fails if it finds a change.
pub const PHASES: [(&str, &[&str]); 4] = [
    ("plan", &["plan"]),
    ("apply", &["apply", "-auto-approve"]),
    ("no-op plan", &["plan", "-detailed-exitcode"]),
    ("destroy", &["destroy", "-auto-approve"]),
];

#[derive(Clone, Copy, Default)]
pub struct Phase {
    pub time: Duration,
    pub requests: usize,
    pub cli: Usage,
    pub provider: Usage,
}

#[derive(Clone, Copy, Default)]
pub struct Measurement {
    pub phases: [Phase; 4],

    /// In bytes, after apply.
    pub state: Option<u64>,
}

impl Measurement {
    /// The peak memory of the provider, and that of the CLI.
    pub fn memory(&self) -> [Option<u64>; 2] {
        [self.phases.map(|it| it.provider.memory), self.phases.map(|it| it.cli.memory)]
            .map(|peaks| peaks.into_iter().flatten().max())
    }
}

/// Runs the CLI as a user does: after a real `init`, with TLS to the provider and the default parallelism.
/// `take_requests` counts the requests since it was last called.
pub fn configuration(workspace: &Workspace, take_requests: &dyn Fn() -> usize) -> Result<Measurement> {
    workspace.install_as_a_user();
    let mut measurement = Measurement::default();
    for (phase, (name, command)) in measurement.phases.iter_mut().zip(PHASES) {
        take_requests();
        let mut running = workspace.start(&[command, &["-no-color"]].concat());
        let (pid, mut cli, mut provider) = (running.pid().to_string(), Samples::default(), Samples::default());
        for tick in 0_u64.. {
            if !running.is_running() {
                break;
            }
            if tick % 10 == 0 {
                cli.take(&pid);
                usage::providers(&pid).iter().for_each(|pid| provider.take(pid));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        let outcome = running.finish();
        ensure!(outcome.succeeded(), "{outcome}");
        *phase =
            Phase { time: outcome.elapsed, requests: take_requests(), cli: cli.usage(), provider: provider.usage() };
        if name == "apply" {
            measurement.state = Some(workspace.state_text().len() as u64);
        }
    }
    Ok(measurement)
}

/// Each phase's median by time, over `runs` runs.
pub fn repeat(runs: usize, mut run: impl FnMut() -> Result<Measurement>) -> Result<Measurement> {
    let mut all = (0..runs).map(|_| run()).collect::<Result<Vec<_>>>()?;
    let phases = std::array::from_fn(|phase| {
        all.sort_by_key(|it| it.phases[phase].time);
        all[runs / 2].phases[phase]
    });
    Ok(Measurement { phases, state: all[0].state })
}
