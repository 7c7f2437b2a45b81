//! The state of an update that may have been made in part.

use schema::{Block, Type, Value};

/// Claims everything that either version sets, so that a refresh looks at all of it and nothing is orphaned.
/// Where both set a value, the API may still hold the prior one. Local settings take effect at once.
pub fn union(block: &Block, prior: &Value, planned: &Value) -> Value {
    if prior.is_null() || planned.is_null() {
        return if prior.is_null() { planned.clone() } else { prior.clone() };
    }
    let fields = block.inputs().map(|field| {
        let (prior, planned) = (prior.get(field.name), planned.get(field.name));
        let value = match (&field.ty, field.ty.body().filter(|_| field.block)) {
            _ if field.behaviour.local => planned.clone(),
            (Type::Object(_), Some(body)) => union(body, prior, planned),
            (Type::Map(..), body) if field.is_set(prior) => {
                let entries = planned.entries().chain(prior.entries()).map(|(key, value)| {
                    (
                        key.clone(),
                        body.map_or_else(|| value.clone(), |body| union(body, prior.get(key), planned.get(key))),
                    )
                });
                entries.collect()
            }
            _ if prior.is_null() || (field.block && prior.is_unset()) => planned.clone(),
            _ => prior.clone(),
        };
        (field.name.to_owned(), value)
    });
    fields.collect()
}
