//! `extra_spec`: the part of a `spec` that has no attribute.

use engine::KubeResource;
use engine::kubernetes::mapping::attribute_paths;
use engine::kubernetes::{Object, surplus};
use engine::redact::holds_a_password;
use engine::values::{Document, GoDuration, Quantity, find, put};
use schema::{Block, Diagnostic, Draft, ErrorKind, Step, Text, Value};
use serde_json::{Value as Json, json};

fn as_object(extra: Option<&Document>) -> Json {
    json!({ "spec": extra.map(|extra| &extra.0).cloned().unwrap_or_default() })
}

pub fn merge(object: &mut Json, extra: Option<&Document>) {
    put(object, "", as_object(extra));
}

/// The attributes and blocks whose fields `extra_spec` may set while they are not set themselves. Configurations that
/// are older than these attributes do so. The fields of every other attribute are refused outright.
const SHARED: [&str; 8] = [
    "channel",
    "autoscaler",
    "proxy",
    "identity_provider",
    "api_certificate",
    "max_surge",
    "max_unavailable",
    "volume_detach_timeout",
];

/// Refuses a field that an attribute of `inputs` manages too. A field with two sources would never stop changing.
/// `by_code` has the attributes that have no `at` path for a field that they set, each with the field's path in `spec`.
pub fn check(block: &Block, inputs: &Value, extra: &Document, by_code: &[(&str, &str)]) -> Result<(), String> {
    if extra.0.contains_key("spec") {
        return Err("is merged into `spec` itself, so leave out that level.".to_owned());
    }
    let object = as_object(Some(extra));
    let overlaps = |(attribute, path): &&(&str, &str)| {
        let value = attribute.split('.').fold(inputs, Value::get);
        sets_anything(value) && !find(find(&object, "spec"), path).is_null()
    };
    let attribute = by_code.iter().find(overlaps).map(|(attribute, _)| (*attribute).to_owned());
    let attribute = attribute.or_else(|| managing_attribute(block, inputs, &object));
    attribute.map_or(Ok(()), |name| Err(format!("sets a field that `{name}` manages. Use that instead.")))
}

/// Whether an attribute, or any attribute of a block, is known to be set.
fn sets_anything(value: &Value) -> bool {
    match value {
        Value::Map(members) => members.values().any(sets_anything),
        _ => !value.is_unset() && *value != Value::Unknown,
    }
}

/// The attribute, if any, that manages one of the fields that `object` sets.
fn managing_attribute(block: &Block, inputs: &Value, object: &Json) -> Option<String> {
    let overlapping = attribute_paths(block).into_iter().filter(|(.., path)| !find(object, path).is_null());
    let mut managing = overlapping.filter(|(attribute, ..)| {
        let is_shared = matches!(attribute.steps(), [Step::Attribute(name), ..] if SHARED.contains(&name.as_str()));
        !is_shared || sets_anything(inputs.at(attribute))
    });
    managing.next().map(|(attribute, ..)| attribute.to_string())
}

/// Refuses to change or drop one of `paths`, which the CRD holds immutable.
pub fn check_change(prior: Option<&Document>, next: Option<&Document>, paths: &[&str]) -> Option<Diagnostic> {
    let (prior, next) = (as_object(prior), as_object(next));
    paths.iter().find(|path| !find(&prior, path).is_null() && find(&prior, path) != find(&next, path)).map(refusal)
}

/// Refuses to give one of `paths`, which the CRD holds immutable, another value than the live object has.
pub fn check_against(extra: Option<&Document>, object: &Object, paths: &[&str]) -> Option<Diagnostic> {
    let extra = as_object(extra);
    paths.iter().find(|path| !object.at(path).is_null() && !holds(find(&extra, path), object.at(path))).map(refusal)
}

fn refusal(path: &&str) -> Diagnostic {
    Diagnostic::error("This change needs a replacement", format!("{path} cannot change in place. Undo the change."))
        .of_kind(ErrorKind::Guarded)
}

/// The `extra_spec` of an import: all that the object's `spec` holds and `inputs` do not, so that the object could be
/// rebuilt from the two.
pub fn import<R: KubeResource>(inputs: &Draft<R>, object: &Object) -> Option<Document> {
    let (mut rendered, mut extra) = (inputs.complete().ok()?.render(), json!({}));
    (R::MAIN.match_live)(&mut rendered, object);
    for (keys, value) in surplus(find(&rendered, "spec"), object.at("spec")) {
        let setting = keys.iter().rev().fold(value.clone(), |inner, key| json!({ *key: inner }));
        let has_attribute = managing_attribute(R::block(), inputs.value(), &json!({ "spec": setting })).is_some();
        if !has_attribute && !is_filled_in(&keys.join("."), value) && !holds_a_password(value) {
            put(&mut extra, "", setting);
        }
    }
    extra.as_object().filter(|extra| !extra.is_empty()).cloned().map(Document)
}

