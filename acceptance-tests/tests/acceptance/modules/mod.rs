//! The modules, and the examples that are about more than one cluster. Each test runs on one CLI, and they alternate.

mod catalog;
mod fleet;
mod own_tests;
mod pipeline;
mod rights;

use std::fs;
use std::path::{Path, PathBuf};

use acceptance_tests::*;
use sandbox::paths;

fn in_repository(path: &str) -> PathBuf {
    paths::repository().join(path)
}

fn read(path: impl AsRef<Path>) -> String {
    let path = paths::repository().join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("reading {}: {error}", path.display()))
}

/// The files in a folder of the repository and below it, without what a CLI has left there.
fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let entries = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    entries
        .flat_map(|entry| if entry.path().is_dir() { files_under(&entry.path()) } else { vec![entry.path()] })
        .collect()
}

/// Copies a folder of the repository, with all that is below it, to `to` in the workspace.
fn copy_folder(test: &Test, folder: &Path, to: &str) {
    for file in files_under(folder) {
        test.write(&format!("{to}/{}", file.strip_prefix(folder).unwrap().display()), read(&file));
    }
}

fn use_example(test: &Test, name: &str) {
    test.copy_configuration(&in_repository("examples").join(name));
}
