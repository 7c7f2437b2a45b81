use std::fs;
use std::path::PathBuf;

use walkdir::WalkDir;

use crate::{generate, generated_folders, repository};

fn files_under(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let visible = WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != ".terraform");
    visible.flatten().filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

/// Each Markdown file with its text.
fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let places = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", "docs", "modules", "examples"];
    let files = places.into_iter().flat_map(|place| files_under(repository().join(place)));
    files.filter(|path| path.extension().is_some_and(|ending| ending == "md")).map(|path| {
        let text = fs::read_to_string(&path).unwrap();
        (path, text)
    })
}

#[test]
fn the_generated_files_are_current() {
    let expected = generate().unwrap();
    let outdated = expected.iter().filter(|(path, text)| fs::read_to_string(path).ok().as_ref() != Some(text));
    let orphaned = generated_folders().flat_map(files_under).filter(|path| !expected.contains_key(path));
    let stale: Vec<_> = outdated.map(|(path, _)| path.clone()).chain(orphaned).collect();
    assert!(stale.is_empty(), "run `make docs` to update {stale:#?}");
}

/// The code blocks of the handwritten pages, in any of `languages`, that no file under `folders` holds.
fn unquoted_snippets(languages: &[&str], folders: &[&str], endings: &[&str]) -> Vec<String> {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let files = folders.iter().flat_map(|folder| files_under(repository().join(folder)));
    let files = files.filter(|path| endings.iter().any(|ending| path.extension() == Some(ending.as_ref())));
    let sources: Vec<_> = files.map(|path| words(&fs::read_to_string(path).unwrap())).collect();
    let mut strays = Vec::new();
    for (path, text) in pages().filter(|(path, _)| generated_folders().all(|folder| !path.starts_with(folder))) {
        let blocks = text.split("```").filter_map(|block| block.split_once('\n'));
        let snippets = blocks.filter(|(language, _)| languages.contains(language)).map(|(_, snippet)| snippet);
        let untested = snippets.filter(|snippet| !sources.iter().any(|source| source.contains(&words(snippet))));
        strays.extend(untested.map(|snippet| format!("{}:\n{snippet}", path.display())));
    }
    strays
}

#[test]
fn all_hcl_in_the_docs_is_from_a_tested_file() {
    let strays = unquoted_snippets(&["hcl", "terraform"], &["examples", "modules"], &["tf", "hcl"]);
    assert!(strays.is_empty(), "no file in examples/ or modules/ holds these:\n{}", strays.join("\n"));
}

#[test]
fn all_rust_in_the_docs_is_from_a_compiled_file() {
    let strays = unquoted_snippets(&["rust"], &["provider/resources/src/samples"], &["rs"]);
    assert!(strays.is_empty(), "no sample holds these:\n{}", strays.join("\n"));
}

/// The derive cannot check this, since a resource's outputs and inputs are two structs.
#[test]
fn every_output_follows_inputs_that_exist() {
    for (name, handler) in terraform_provider_hcp::provider().resources {
        for input in
            handler.schema().fields.iter().filter(|it| !it.behaviour.is_volatile()).flat_map(|it| it.behaviour.follows)
        {
            assert!(handler.schema().field(input).is_some(), "{name} has no input {input}");
        }
    }
}

#[test]
fn every_relative_link_leads_to_a_file() {
    let mut broken = Vec::new();
    for (path, text) in pages() {
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        let missing = targets.filter(|target| !target.contains("://") && !path.parent().unwrap().join(target).exists());
        broken.extend(missing.map(|target| format!("{}: {target}", path.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
