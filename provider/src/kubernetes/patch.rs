//! Merge patches that touch only what is ours.

use serde_json::{Map, Value as Json};

/// The merge patch that takes `live` from the rendering `before` to the rendering `after`, if it needs one.
///
/// What both renderings agree on is not sent, whatever `live` holds there: the operator may have respelled it, filled
/// it in, or made it immutable.
pub fn difference(before: &Json, after: &Json, live: &Json) -> Option<Json> {
    if before == after {
        return None;
    }
    match (after, live) {
        (Json::Object(wanted), Json::Object(_)) => {
            let dropped = members(before).filter(|(name, _)| !wanted.contains_key(*name));
            let changes = wanted.iter().chain(dropped).filter_map(|(name, _)| {
                Some((name.clone(), difference(member(before, name), member(after, name), member(live, name))?))
            });
            Some(changes.collect::<Map<_, _>>()).filter(|changes| !changes.is_empty()).map(Json::Object)
        }
        (Json::Null, Json::Object(_)) if has_strangers(before, live) => difference(before, &Map::new().into(), live),
        _ => (after != live).then(|| after.clone()),
    }
}

/// Whether `live` holds anything that `ours` did not put there.
fn has_strangers(ours: &Json, live: &Json) -> bool {
    ours.is_object() && members(live).any(|(name, part)| ours.get(name).is_none_or(|ours| has_strangers(ours, part)))
}

fn members(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

fn member<'a>(json: &'a Json, name: &str) -> &'a Json {
    json.get(name).unwrap_or(&Json::Null)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_changed_is_sent() {
        let live = json!({ "dns": { "baseDomain": "filled.in" }, "size": "8Gi", "replicas": 1, "theirs": 1 });
        let before = json!({ "dns": { "baseDomain": "" }, "fips": false, "replicas": 1 });
        let after = json!({ "dns": { "baseDomain": "" }, "fips": false, "replicas": 2, "size": "8Gi" });
        assert_eq!(difference(&before, &after, &live), Some(json!({ "replicas": 2 })));
        assert_eq!(difference(&before, &before, &live), None);
    }

    #[test]
    fn a_removal_spares_what_others_added() {
        let before = json!({ "labels": { "ours": "1" }, "scaling": { "min": 1, "max": 2 }, "gone": 1 });
        let live = json!({ "labels": { "ours": "1", "theirs": "2" }, "scaling": { "min": 1, "max": 2 } });
        assert_eq!(
            difference(&before, &json!({}), &live),
            Some(json!({ "labels": { "ours": null }, "scaling": null }))
        );
    }
}
