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
        let (whole, inherited) = match self.scope {
            Scope::Whole => (true, false),
            Scope::BeforeWrite => (false, false),
            Scope::Managed(inherited) => (false, !inherited.is_empty() && inherited.contains_key(&path.to_string())),
        };
        let claimed = field.is_set(prior) || !prior.is_null() && !field.block || !field.default.is_null();
        let counts = whole || behaviour.exact || behaviour.computed || claimed;
        if field.is_write_only() {
            Value::Null
        } else if behaviour.local {
            if whole { field.or_default(seen).clone() } else { prior.clone() }
        } else if inherited && (behaviour.by_key || !field.is_set(prior)) {
            prior.clone()
        } else if let Some(body) = field.single_block().filter(|_| !field.nullable) {
            let refreshed = self.block(body, prior, seen, path);
            if prior.is_null() && field.same(&refreshed, prior) { Value::Null } else { refreshed }
        } else if !counts {
            prior.clone()
        } else if let Some(body) = field.single_block() {
            self.present_block(body, prior, seen, path)
        } else if let Some(body) = field.labelled_block() {
            let listed = seen.entries().filter(|(label, _)| whole || behaviour.exact || !prior.get(label).is_null());
            let listed: Vec<_> = listed.filter(|(label, _)| !self.is_inherited(&path.key(label))).collect();
            let blocks = listed.into_iter().map(|(label, seen)| {
                (label.clone(), self.present_block(body, prior.get(label), seen, &path.key(label)))
            });
            blocks.collect()
        } else {
            self.value(field, prior, seen, path)
        }
    }

    fn is_inherited(&self, path: &Path) -> bool {
        matches!(self.scope, Scope::Managed(inherited) if inherited.contains_key(&path.to_string()))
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

    fn value(&mut self, field: &Field, prior: &Value, seen: &Value, path: &Path) -> Value {
        // Of a map, usually only the keys in the state count, since others may add keys. An import takes every key,
        // except of labels, annotations and tags, which operators and policies add to. If the API holds the map as a
        // list, every key counts: a write replaces the whole list, so the plan must show the entries that it would
        // remove.
        let is_list = field.behaviour.at.is_some_and(|at| at.contains('['));
        let all_keys = field.behaviour.exact || is_list || (matches!(self.scope, Scope::Whole) && !is_metadata(field));
        let seen = match field.ty {
            Type::Map(..) if !all_keys => {
                let ours = seen.entries().filter(|(key, _)| !prior.get(key).is_null());
                let inherited = prior.entries().filter(|(key, _)| self.is_inherited(&path.key(key)));
                &ours.chain(inherited).map(|(key, value)| (key.clone(), value.clone())).collect()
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

fn is_metadata(field: &Field) -> bool {
    ["labels", "annotations", "tags"].contains(&field.name)
}
