//! Maps, such as `labels`, of which an import has found more entries than the configuration sets.
//!
//! The other entries are never written or removed. While the configuration agrees with the state on its own entries, the
//! state keeps the others too, so that no plan shows them as removed. Each is then inherited, as `labels["team"]`.

use std::collections::BTreeMap;

use schema::{Block, Field, Path, Type, Value};

use super::Inherited;

fn shared_maps(block: &Block) -> impl Iterator<Item = &Field> {
    block.inputs().filter(|field| field.behaviour.by_key && matches!(field.ty, Type::Map(..)))
}

fn path_of(field: &Field, key: &str) -> String {
    Path::from(field.name).key(key).to_string()
}

fn is_entry_of(field: &Field, path: &str) -> bool {
    path.strip_prefix(field.name).is_some_and(|rest| rest.starts_with('['))
}

/// Sorts the entries in `state` into those that `config` manages and the others. The others become inherited or, if the
/// map is about to change, leave the state: a plan must then give the map exactly as it is configured.
pub fn claim_entries(block: &Block, config: &Value, is_import: bool, state: &mut Value, inherited: &mut Inherited) {
    for field in shared_maps(block) {
        let (config, is_unconfigured) = (config.get(field.name), is_import || inherited.contains_key(field.name));
        if *config == Value::Unknown || (config.is_null() && is_unconfigured) {
            continue;
        }
        let entries = state.get(field.name).entries().map(|(key, value)| (key.clone(), value.clone()));
        let (others, managed): (BTreeMap<_, _>, _) = entries.partition(|(key, _)| {
            config.get(key).is_null() && (is_unconfigured || inherited.contains_key(&path_of(field, key)))
        });
        inherited.retain(|path, _| path != field.name && !is_entry_of(field, path));
        let managed = Value::Map(managed);
        if managed == *config {
            inherited.extend(others.iter().map(|(key, value)| (path_of(field, key), value.to_json().to_string())));
        } else if !others.is_empty() {
            state.set(field.name, managed);
        }
    }
}

/// Carries the entries that [`claim_entries`] has left in the state `prior` over into the plan.
pub fn keep_entries(block: &Block, prior: (&Value, &Inherited), planned: (&mut Value, &mut Inherited)) {
    let ((prior, inherited_before), (planned, inherited)) = (prior, planned);
    for field in shared_maps(block) {
        let entries = inherited_before.iter().filter(|(path, _)| is_entry_of(field, path));
        if entries.clone().next().is_some() && planned.get(field.name).is_known() {
            planned.set(field.name, prior.get(field.name).clone());
            inherited.extend(entries.map(|(path, json)| (path.clone(), json.clone())));
        }
    }
}

/// Takes the inherited entries out of `inputs`, so that no write touches them.
pub fn hide_entries(block: &Block, inputs: &mut Value, inherited: &Inherited) {
    for field in shared_maps(block) {
        if let Value::Map(entries) = inputs.get(field.name) {
            let mut entries = entries.clone();
            entries.retain(|key, _| !inherited.contains_key(&path_of(field, key)));
            inputs.set(field.name, Value::Map(entries));
        }
    }
}

/// Copies these maps whole from what an import has read. The backend has left out the entries that programs set.
pub fn import_entries(block: &Block, found: &Value, state: &mut Value) {
    shared_maps(block).for_each(|field| state.set(field.name, found.get(field.name).clone()));
}

#[cfg(test)]
mod tests {
    use schema::Schema;
    use serde_json::json;

    use super::*;
    use crate::Metadata;

    #[test]
    fn a_configuration_manages_only_the_entries_that_it_sets() {
        let (all, a) = (json!({ "a": "1", "b": "2" }), json!({ "a": "1" }));
        let b = r#"labels["b"]"#;
        for (why, before, config, state, after) in [
            ("none is set", "labels", json!(null), &all, "labels"),
            ("one is set as it is", "labels", a.clone(), &all, b),
            ("it stays so", b, a.clone(), &all, b),
            ("it changes", b, json!({ "a": "3" }), &a, ""),
            ("it is dropped", b, json!(null), &a, ""),
            ("the other is set too", b, all.clone(), &all, ""),
            ("both were configured, and one is dropped", "", a.clone(), &all, ""),
        ] {
            let [mut inputs, config] = [&all, &config].map(|labels| Value::from(&json!({ "labels": labels })));
            let mut inherited = Inherited::from_iter(before.split_whitespace().map(|it| (it.into(), String::new())));
            claim_entries(Metadata::block(), &config, false, &mut inputs, &mut inherited);
            let paths = String::from_iter(inherited.into_keys());
            assert_eq!((&inputs.get("labels").to_json(), paths.as_str()), (state, after), "{why}");
        }
    }
}
