//! Filling in the values that were unknown in a plan.

use schema::Value;

/// Wherever `planned` is unknown, sets `target` to what `source` has there, which may be null.
pub fn fill_unknowns(planned: &Value, target: &mut Value, source: &Value) {
    if *planned == Value::Unknown {
        target.clone_from(source);
    }
    for (name, part) in planned.entries().filter(|(_, part)| !part.is_known()) {
        fill_unknowns(part, target.entry(name), source.get(name));
    }
}