/// Whether the server or the operator puts this value at a path within `spec`, unasked.
fn is_filled_in(path: &str, value: &Json) -> bool {
    match path {
        "clusterID" | "platform.kubevirt.generateID" => true,
        "issuerURL" => value == "https://kubernetes.default.svc",
        "configuration.apiServer.audit.profile" => value == "Default",
        "autoscaling.scaling" => value == "ScaleUpAndScaleDown",
        "networking.allocateNodeCIDRs" => value == "Disabled",
        "management.replace.strategy" => value == "RollingUpdate",
        "management.replace.rollingUpdate.maxSurge" => value == 1,
        "management.replace.rollingUpdate.maxUnavailable" => value == 0,
        "nodeVolumeDetachTimeout" => value == "0s",
        // An empty prefix differs from none. Any other empty text is how Go writes one that is unset.
        "dns.baseDomainPrefix" => false,
        _ => value == "",
    }
}

/// What the object holds at the keys that `extra` sets, spelled as there wherever it means the same.
pub fn read(extra: Option<&Document>, object: &Object) -> Option<Document> {
    let projected = project(&Json::Object(extra?.0.clone()), object.at("spec"));
    Some(Document(projected.as_object().cloned().unwrap_or_default()))
}

fn project(ours: &Json, live: &Json) -> Json {
    match (ours, live) {
        _ if holds(ours, live) => ours.clone(),
        (Json::Object(ours), Json::Object(live)) => {
            let present = ours.iter().map(|(key, ours)| (key, ours, live.get(key).unwrap_or(&Json::Null)));
            let present = present.filter(|(_, ours, live)| !live.is_null() || holds(ours, live));
            present.map(|(key, ours, live)| (key.clone(), project(ours, live))).collect()
        }
        _ => live.clone(),
    }
}

/// Whether `live` means the same as `ours`, which was written there. The server adds defaults, and the operator drops
/// zero values and respells sizes and durations.
fn holds(ours: &Json, live: &Json) -> bool {
    fn same<T: Text + PartialEq>(left: &str, right: &str) -> bool {
        T::parse(left).is_ok_and(|left| T::parse(right) == Ok(left))
    }
    match (ours, live) {
        (Json::Null, _) => true,
        (Json::Object(ours), Json::Object(_) | Json::Null) => {
            ours.iter().all(|(key, ours)| holds(ours, live.get(key).unwrap_or(&Json::Null)))
        }
        (Json::Array(ours), Json::Array(live)) => {
            ours.len() == live.len() && ours.iter().zip(live).all(|(o, l)| holds(o, l))
        }
        (Json::String(ours), Json::String(live)) => {
            ours == live || same::<Quantity>(ours, live) || same::<GoDuration>(ours, live)
        }
        (Json::Number(ours), Json::String(live)) => same::<Quantity>(&ours.to_string(), live),
        (_, Json::Null) => [json!(false), json!(0), json!(""), json!([])].contains(ours),
        _ => ours == live,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_change_to_our_keys_is_drift() {
        let ours = json!({ "off": false, "wait": "90s", "list": [{ "a": 1 }], "proxy": { "url": "a", "gone": "b" } });
        let live = json!({ "wait": "1m30s", "list": [{ "a": 1, "default": 2 }], "proxy": { "url": "c", "theirs": 1 } });
        let expected = json!({ "off": false, "wait": "90s", "list": [{ "a": 1 }], "proxy": { "url": "c" } });
        assert_eq!(project(&ours, &live), expected);
    }

    #[test]
    fn a_number_is_compared_by_its_value() {
        let ours = Document::parse("{ whole: 5.0, list: [1e3], zero: 0.0, half: 0.5, size: 1000 }").unwrap();
        let holds = |live| holds(&Json::Object(ours.0.clone()), &live);
        assert!(holds(json!({ "whole": 5, "list": [1000], "half": 0.5, "size": "1k" })));
        assert!(!holds(json!({ "whole": 6, "list": [1000], "half": 0.5, "size": "1k" })));
        assert!(!holds(json!({ "whole": 5, "list": [1000], "half": 0, "size": "1k" })));
        assert!(!holds(json!({ "whole": 5, "list": [1000], "half": 0.5, "size": "1Ki" })));
    }
}
