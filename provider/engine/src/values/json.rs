//! Reading and writing inside JSON documents. Paths are dotted, as in `status.history.0.state`.

use serde_json::{Value as Json, json};

/// The part of `document` at a dotted path; null if there is none.
pub fn find<'a>(document: &'a Json, path: &str) -> &'a Json {
    let child = |json: &'a Json, step: &str| match json {
        Json::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => json.get(step),
    };
    path.split_terminator('.').try_fold(document, child).unwrap_or(&Json::Null)
}

/// Merges `value` into `document` at a dotted path, as a JSON merge patch does.
pub fn put(document: &mut Json, path: &str, value: Json) {
    let steps: Vec<_> = path.split_terminator('.').collect();
    json_patch::merge(document, &steps.into_iter().rev().fold(value, |inner, step| json!({ step: inner })));
}

/// `document` and every value inside it, at any depth, in no particular order.
pub fn descendants(document: &Json) -> impl Iterator<Item = &Json> {
    let mut unvisited = vec![document];
    std::iter::from_fn(move || {
        let value = unvisited.pop()?;
        match value {
            Json::Array(items) => unvisited.extend(items),
            Json::Object(members) => unvisited.extend(members.values()),
            _ => {}
        }
        Some(value)
    })
}

/// Every string value in `document`, at any depth. The keys of objects are not included.
pub fn strings_in(document: &Json) -> impl Iterator<Item = &str> {
    descendants(document).filter_map(Json::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_found_in_lists_and_objects_but_not_in_keys() {
        let document = json!({ "key": "a", "list": ["b", 1, null, [{ "deep": "c" }]], "empty": {} });
        let mut strings = Vec::from_iter(strings_in(&document));
        strings.sort_unstable();
        assert_eq!(strings, ["a", "b", "c"]);
    }
}
