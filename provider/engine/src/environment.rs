//! The surroundings of the process.

use std::env;
use std::path::{Path, PathBuf};

/// A variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// A path as a shell would take it: `~` is the home directory.
pub fn expand_home(path: &str) -> PathBuf {
    let under_home = Path::new(path).strip_prefix("~").ok().zip(env::home_dir());
    under_home.map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}
