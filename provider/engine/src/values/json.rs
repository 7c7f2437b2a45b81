//! Dotted paths into JSON documents, as in `status.history.0.state`.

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
