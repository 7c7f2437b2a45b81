//! Finds, in the provider's source, the paths and condition names that it reads, and the kinds that each file names.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::flow::{ANY_STEP, Flow, Literal};
use super::walk::{Findings, walk};

/// How an argument is used.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    /// A dotted path, as `Object::text` takes.
    Path,
    /// A dotted path, or one of the provider's own attributes: `at` is a method of objects and of diagnostics.
    PathOrAttribute,
    /// A JSON pointer.
    Pointer,
    /// A field's name, or the key of some map that is no object: `get` and indexing serve both.
    FieldOrKey,
    Condition,
    /// Compared with `name()`, which conditions have, and other things whose names are not capitalised.
    ComparedWithName,
}

impl Usage {
    /// For a method with one argument.
    pub fn of_method(name: &str) -> Option<Self> {
        match name {
            "text" | "number" | "items" | "parse" => Some(Self::Path),
            "at" => Some(Self::PathOrAttribute),
            "pointer" | "pointer_mut" => Some(Self::Pointer),
            "get" | "field" => Some(Self::FieldOrKey),
            "condition" | "current" | "is" => Some(Self::Condition),
            _ => None,
        }
    }
}

/// A kind, as `Kind::new` is given it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KindName {
    pub name: String,
    pub plural: String,
}

#[derive(Default)]
pub struct Reads {
    pub paths: BTreeSet<Literal>,
    pub conditions: BTreeSet<Literal>,
    /// The kinds that each file defines, or names by their constants.
    pub kinds: BTreeMap<String, BTreeSet<KindName>>,
}

/// A literal of this form is checked wherever it stands, in case it reaches a read by a way that is not followed.
static ROOTED_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(spec|status|metadata|properties)(\.\w+)+$").unwrap());

/// `sources` has each file's text, by its name.
pub fn reads(sources: &BTreeMap<String, String>) -> Reads {
    let mut findings = Findings::default();
    for (file, text) in sources {
        walk(file, &syn::parse_file(text).unwrap_or_else(|error| panic!("parsing {file}: {error}")), &mut findings);
    }
    let mut reads = Reads::default();
    reads.paths.extend(findings.literals.iter().filter(|literal| ROOTED_PATH.is_match(&literal.text)).cloned());
    for (usage, flow) in &findings.uses {
        add_use(&mut reads, *usage, flow, &findings);
    }
    for (file, kind) in &findings.kinds_defined {
        reads.kinds.entry(file.clone()).or_default().insert(kind.clone());
    }
    for (file, constant) in &findings.constants_named {
        let kinds = findings.kinds_of_constants.get(constant).into_iter().flatten().cloned();
        reads.kinds.entry(file.clone()).or_default().extend(kinds);
    }
    reads
}

fn add_use(reads: &mut Reads, usage: Usage, flow: &Flow, findings: &Findings) {
    for Literal { file, text } in findings.flows.literals(flow) {
        let is_attribute = text.contains('_') && !text.contains('.');
        let is_field = text.starts_with(char::is_lowercase) && text.chars().all(char::is_alphanumeric);
        let has_unknown_name = text.split('.').any(|step| step != ANY_STEP && step.contains(ANY_STEP));
        match usage {
            _ if has_unknown_name => false,
            Usage::PathOrAttribute if is_attribute => false,
            Usage::FieldOrKey if !is_field => false,
            Usage::Path | Usage::PathOrAttribute | Usage::FieldOrKey => reads.paths.insert(Literal { file, text }),
            Usage::Pointer => reads.paths.insert(Literal { file, text: text.trim_matches('/').replace('/', ".") }),
            Usage::ComparedWithName if !text.starts_with(char::is_uppercase) => false,
            Usage::Condition | Usage::ComparedWithName => reads.conditions.insert(Literal { file, text }),
        };
    }
}
