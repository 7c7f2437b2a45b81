//! What a live object holds beyond what the provider renders.

use serde_json::{Map, Value as Json};

/// Each value of `live` that `rendered` lacks or sets differently, with the keys that lead to the value. A list counts
/// as one value, and an empty list as no value.
pub fn surplus<'a>(rendered: &Json, live: &'a Json) -> Vec<(Vec<&'a str>, &'a Json)> {
    match live {
        Json::Object(members) => within(rendered, members),
        Json::Null => Vec::new(),
        Json::Array(items) if items.is_empty() => Vec::new(),
        _ if live == rendered => Vec::new(),
        _ => vec![(Vec::new(), live)],
    }
}

fn within<'a>(rendered: &Json, members: &'a Map<String, Json>) -> Vec<(Vec<&'a str>, &'a Json)> {
    let found = members.iter().flat_map(|(key, live)| {
        let below = surplus(rendered.get(key).unwrap_or(&Json::Null), live).into_iter();
        below.map(move |(keys, value)| ([vec![key.as_str()], keys].concat(), value))
    });
    found.collect()
}
