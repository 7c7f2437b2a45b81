//! Every check that the schema states, run on as much of a configuration as is known.

use std::collections::BTreeMap;

use crate::{Alternatives, Block, Diagnostic, Diagnostics, ErrorKind, Field, Presence, Scalar, Step, Type, Value};

impl Block {
    /// All that is wrong with `config`. A check whose inputs are unknown is skipped, so run this again at apply.
    pub fn validate(&self, config: &Value) -> Diagnostics {
        let mut found = Diagnostics::default();
        for field in self.inputs() {
            let value = config.get(field.name);
            let mut problems = field.ty.validate(value);
            problems.add(field.check_presence(value));
            problems.add(field.check_bounds(value));
            problems.add(self.check_companions(field, config));
            if !problems.has_errors() {
                field.checks.iter().for_each(|check| problems.add(check(config)));
            }
            found.add(problems.at(field.name));
        }
        self.alternatives.iter().for_each(|group| found.add(self.check_alternatives(group, config)));
        self.checks.iter().for_each(|check| found.add(check(config)));
        found
    }

    fn may_be_set(&self, name: &str, config: &Value) -> bool {
        self.field(name).is_some_and(|field| field.is_set(config.get(name)))
    }

    fn is_surely_set(&self, name: &str, config: &Value) -> bool {
        self.may_be_set(name, config) && *config.get(name) != Value::Unknown
    }

    fn check_companions(&self, field: &Field, config: &Value) -> Result<(), String> {
        match field.requires.iter().find(|other| !self.may_be_set(other, config)) {
            Some(other) if self.is_surely_set(field.name, config) => Err(format!("set `{other}` too.")),
            _ => Ok(()),
        }
    }

    fn check_alternatives(&self, group: &Alternatives, config: &Value) -> Option<Diagnostic> {
        let mut set = group.names.iter().filter(|name| self.is_surely_set(name, config));
        if let (Some(first), Some(second)) = (set.next(), set.next()) {
            let detail = format!("`{first}` and `{second}` cannot both be set. Remove one.");
            return Some(Diagnostic::error("Conflicting settings", detail).of_kind(ErrorKind::Invalid).at(*second));
        }
        let missing = group.required && !group.names.iter().any(|name| self.may_be_set(name, config));
        missing.then(|| {
            Diagnostic::error("Missing setting", format!("Set one of `{}`.", group.names.join("`, `")))
                .of_kind(ErrorKind::Invalid)
        })
    }
}

impl Field {
    /// Checks that a required field is set. A front end may check required attributes itself, but not blocks or the
    /// attributes of an object.
    fn check_presence(&self, value: &Value) -> Option<Diagnostic> {
        let missing = if self.block { !self.is_set(value) } else { value.is_null() };
        (missing && self.presence == Presence::Required)
            .then(|| Diagnostic::error("Missing setting", "is required.").of_kind(ErrorKind::Invalid))
    }

    fn check_bounds(&self, value: &Value) -> Result<(), String> {
        let count = |size: usize| i64::try_from(size).unwrap_or(i64::MAX);
        let (size, verb, unit) = match value {
            Value::Int(number) => (*number, "be", ""),
            Value::String(text) => (count(text.chars().count()), "have", " character(s)"),
            Value::List(items) => (count(items.len()), "have", " item(s)"),
            Value::Map(entries) => (count(entries.len()), "have", " item(s)"),
            _ => return Ok(()),
        };
        match (self.min, self.max) {
            (Some(min), _) if size < min => Err(format!("must {verb} at least {min}{unit}, not {size}.")),
            (_, Some(max)) if size > max => Err(format!("must {verb} at most {max}{unit}, not {size}.")),
            _ => Ok(()),
        }
    }
}

impl Type {
    /// All that is wrong with the known parts of `value`.
    pub fn validate(&self, value: &Value) -> Diagnostics {
        let mut found = Diagnostics::default();
        match (self, value) {
            (_, Value::Null | Value::Unknown) => {}
            (Self::Scalar(scalar), _) => found.add((scalar.canonical)(value).err()),
            (Self::List(item), Value::List(items)) => {
                items.iter().enumerate().for_each(|(index, value)| found.add(item.validate_item(value).at(index)));
            }
            (Self::Set(item), Value::List(items)) => items.iter().for_each(|v| found.add(item.validate_item(v))),
            (Self::Map(key, item), Value::Map(entries)) => {
                found.add(validate_keys(key, entries));
                for (name, value) in entries {
                    found.add(item.validate_item(value).at(Step::Key(name.clone())));
                }
            }
            (Self::Object(block), Value::Map(_)) => found.add(block.validate(value)),
            _ => found.add(Diagnostic::invalid("has the wrong type.")),
        }
        found
    }

    fn validate_item(&self, value: &Value) -> Diagnostics {
        if value.is_null() { Diagnostic::invalid("must not be null.").into() } else { self.validate(value) }
    }
}

fn validate_keys(key: &Scalar, entries: &BTreeMap<String, Value>) -> Diagnostics {
    let mut spellings = BTreeMap::new();
    let problems = entries.keys().filter_map(|name| {
        let problem = match (key.canonical)(&name.as_str().into()) {
            Ok(meaning) => Diagnostic::invalid(format!("is the same key as {:?}.", spellings.insert(meaning, name)?)),
            Err(problem) => problem,
        };
        Some(problem.at(Step::Key(name.clone())))
    });
    problems.collect()
}
