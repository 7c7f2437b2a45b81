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
pub use test::{RELEASE_IMAGE, Test, sandbox_without_clusters, shared_sandbox};
pub use workspace::{PROVIDER_SOURCE, Workspace, built, provider_binary};

/// How long the harness waits for anything. It is generous, because it only matters to a test that fails.
const PATIENCE: Duration = Duration::from_secs(120);

/// Turns functions that take a [`Cli`] into the tests `<function>::terraform` and `<function>::tofu`. An attribute before
/// a name, such as `#[ignore = "needs upstream/golden"]`, is given to both tests.
#[macro_export]
macro_rules! on_both_clis {
    ($($(#[$attribute:meta])* $test:ident),+ $(,)?) => {
        $(mod $test {
            #[test]
            $(#[$attribute])*
            fn terraform() {
                super::$test($crate::Cli::Terraform);
            }

            #[test]
            $(#[$attribute])*
            fn tofu() {
                super::$test($crate::Cli::Tofu);
            }
        })+
    };
}

/// The objects of one of upstream's YAML files. Panics if the file is missing: see [`upstream_files`].
#[track_caller]
pub fn upstream_objects(path: &str) -> Vec<Value> {
    let text = upstream_files::text(path);
    serde_saphyr::from_str_multiple(&text).unwrap_or_else(|error| panic!("parsing {path}: {error}"))
}

/// A program that the system's packages supply. Panics if it is missing, so that a test cannot pass without it.
#[track_caller]
pub fn system_program(name: &str) -> PathBuf {
    find_system_program(name).unwrap_or_else(|| {
        panic!("{name} is not installed. A test that runs it must be marked #[ignore = \"needs {name}\"]")
    })
}

/// For the benchmark, which measures what it can. Tests call [`system_program`].
pub fn find_system_program(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&folders).chain(["/usr/sbin".into()]);
    folders.map(|folder| folder.join(name)).find(|path| path.exists())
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
