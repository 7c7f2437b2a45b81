//! Validates JSON against the seven keywords of JSON Schema that the wire files use.

use serde_json::Value;

use crate::message::{items, text};

/// Adds to `faults` each place where `value` breaks `schema`. Null members count as absent, as Azure sends them.
pub fn validate(definitions: &Value, schema: &Value, value: &Value, at: &str, faults: &mut Vec<String>) {
    if let Some(name) = text(&schema["$ref"]).strip_prefix("#/$defs/") {
        return validate(definitions, &definitions[name], value, at, faults);
    }
    let fits = match text(&schema["type"]) {
        "object" => value.is_object(),
        "array" => value.is_array(),
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64(),
        _ => true,
    };
    if !fits {
        return faults.push(format!("{at} is {value}, not of type {}", schema["type"]));
    }
    if schema["enum"].as_array().is_some_and(|allowed| !allowed.contains(value)) {
        faults.push(format!("{at} is {value}, not one of {}", schema["enum"]));
    }
    for required in items(&schema["required"]).iter().map(text).filter(|name| value[name].is_null()) {
        faults.push(format!("{at}.{required} is missing"));
    }
    for (index, item) in items(value).iter().enumerate() {
        validate(definitions, &schema["items"], item, &format!("{at}[{index}]"), faults);
    }
    for (name, member) in value.as_object().into_iter().flatten().filter(|(_, member)| !member.is_null()) {
        match schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]) {
            Value::Bool(false) => faults.push(format!("{at}.{name} is not a known member")),
            inner => validate(definitions, inner, member, &format!("{at}.{name}"), faults),
        }
    }
}
