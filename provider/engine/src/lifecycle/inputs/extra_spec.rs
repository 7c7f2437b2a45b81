//! Settings that either an attribute or the document `extra_spec` can hold, such as a cluster's `channel`.

use schema::{Block, Text, Value};
use serde_json::{Value as Json, json};

use super::Inherited;
use crate::kubernetes::mapping::attribute_paths;
use crate::values::{Document, find, put};

const EXTRA_SPEC: &str = "extra_spec";

/// An import has put each such setting in one of the two places. If the configuration sets it in the other, it is no
/// longer inherited. The imported value would otherwise override the configured one, or come back after its removal.
pub fn drop_overridden(block: &Block, config: &Value, planned: &mut Value, inherited: &mut Inherited) {
    if inherited.is_empty() || block.field(EXTRA_SPEC).is_none() {
        return;
    }
    let configured = as_object(config.get(EXTRA_SPEC));
    for (attribute, field, path) in attribute_paths(block) {
        if !find(&configured, &path).is_null() && inherited.remove(&attribute.to_string()).is_some() {
            if field.is_set(planned.at(&attribute)) {
                *planned.entry_at(&attribute) = field.absent();
            }
        } else if inherited.contains_key(EXTRA_SPEC) && field.is_set(config.at(&attribute)) {
            let mut document = as_object(planned.get(EXTRA_SPEC));
            if find(&document, &path).is_null() {
                continue;
            }
            put(&mut document, &path, Json::Null);
            let rest = find(&document, "spec").to_string();
            inherited.insert(EXTRA_SPEC.to_owned(), json!(rest).to_string());
            // An attribute that is not known yet may turn out to be null.
            let is_sure = *config.at(&attribute) != Value::Unknown;
            planned.set(EXTRA_SPEC, if is_sure { Value::String(rest) } else { Value::Unknown });
        }
    }
}

fn as_object(extra_spec: &Value) -> Json {
    json!({ "spec": extra_spec.as_str().and_then(|text| Document::parse(text).ok()).unwrap_or_default().0 })
}

#[cfg(test)]
mod tests {
    use schema::Schema;

    use super::*;

    #[derive(Schema)]
    struct Thing {
        #[schema(at = "spec.channel")]
        channel: Option<String>,
        extra_spec: Option<Document>,
    }

    #[test]
    fn the_configured_place_of_a_setting_replaces_the_imported_one() {
        let planned = |config: Json, imported: &str, value: &str| {
            let (config, mut inherited) = (Value::from(&config), Inherited::from([(imported.into(), String::new())]));
            let mut planned = config.clone();
            planned.set(imported, value);
            drop_overridden(Thing::block(), &config, &mut planned, &mut inherited);
            (planned.get(imported).to_json(), inherited.len())
        };
        assert_eq!(planned(json!({ "extra_spec": "channel: b" }), "channel", "a"), (json!(null), 0));
        assert_eq!(planned(json!({ "extra_spec": "other: b" }), "channel", "a"), (json!("a"), 1));
        assert_eq!(planned(json!({ "channel": "b" }), EXTRA_SPEC, "{channel: a, c: 1}"), (json!(r#"{"c":1}"#), 1));
    }
}
