//! Merging two versions of a resource's inputs, for an update that may have been written only in part.

use schema::{Block, Type, Value};

/// Returns inputs that set everything that either version sets, so that a refresh reads all of it. For example, if an
/// update that swaps pool `a` for pool `b` is cut off, both pools are in the result and neither is orphaned.
///
/// Where both versions set a value, the prior value wins, since the API may still hold it. For `local` inputs the
/// planned value wins, since they need no write.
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
