//! Nothing is lost, duplicated or leaked under faults. `docs/guides/fault-testing.md` has the method.
//!
//! `make test` runs a seeded sample, and `make soak` the whole.

mod aftermath;
mod histories;
mod inventory;
mod sequences;
mod site;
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
fn run_trials<T: std::fmt::Debug>(name: &str, trials: impl Iterator<Item = T>, mut run: impl FnMut(&mut T)) -> Vec<T> {
    let (started, limit) = (Instant::now(), number("HCP_SOAK_SECONDS").map_or(Duration::MAX, Duration::from_secs));
    let (mut ran, mut failures) = (0, Vec::new());
    for mut trial in trials.take_while(|_| started.elapsed() < limit) {
        ran += 1;
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| run(&mut trial))) {
            report(&format!("{name}: FAILED {trial:?}\n{}", panic.downcast_ref::<String>().map_or("", String::as_str)));
            failures.push(trial);
        }
    }
    report(&format!("{name}: {ran} trials in {:.0?}, {} failed", started.elapsed(), failures.len()));
    failures
}

/// Gives a stack its tests. Outside a soak, they run one trial of each of the faults that follow.
macro_rules! test_stack {
    ($(#[$attribute:meta])? $name:ident: $stack:ident $(, $quick:ident)*) => {
        mod $name {
            use acceptance_tests::stacks::$stack;

            #[test]
            $(#[$attribute])?
            fn converges_whichever_request_fails() {
                super::sweep::sweep(&$stack, &[$(super::trap::Fault::$quick),*]);
            }

            #[test]
            $(#[$attribute])?
            fn converges_after_any_sequence() {
                super::sequences::sequences(&$stack);
            }
        }
    };
}

test_stack!(kubevirt: KUBEVIRT, Lost, Killed, Denied);
test_stack!(metallb: METALLB_STACK, Refused, Status429, Status500, Interrupted);
test_stack!(#[ignore = "it is part of `make soak`"] platform: PLATFORM);
test_stack!(#[ignore = "it is part of `make soak`"] hub: HUB);
test_stack!(#[ignore = "it is part of `make soak`"] dpf: DPF);
test_stack!(#[ignore = "it is part of `make soak`"] azure: AZURE);
test_stack!(#[ignore = "it is part of `make soak`"] upi: UPI);
