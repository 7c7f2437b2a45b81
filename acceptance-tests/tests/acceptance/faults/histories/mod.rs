//! Random histories of two workspaces and an outsider who use the same names, judged by the API server's audit log.

mod choice;
mod history;
mod hub;
mod judge;
mod outsider;
mod settings;
mod step;
mod team;

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use history::History;
use hub::Hubs;

use super::{is_soak, number, seed};

/// The seeds that `make test` plays. Release 0.1.0 loses something in each of the first three. A change to
/// [`choice`] gives every seed another meaning.
const SAMPLE: [u64; 7] = [167, 702, 800, 44, 193, 496, 796];
const SOAK_COUNT: u64 = 1000;
/// A history spends most of its time waiting for a timeout or an operator.
const AT_ONCE: usize = 8;
/// Histories leave their objects behind, so the hubs are started afresh after this many.
const PER_HUB: usize = 200;

#[test]
fn nothing_is_lost_in_any_history() {
    let count = number("HCP_HISTORIES").or(is_soak().then_some(SOAK_COUNT));
    let seeds = count.map_or(SAMPLE.to_vec(), |count| (0..count).map(|index| seed().wrapping_add(index)).collect());
    let tally = Mutex::new(Tally { is_shown: count.is_some(), ..Tally::default() });
    for batch in seeds.chunks(PER_HUB) {
        let (hubs, queue) = (Hubs::default(), Mutex::new(batch.iter().copied()));
        let next_seed = || queue.lock().unwrap().next();
        std::thread::scope(|scope| {
            for _ in 0..AT_ONCE {
                scope.spawn(|| std::iter::from_fn(next_seed).for_each(|seed| play(&hubs, seed, &tally)));
            }
        });
    }
    let failed = tally.into_inner().unwrap().failed;
    assert_eq!(failed, [0; 0], "these seeds failed. HCP_HISTORIES=1 HCP_SEED=<seed> replays one");
}

#[derive(Default)]
struct Tally {
    /// Whether every history gets a line, or only one that fails.
    is_shown: bool,
    played: usize,
    failed: Vec<u64>,
}

fn play(hubs: &Hubs, seed: u64, tally: &Mutex<Tally>) {
    let mut history = History::new(hubs, seed);
    let failure = catch_unwind(AssertUnwindSafe(|| history.play())).err();
    let mut tally = tally.lock().unwrap();
    tally.played += 1;
    tally.failed.extend(failure.is_some().then_some(seed));
    let progress = format!("history {} ({} failed), seed {seed}", tally.played, tally.failed.len());
    let text = match failure {
        None if tally.is_shown => format!("{progress}: passed, {}\n", history.summary()),
        None => return,
        Some(panic) => {
            let cause = panic.downcast_ref::<String>().map_or("", String::as_str);
            format!("{progress}: FAILED\n{}\n{cause}\n", history.transcript())
        }
    };
    // This gets past the test runner's capture, so that a run that is stopped has still reported.
    let _ = std::io::stderr().write_all(text.as_bytes());
}
