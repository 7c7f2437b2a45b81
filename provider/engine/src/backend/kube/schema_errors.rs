//! Turning the API server's schema errors into errors on the attributes that caused them.
//!
//! A schema error fails the plan, unless the same apply may remove its cause. In these two cases it is a warning in the
//! plan, and an error at apply:
//!
//! - The plan also changes an operator, which may bring newer CRDs.
//! - The CRD lacks a field that the provider sends, and the schema names no release that adds the field. Something that
//!   the provider cannot see, such as a Helm release, may be about to upgrade the CRD.

use schema::{Block, Diagnostic, Diagnostics, Draft, ErrorKind, Path, Schema, Since, Step, Typed, Value};
use serde_json::{Value as Json, json};

use super::Desired;
use crate::Context;
use crate::kubernetes::{Cluster, Objection, Problem, mapping, summarize};
use crate::values::{Document, find, put};

/// The attribute in which users write parts of an object's `spec` themselves.
const EXTRA_SPEC: &str = "extra_spec";

/// The inputs that a resource's objects were made from.
pub struct SourceInputs {
    block: &'static Block,
    value: Value,
    /// Whether the apply has yet to choose some inputs, so that the objects are still incomplete.
    has_open_inputs: bool,
}

impl SourceInputs {
    pub fn of<R: Schema>(resource: &R, has_open_inputs: bool) -> Self {
        Self { block: R::block(), value: resource.encode(), has_open_inputs }
    }

    pub(super) fn of_draft<R: Schema>(draft: &Draft<R>) -> Self {
        Self { block: R::block(), value: draft.value().clone(), has_open_inputs: true }
    }

    /// Explains the server's `objections` to `item`, with one diagnostic for each attribute that they are about.
    pub(super) fn explain(
        &self,
        item: &Desired,
        objections: &[Objection],
        cluster: &Cluster,
        cx: &Context,
    ) -> Diagnostics {
        let (block, value) = (block_at(self.block, &item.origin), self.value.at(&item.origin));
        let refuse = |summary: &str, detail: String| match cluster.expects_new_crds() {
            true => cx.error_at_apply(summary, detail).of_kind(ErrorKind::Invalid),
            false => Diagnostic::error(summary, detail).of_kind(ErrorKind::Invalid),
        };
        let extra_spec = extra_spec_of(value);
        let is_in_extra_spec = |objection: &&Objection| {
            objection.field != "spec" && extra_spec.as_ref().is_some_and(|extra| holds(extra, objection))
        };
        let (of_extra_spec, others): (Vec<_>, Vec<_>) = objections.iter().partition(is_in_extra_spec);
        let refusal =
            |objections: &[&Objection]| format!("{} is refused: {}.", item.key, summarize(objections.iter().copied()));

        let mut found = too_new(block, value, &others, &|since| {
            let advice = format!("The cluster's {} CRD is older. Upgrade its operator first.", item.key.kind.name);
            refuse("This setting needs a later release", format!("{} {advice}", since.sentence()))
        });
        // Once a setting is too new for the cluster, the older CRD objects to much else as a consequence. Report only
        // the cause.
        let mut unexplained = if found.is_empty() { others } else { Vec::new() };
        unexplained.retain(|objection| !(self.has_open_inputs && may_come_from_an_open_input(objection)));
        if let Some(first) = unexplained.first() {
            let diagnostic = match first.problem {
                Problem::Unknown => cx
                    .error_at_apply("The cluster's CRD is too old", refusal(&unexplained) + " Upgrade its operator.")
                    .of_kind(ErrorKind::NeedsAttention),
                _ => refuse("The cluster refuses this setting", refusal(&unexplained)),
            };
            found.add(diagnostic.at(attribute_that_sets(block, first)));
        }
        if let Some(first) = of_extra_spec.first() {
            let hint = match first.problem {
                Problem::Unknown => " Check the spelling and the letter case, and that this release has the field.",
                _ => "",
            };
            found.add(refuse("The cluster refuses this setting", refusal(&of_extra_spec) + hint).at(EXTRA_SPEC));
        }
        found.at(item.origin.clone())
    }
}

/// The part of an object that the block's `extra_spec` sets, if that is given and known.
pub(super) fn extra_spec_of(block: &Value) -> Option<Json> {
    let extra_spec = Option::<Document>::decode(block.get(EXTRA_SPEC)).ok()??;
    Some(json!({ "spec": extra_spec.0 }))
}

/// The body of the block at `path`.
fn block_at(resource: &'static Block, path: &Path) -> &'static Block {
    path.steps().iter().fold(resource, |block, step| match step {
        Step::Attribute(name) => block.field(name).and_then(|field| field.ty.body()).unwrap_or(block),
        Step::Key(_) | Step::Index(_) => block,
    })
}

/// Whether `document` sets the field that the server objects to. For a missing field, whether it sets the object that
/// lacks the field.
fn holds(document: &Json, objection: &Objection) -> bool {
    let path = objection.path();
    let parent = path.rsplit_once('.').map(|(parent, _)| parent).filter(|_| objection.problem == Problem::Missing);
    let path = parent.unwrap_or(&path);
    path.starts_with("spec.") && !find(document, path).is_null()
}

/// Whether the objection may be due to an input that has not been chosen yet. Such an input leaves a field missing, and
/// may break a rule about the whole object.
fn may_come_from_an_open_input(objection: &Objection) -> bool {
    objection.problem == Problem::Missing || ["", "spec"].contains(&objection.field.as_str())
}

/// Reports each attribute whose `since` explains one of the objections, because the cluster's release is older.
/// Labelled blocks are skipped, since each has an object and a dry run of its own.
fn too_new(
    block: &Block,
    value: &Value,
    objections: &[&Objection],
    report: &dyn Fn(&Since) -> Diagnostic,
) -> Diagnostics {
    let mut found = Diagnostics::default();
    for field in block.inputs().filter(|field| field.is_set(value.get(field.name))) {
        let value = value.get(field.name);
        if *value == Value::Unknown {
            continue;
        }
        let mut needed = field.behaviour.since.iter().filter(|since| (since.applies_to)(value));
        if needed.clone().any(|since| objections.iter().any(|objection| explains(since, objection))) {
            found.add(needed.next_back().map(|latest| report(latest).at(field.name)));
        }
        found.add(
            field
                .single_block()
                .map(|body| too_new(body, value, objections, report))
                .unwrap_or_default()
                .at(field.name),
        );
    }
    found
}

fn explains(since: &Since, objection: &Objection) -> bool {
    match objection.problem {
        Problem::Unknown => {
            since.new_path.is_some_and(|path| format!("{path}.").starts_with(&format!("{}.", objection.field)))
        }
        _ => since.refusals.iter().any(|words| format!("{objection}.").contains(words)),
    }
}

/// The attribute whose `at` path holds the field; the empty path if there is none.
fn attribute_that_sets(block: &Block, objection: &Objection) -> Path {
    let mut document = json!({});
    put(&mut document, &objection.path(), true.into());
    let attribute = mapping::attribute_within(block, &document).unwrap_or_default();
    attribute.split_terminator('.').fold(Path::default(), |path, name| path.join(name))
}
