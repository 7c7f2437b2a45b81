//! Where the repository, the fetched tools and upstream's files are.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// The root of the repository that this code was built from.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is two folders below the root")
}

/// The folder that `scripts/fetch_tools.py` fills.
pub fn tools() -> PathBuf {
    from_variable("HCP_TOOLS_DIR").unwrap_or_else(|| repository().join(".tools"))
}

/// One of the fetched programs.
pub fn program(name: &str) -> Result<PathBuf> {
    let path = tools().join("bin").join(name);
    ensure!(path.exists(), "{} is missing: run `make tools`", path.display());
    Ok(path)
}

/// The folder with upstream's `crds/`, `golden/` and `bench/`, if there is one.
pub fn upstream() -> Option<PathBuf> {
    from_variable("HCP_UPSTREAM_DIR")
}

/// Cargo runs tests in their crate's folder, so a relative path is taken from the root of the repository.
fn from_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| repository().join(value))
}
