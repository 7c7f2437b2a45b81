//! Finds upstream's CRDs, renderings and recordings, which are not in the repository.
//!
//! They are in the folder that `HCP_UPSTREAM_DIR` names, or else in `.upstream`, which `make upstream` fills. A test that
//! reads `golden/x.yaml` is marked `#[ignore = "needs upstream/golden"]`, and `make test` runs it when that path exists.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The root of the repository that this code was built from.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is two folders below the root")
}

/// Cargo runs tests in their crate's folder, so a relative path is taken from the root of the repository.
fn folder() -> PathBuf {
    let named = env::var_os("HCP_UPSTREAM_DIR").filter(|value| !value.is_empty());
    let Some(named) = named else { return repository().join(".upstream") };
    let folder = repository().join(named);
    assert!(folder.is_dir(), "HCP_UPSTREAM_DIR is set, but {} is not a folder", folder.display());
    folder
}

/// One of upstream's files or folders. Panics if it is missing, so that a test cannot pass without it.
#[track_caller]
pub fn path(relative: &str) -> PathBuf {
    let path = folder().join(relative);
    assert!(
        path.exists(),
        "{} is missing. A test that reads it must be marked #[ignore = \"needs upstream/{relative}\"]",
        path.display()
    );
    path
}

/// The text of one of upstream's files. Panics if it is missing.
#[track_caller]
pub fn text(relative: &str) -> String {
    fs::read_to_string(path(relative)).unwrap_or_else(|error| panic!("reading {relative}: {error}"))
}

/// For a check that is added to tests which are worth running without it. `clippy.toml` refuses new callers, because a
/// test that returns when this is `None` would pass without having run.
pub fn optional(relative: &str) -> Option<PathBuf> {
    Some(folder().join(relative)).filter(|path| path.exists())
}
