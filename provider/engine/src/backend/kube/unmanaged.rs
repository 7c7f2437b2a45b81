//! The settings of a main object that no attribute holds, and that a replacement therefore drops.

use schema::Result;
use serde_json::{Value as Json, json};

use super::{KubeResource, marks};
use crate::Context;
use crate::kubernetes::surplus;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Names the settings of the live object that no attribute holds, for the [losses](crate::Definition::losses) of a
/// replacement. Their values are left out, since a value may be a password. Use it only for a kind whose spec no
/// operator fills in, since the operator's values would be listed too.
pub async fn unmanaged_settings<R: KubeResource>(resource: &R, cx: &Context) -> Result<Vec<String>> {
    let found = cx.kubernetes()?.list_for_check(&resource.key().into()).await?.unwrap_or_default();
    let rendered = resource.render();
    let values = found.iter().flat_map(|main| surplus(&rendered, main.json()));
    let settings = values.filter(|(keys, value)| is_setting(keys, value));
    Ok(settings.map(|(keys, _)| format!("{}, which no attribute holds", keys.join("."))).collect())
}

fn is_setting(keys: &[&str], value: &Json) -> bool {
    match keys {
        ["metadata", "labels" | "annotations", key] => !key.starts_with(marks::PREFIX) && *key != LAST_APPLIED,
        ["apiVersion" | "kind" | "metadata" | "status", ..] => false,
        // These values are what the server fills in by default.
        _ => ![json!(false), json!(""), json!("0s")].contains(value),
    }
}
