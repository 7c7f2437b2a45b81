//! Every path and condition name that the provider reads from an object is one that upstream has.
//!
//! A misspelt name reads as null, which in a guard means "not in use", and a stand-in that shares the mistake hides it.
//! These tests read the provider's source, so they cover branches that no other test takes.
//!
//! The source does not say which kind a variable holds. A name passes if any kind in its [`area`] has it. A path may start
//! at the top of an object, or at any part of it that another path in the area reaches, such as the items of a list.

mod confirmed;
mod flow;
mod schemas;
mod source;
mod typos;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::sync::LazyLock;

use flow::Literal;
use regex::Regex;
use schemas::Schema;
use source::{KindName, Reads};
use walkdir::WalkDir;

/// The provider's files, less those that only hold tests. Each is named by its crate's folder and its path below `src`.
static SOURCES: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let root = sandbox::paths::repository().join("provider");
    let paths = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let code = paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    let mut sources = BTreeMap::from_iter(code.map(|path| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replacen("/src/", "/", 1);
        (name, fs::read_to_string(path).unwrap())
    }));
    for module in Vec::from_iter(sources.iter().flat_map(|(file, text)| test_modules(file, text))) {
        sources.retain(|file, _| *file != format!("{module}.rs") && !file.starts_with(&format!("{module}/")));
    }
    sources
});

/// The paths, less `.rs`, of the modules that a file declares for tests only.
fn test_modules(file: &str, text: &str) -> Vec<String> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"#\[cfg\(test\)\]\n.*mod (\w+);").unwrap());
    let folder = file.strip_suffix("mod.rs").or(file.strip_suffix("lib.rs"));
    let folder = folder.map_or_else(|| file.replace(".rs", "/"), str::to_owned);
    DECLARATION.captures_iter(text).map(|found| format!("{folder}{}", &found[1])).collect()
}

static READS: LazyLock<Reads> = LazyLock::new(|| source::reads(&SOURCES));

/// The area that a file is in, as in `resources/hosted/`. Code outside the areas serves them all, and its area is everything.
fn area(file: &str) -> &str {
    let area = file.strip_prefix("resources/").and_then(|rest| rest.split_once('/'));
    area.map_or("", |(_, within_area)| &file[..file.len() - within_area.len()])
}

/// The kinds whose conditions a file may read: those of its module in the area, such as `resources/hosted/pool`, or else the
/// area's. Unlike paths, the same few condition names recur in many kinds, so the narrower choice catches more.
fn kinds_with_conditions<'a>(file: &str, reads: &'a Reads) -> BTreeSet<&'a KindName> {
    let area = area(file);
    let module = &file[..=area.len() + file[area.len()..].find(['/', '.']).unwrap()];
    let own = kinds_in(module, reads);
    if own.is_empty() || area.is_empty() { kinds_in(area, reads) } else { own }
}

/// The kinds that are named in the files whose paths start with `prefix`.
fn kinds_in<'a>(prefix: &str, reads: &'a Reads) -> BTreeSet<&'a KindName> {
    reads.kinds.iter().filter(|(file, _)| file.starts_with(prefix)).flat_map(|(_, kinds)| kinds).collect()
}

fn is_about_azure(file: &str) -> bool {
    ["engine/azure/", "engine/backend/arm/", "resources/azure/"].iter().any(|folder| file.starts_with(folder))
}

/// Parts whose members the provider reaches without a path of the area's own: through `Object`, or by iterating.
const ITERATED: &[&str] = &["metadata", "status.conditions", "status.platformStatus.*"];

/// Where a dotted path leads from `start`. Its first step must be a named field, or any word would pass as a map's key.
fn follow(start: Schema, path: &str) -> Vec<Schema> {
    let mut steps = path.split('.');
    let first = steps.next().unwrap_or_default();
    let reached = if first.parse::<usize>().is_ok() { start.step(first) } else { start.field(first) };
    steps.fold(reached, |reached, step| reached.into_iter().flat_map(|schema| schema.step(step)).collect())
}

/// The paths that lead nowhere, neither from `roots` nor from where another of the paths leads.
fn dead_ends(roots: Vec<Schema>, paths: BTreeSet<&str>) -> BTreeSet<&str> {
    let (mut starts, mut tried, mut unknown) = (roots, HashSet::new(), paths.clone());
    while let Some(start) = starts.pop() {
        if !tried.insert(start.address()) {
            continue;
        }
        starts.extend(start.entries());
        for path in paths.iter().chain(ITERATED) {
            let reached = follow(start, path);
            if !reached.is_empty() {
                unknown.remove(path);
            }
            starts.extend(reached);
        }
    }
    unknown
}

/// The unknown paths in the files about Azure, which need Microsoft's descriptions too, or in all the other files.
fn unknown_paths(reads: &Reads, about_azure: bool) -> Vec<&Literal> {
    let selected = reads.paths.iter().filter(|path| !path.text.is_empty() && is_about_azure(&path.file) == about_azure);
    let mut by_area = BTreeMap::<_, Vec<_>>::new();
    selected.for_each(|path| by_area.entry(area(&path.file)).or_default().push(path));
    let common = [schemas::of_any_kind(), if about_azure { schemas::of_azure() } else { Vec::new() }].concat();

    let mut unknown = Vec::new();
    for (area, paths) in by_area {
        let mut roots = Vec::from_iter(kinds_in(area, reads).into_iter().flat_map(schemas::of_kind));
        roots.extend(common.iter().copied().chain(area.is_empty().then(schemas::of_replies).into_iter().flatten()));
        let dead_ends = dead_ends(roots, paths.iter().map(|path| path.text.as_str()).collect());
        unknown.extend(paths.into_iter().filter(|path| dead_ends.contains(path.text.as_str())));
    }
    unknown.retain(|path| {
        let mut rows = confirmed::PATHS.iter();
        !rows.any(|(files, paths, _)| path.file.starts_with(files) && paths.contains(&path.text.as_str()))
    });
    unknown
}

fn unknown_conditions(reads: &Reads) -> Vec<&Literal> {
    static RECORDED: LazyLock<BTreeSet<(String, String)>> = LazyLock::new(schemas::conditions_in_recordings);
    let has = |kind: &KindName, name: &str| {
        RECORDED.contains(&(kind.name.clone(), name.to_owned()))
            || confirmed::CONDITIONS.iter().any(|(of_kind, names, _)| *of_kind == kind.name && names.contains(&name))
            || schemas::conditions_in_crds(kind).contains(name)
    };
    let is_known = |name: &Literal| kinds_with_conditions(&name.file, reads).iter().any(|kind| has(kind, &name.text));
    reads.conditions.iter().filter(|name| !is_known(name)).collect()
}

#[track_caller]
fn assert_none(unknown: &[&Literal]) {
    let lines = String::from_iter(unknown.iter().map(|name| format!("  {}: {:?}\n", name.file, name.text)));
    let advice = "Correct each, or confirm it in upstream's source and add it to reads/confirmed.rs.";
    assert!(unknown.is_empty(), "The provider reads names that upstream is not known to have:\n{lines}{advice}");
}

#[test]
#[ignore = "needs upstream/crds"]
fn every_path_is_in_a_schema() {
    assert_none(&unknown_paths(&READS, false));
}

#[test]
#[ignore = "needs upstream/crds, upstream/azure-specs"]
fn every_path_of_the_azure_resources_is_in_a_schema() {
    assert_none(&unknown_paths(&READS, true));
}

#[test]
#[ignore = "needs upstream/crds, upstream/recordings"]
fn every_condition_is_one_that_upstream_sets() {
    assert_none(&unknown_conditions(&READS));
}
