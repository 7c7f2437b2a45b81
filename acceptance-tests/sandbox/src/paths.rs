//! Where the repository and the fetched tools are.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, ensure};
pub use upstream_files::repository;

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

/// Cargo runs tests in their crate's folder, so a relative path is taken from the root of the repository.
fn from_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| repository().join(value))
}
