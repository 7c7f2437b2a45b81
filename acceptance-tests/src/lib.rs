//! The harness of the acceptance tests. `README.md` shows how to write one.
//!
//! Whatever goes wrong here is a failed test, so the harness panics, with the CLI's own words, and returns no errors.

pub mod azure;
mod cli;
pub mod golden;
mod leaks;
mod outcome;
mod plan;
mod running;
pub mod stacks;
mod test;
mod workspace;

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use cli::Cli;
pub use leaks::{assert_no_secret, pull_secret};
pub use outcome::{Diagnostic, Outcome};
pub use plan::Plan;
pub use running::Running;
pub use sandbox::kinds::*;
pub use sandbox::{Object, SECRET_MARKER, Sandbox};
pub use serde_json::{Value, json};
pub use test::{RELEASE_IMAGE, Test, shared_sandbox};
pub use workspace::{PROVIDER_SOURCE, Workspace, provider_binary};

/// How long the harness waits for anything. It is generous, because it only matters to a test that fails.
const PATIENCE: Duration = Duration::from_secs(120);

/// Turns functions that take a [`Cli`] into the tests `<function>::terraform` and `<function>::tofu`.
#[macro_export]
macro_rules! on_both_clis {
    ($($test:ident),+ $(,)?) => {
        $(mod $test {
            #[test]
            fn terraform() {
                super::$test($crate::Cli::Terraform);
            }

            #[test]
            fn tofu() {
                super::$test($crate::Cli::Tofu);
            }
        })+
    };
}

/// Says that the running test is skipped, and why. Unlike `eprintln!`, this is not captured by the test runner.
pub fn report_skipped(why: &str) {
    let _ = writeln!(std::io::stderr(), "skipped {}: {why}", std::thread::current().name().unwrap_or("a test"));
}

/// A path under `HCP_UPSTREAM_DIR`. Without that variable, says that the test is skipped and returns `None`.
pub fn upstream(path: &str) -> Option<PathBuf> {
    let folder = sandbox::paths::upstream();
    if folder.is_none() {
        report_skipped("HCP_UPSTREAM_DIR is not set");
    }
    Some(folder?.join(path))
}

/// The objects of a YAML file under `HCP_UPSTREAM_DIR`. See [`upstream`].
pub fn upstream_objects(path: &str) -> Option<Vec<Value>> {
    let text = std::fs::read_to_string(upstream(path)?).unwrap_or_else(|error| panic!("reading {path}: {error}"));
    Some(serde_saphyr::from_str_multiple(&text).unwrap_or_else(|error| panic!("parsing {path}: {error}")))
}

/// A Debian program. If it is missing, says that the test is skipped.
pub fn system_program(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found =
        std::env::split_paths(&folders).chain(["/usr/sbin".into()]).map(|it| it.join(name)).find(|it| it.exists());
    if found.is_none() {
        report_skipped(&format!("{name} is not installed"));
    }
    found
}

/// Waits until `holds` is true.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}
