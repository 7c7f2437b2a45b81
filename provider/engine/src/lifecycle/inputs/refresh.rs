//! Turning what the API holds into the inputs that the state records.
//!
//! The API's version differs from the user's in ways that are not drift. It is spelled differently, as `8Gi` for
//! `8192Mi`, and it has fields and labels that others have added. Both sorts of difference are dropped here.

use schema::{Block, Field, Path, Type, Value};

use super::Inherited;

/// Which settings of a live object are taken into the inputs.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// For a refresh: the settings that the state has a value or a default for, except these inherited settings.
    Managed(&'a Inherited),
    /// For the starting point of a write: the settings that the inputs have a value or a default for. An invalid live
    /// value counts as unset, so that the write overwrites it.
    BeforeWrite,
    /// Every setting, for an object that has no state yet, as in an import.
    Whole,
}

/// Updates the inputs `prior` to the values `seen` in the API, and keeps the spelling of `prior` wherever the meaning
/// is unchanged. Also returns a sentence for each live value that is invalid or missing, and so cannot be recorded.
pub fn refresh_inputs(block: &Block, prior: &Value, seen: &Value, scope: Scope) -> (Value, Vec<String>) {
    let mut refresher = Refresher { scope, drift: Vec::new() };
    (refresher.block(block, prior, seen, &Path::default()), refresher.drift)
}

struct Refresher<'a> {
    scope: Scope<'a>,
    drift: Vec<String>,
}

impl Refresher<'_> {
    fn block(&mut self, block: &Block, prior: &Value, seen: &Value, path: &Path) -> Value {
        let fields = block.inputs().map(|field| {
            let name = field.name;
            (name.to_owned(), self.field(field, prior.get(name), seen.get(name), &path.join(name)))
        });
        fields.collect()
    }

    fn field(&mut self, field: &Field, prior: &Value, seen: &Value, path: &Path) -> Value {
        let behaviour = field.behaviour;
        let whole = matches!(self.scope, Scope::Whole);
        // An inherited value is recorded in `inherited`, and must not appear in its attribute as well. An inherited
        // document stays as the import found it, until a configuration says which of its keys count.
        let stays_inherited = self.is_inherited(path) && (behaviour.by_key || !field.is_set(prior));
        if field.is_write_only() {
            Value::Null
        } else if behaviour.local {
            if whole { field.or_default(seen).clone() } else { prior.clone() }
        } else if stays_inherited {
            prior.clone()
        } else if let Some(body) = field.single_block().filter(|_| !field.nullable) {
            let refreshed = self.block(body, prior, seen, path);
            // A block that the user left out stays out, as long as it holds only its defaults.
            if prior.is_null() && field.same(&refreshed, prior) { Value::Null } else { refreshed }
        } else if !whole && !is_managed(field, prior) {
            prior.clone()
        } else if let Some(body) = field.single_block() {
            self.present_block(body, prior, seen, path)
        } else if let Some(body) = field.labelled_block() {
            let is_ours = |label: &str| whole || behaviour.exact || !prior.get(label).is_null();
            let listed = seen.entries().filter(|(label, _)| is_ours(label) && !self.is_inherited(&path.key(label)));
            let listed: Vec<_> = listed.collect();
            let blocks = listed.into_iter().map(|(label, seen)| {
                (label.clone(), self.present_block(body, prior.get(label), seen, &path.key(label)))
            });
            blocks.collect()
        } else {
            self.value(field, prior, seen, path)
        }
    }

    fn is_inherited(&self, path: &Path) -> bool {
        matches!(self.scope, Scope::Managed(inherited) if !inherited.is_empty() && inherited.contains_key(&path.to_string()))
    }

    /// Refreshes an optional or labelled block, which may be absent. If the state does not have the block yet, all of
    /// the block's settings are taken.
    fn present_block(&mut self, body: &Block, prior: &Value, seen: &Value, path: &Path) -> Value {
        if seen.is_null() {
            return Value::Null;
        }
        let outer = self.scope;
        self.scope = if prior.is_null() { Scope::Whole } else { outer };
        let refreshed = self.block(body, prior, seen, path);
        self.scope = outer;
        refreshed
    }

    /// Whether every key of a live map counts. Usually only the keys in the state do, since others may add keys.
    fn takes_every_key(&self, field: &Field) -> bool {
        // A write replaces the whole list, so the plan must show the entries that the write would remove.
        let is_stored_as_list = field.behaviour.at.is_some_and(|at| at.contains('['));
        // Operators and policies add to these, so a resumed create leaves their keys alone.
        let is_metadata = ["labels", "annotations", "tags"].contains(&field.name);
        field.behaviour.exact || is_stored_as_list || (matches!(self.scope, Scope::Whole) && !is_metadata)
    }

    fn value(&mut self, field: &Field, prior: &Value, seen: &Value, path: &Path) -> Value {
        let seen = match field.ty {
            Type::Map(..) if !self.takes_every_key(field) => {
                let ours = seen.entries().filter(|(key, _)| !prior.get(key).is_null());
                &ours.map(|(key, value)| (key.clone(), value.clone())).collect()
            }
            _ => seen,
        };
        if field.same(prior, seen) {
            return if matches!(self.scope, Scope::Whole) { field.or_default(prior).clone() } else { prior.clone() };
        }
        // An invalid value stays out of the state. A state that does not decode could be neither planned nor destroyed.
        let seen = field.or_default(seen);
        let problem = field.ty.validate(seen).into_iter().find(|found| found.severity == schema::Severity::Error);
        match problem {
            Some(problem) => self.drift.push(problem.at(path.clone()).message()),
            None if seen.is_null() && !field.nullable => self.drift.push(format!("{path} is missing.")),
            None => return seen.clone(),
        }
        let can_be_unset = matches!(self.scope, Scope::BeforeWrite) && field.nullable && field.default.is_null();
        if can_be_unset { Value::Null } else { prior.clone() }
    }
}

/// Whether a change to the field's live value is drift. It is not if the user has left the field to others: for
/// example, an operator may fill in an optional field that has no default.
fn is_managed(field: &Field, prior: &Value) -> bool {
    // For an attribute, even `[]` is a statement. For repeated blocks, an empty list means that there are none.
    let is_configured = if field.block { field.is_set(prior) } else { !prior.is_null() };
    let has_default = !field.default.is_null();
    is_configured || has_default || field.behaviour.exact || field.behaviour.computed
}
