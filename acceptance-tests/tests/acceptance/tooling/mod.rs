//! The programs behind `make test`, `make upstream` and `make test-live`.

mod live;
mod runner;
mod upstream;

use std::process::Command;

/// One of `scripts/`, with no proxy and none of the project's variables.
fn script(name: &str) -> Command {
    let mut command = Command::new("python3");
    command.arg(sandbox::paths::repository().join("scripts").join(name));
    command.env("no_proxy", "*").env_remove("HCP_UPSTREAM_DIR").env_remove("CARGO_TARGET_DIR");
    command
}
