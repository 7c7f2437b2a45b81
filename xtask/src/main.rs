//! `make docs`: writes `schemas/` and the reference pages in `docs/` from the provider's schema. A test fails when they
//! are stale.

mod catalog;
mod page;
mod schema_file;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use catalog::Section;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The folders that hold nothing but generated files.
fn generated_folders() -> impl Iterator<Item = PathBuf> {
    let pages = Section::ALL.into_iter().filter_map(Section::folder).map(|folder| Path::new("docs").join(folder));
    pages.chain(["schemas".into()]).map(|folder| repository().join(folder))
}

/// Every generated file, by path.
fn generate() -> Result<BTreeMap<PathBuf, String>> {
    let provider = terraform_provider_hcp::provider();
    let entries = catalog::entries(&provider);
    let mut files = BTreeMap::new();
    for entry in &entries {
        files.insert(repository().join("docs").join(entry.page()), page::render(entry, &entries)?);
        files.insert(repository().join("schemas").join(entry.schema_file()), schema_file::render(entry)?);
    }
    Ok(files)
}

fn main() -> Result<()> {
    let files = generate()?;
    generated_folders().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)?;
    for (path, text) in files {
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, text)?;
    }
    Ok(())
}
