//! Restating a state in the terms of a new configuration, so that the two can be compared attribute by attribute.

use schema::{Path, Text, Value};
use serde_json::{Map, Value as Json};

use super::Inherited;
use crate::values::Document;

/// A labelled block that stands for the same object under a new label.
#[derive(Debug, PartialEq, Eq)]
pub struct Relabelling {
    pub block: &'static str,
    pub from: String,
    pub to: String,
}

/// Moves blocks to their new labels, together with their inherited settings. All blocks move at once, so two can swap
/// labels.
pub fn relabel(inputs: &mut Value, inherited: &mut Inherited, moves: &[Relabelling]) {
    let mut take = |it: &Relabelling| match inputs.entry(it.block) {
        Value::Map(blocks) => blocks.remove(&it.from),
        _ => None,
    };
    let taken: Vec<_> = moves.iter().filter_map(|it| Some((it, take(it)?))).collect();
    taken.into_iter().for_each(|(it, block)| inputs.entry(it.block).set(&it.to, block));

    let moved = |path: &str| {
        moves.iter().find_map(|it| {
            let rest = path.strip_prefix(&Path::from(it.block).key(&it.from).to_string())?;
            Some(format!("{}{rest}", Path::from(it.block).key(&it.to)))
        })
    };
    *inherited = inherited.iter().map(|(path, json)| (moved(path).unwrap_or(path.clone()), json.clone())).collect();
}

/// The document `found`, with only the keys that `configured` sets too. `None` unless both are JSON or YAML objects.
pub fn narrow(found: &Value, configured: &Value) -> Option<Value> {
    let [found, configured] = [found, configured].map(|text| Document::parse(text.as_str()?).ok());
    Some(Value::String(Document(shared_keys(&found?.0, &configured?.0)).to_string()))
}

/// The map `found`, with only the keys that `configured` sets too, or null if none is left. `None` unless it is a map.
pub fn narrow_map(found: &Value, configured: &Value) -> Option<Value> {
    let Value::Map(entries) = found else { return None };
    let shared = entries.iter().filter(|(key, _)| !configured.get(key).is_null());
    let shared: Value = shared.map(|(key, value)| (key.clone(), value.clone())).collect();
    Some(if shared.is_unset() { Value::Null } else { shared })
}

fn shared_keys(found: &Map<String, Json>, configured: &Map<String, Json>) -> Map<String, Json> {
    let shared = found.iter().filter_map(|(key, found)| match (found, configured.get(key)?) {
        (Json::Object(found), Json::Object(configured)) => Some((key.clone(), shared_keys(found, configured).into())),
        (_, Json::Null) => None,
        _ => Some((key.clone(), found.clone())),
    });
    shared.collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn two_blocks_swap_labels_with_what_they_inherit() {
        let mut inputs =
            Value::from(&json!({ "pool": { "a": { "size": 1 }, "b": { "size": 2 }, "ab": { "size": 3 } } }));
        let paths = |paths: [&str; 2]| Inherited::from(paths.map(|path| (path.to_owned(), "1".to_owned())));
        let mut inherited = paths([r#"pool["a"].size"#, r#"pool["ab"].size"#]);
        let swap =
            [("a", "b"), ("b", "a")].map(|(from, to)| Relabelling { block: "pool", from: from.into(), to: to.into() });
        relabel(&mut inputs, &mut inherited, &swap);
        assert_eq!(
            inputs.to_json(),
            json!({ "pool": { "b": { "size": 1 }, "a": { "size": 2 }, "ab": { "size": 3 } } })
        );
        assert_eq!(inherited, paths([r#"pool["b"].size"#, r#"pool["ab"].size"#]));
    }

    #[test]
    fn a_configuration_claims_only_the_keys_that_it_sets() {
        let found = Value::from("{channel: a, configuration: {oauth: {x: 1}, proxy: {http: b, https: c}}}");
        let narrowed = narrow(&found, &"{configuration: {proxy: {http: d}}, other: 1}".into());
        assert_eq!(narrowed, Some(r#"{"configuration":{"proxy":{"http":"b"}}}"#.into()));
    }
}
