//! Merge patches that touch only what is ours.

use serde_json::{Map, Value as Json};

use crate::values::{find, put};

/// The merge patch that changes `live` from the rendering `before` to the rendering `after`. `None` if nothing needs to
/// change.
///
/// A field on which both renderings agree is not sent, whatever `live` holds there. The operator may have respelled the
/// field, filled it in, or made it immutable.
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

/// Like [`difference`], but the entries of the list at `path` are matched by their `name`. A merge patch can only
/// replace a whole list, so the patch repeats the entries that others put there. It names the `resourceVersion` of
/// `live`, so that it fails if those entries have changed since.
pub fn difference_by_name(before: &Json, after: &Json, live: &Json, path: &str) -> Option<Json> {
    let [ours, wanted, present] =
        [before, after, live].map(|json| find(json, path).as_array().map_or(&[][..], Vec::as_slice));
    let mut entries = Vec::new();
    for entry in present {
        let mut entry = entry.clone();
        match (namesake(ours, &entry), namesake(wanted, &entry)) {
            (Some(_), None) => continue,
            (before, Some(after)) => {
                let changes = difference(before.unwrap_or(&Json::Null), after, &entry);
                changes.iter().for_each(|changes| json_patch::merge(&mut entry, changes));
            }
            (None, None) => {}
        }
        entries.push(entry);
    }
    entries.extend(wanted.iter().filter(|entry| namesake(present, entry).is_none()).cloned());
    let (mut before, mut after) = (before.clone(), after.clone());
    put(&mut before, path, present.into());
    put(&mut after, path, entries.into());
    let mut patch = difference(&before, &after, live)?;
    if !find(&patch, path).is_null() {
        put(&mut patch, "metadata.resourceVersion", find(live, "metadata.resourceVersion").clone());
    }
    Some(patch)
}

fn namesake<'a>(list: &'a [Json], entry: &Json) -> Option<&'a Json> {
    list.iter().find(|other| member(other, "name") == member(entry, "name"))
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
    fn a_named_list_keeps_the_entries_and_fields_of_others() {
        let list = |entries| json!({ "spec": { "list": entries } });
        let before = list(json!([{ "name": "a", "on": true }, { "name": "gone" }]));
        let after = list(json!([{ "name": "new" }, { "name": "a", "on": false }]));
        let mut live = list(json!([{ "name": "theirs" }, { "name": "a", "on": true, "more": 1 }, { "name": "gone" }]));
        let mut patch = list(json!([{ "name": "theirs" }, { "name": "a", "on": false, "more": 1 }, { "name": "new" }]));
        [&mut live, &mut patch].into_iter().for_each(|json| put(json, "metadata.resourceVersion", json!("7")));
        assert_eq!(difference_by_name(&before, &after, &live, "spec.list"), Some(patch));
        assert_eq!(difference_by_name(&before, &before, &live, "spec.list"), None);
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
