//! Nothing is lost, duplicated or leaked under faults. `docs/guides/fault-testing.md` has the method.
//!
//! `make test` runs a seeded sample, and `make soak` the whole.

mod aftermath;
mod inventory;
mod sequences;
mod site;
mod stacks;
mod states;
mod sweep;
mod trap;

use std::env;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

fn is_soak() -> bool {
    env::var("HCP_SOAK").is_ok_and(|value| value == "1")
}

fn number(variable: &str) -> Option<u64> {
    let text = env::var(variable).ok().filter(|text| !text.is_empty())?;
    Some(text.parse().unwrap_or_else(|_| panic!("{variable} is not a number")))
}

fn seed() -> u64 {
    number("HCP_SEED").unwrap_or(1)
}

/// Prints past the test runner's capture.
fn report(line: &str) {
    if is_soak() {
        let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
    }
}

/// Runs `trials` until they or `HCP_SOAK_SECONDS` run out. One that fails does not hide the rest.
fn run_trials<T: std::fmt::Debug>(name: &str, trials: &[T], mut run: impl FnMut(&T)) {
    let (started, limit) = (Instant::now(), number("HCP_SOAK_SECONDS").map_or(Duration::MAX, Duration::from_secs));
    let (mut ran, mut failures) = (0, Vec::new());
    for trial in trials.iter().take_while(|_| started.elapsed() < limit) {
        ran += 1;
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| run(trial))) {
            report(&format!("{name}: FAILED {trial:?}\n{}", panic.downcast_ref::<String>().map_or("", String::as_str)));
            failures.push(trial);
        }
    }
    report(&format!(
        "{name}: {ran} of {} trials in {:.0?}, {} failed",
        trials.len(),
        started.elapsed(),
        failures.len()
    ));
    assert!(failures.is_empty(), "with HCP_SEED={}, these failed: {failures:#?}", seed());
}
