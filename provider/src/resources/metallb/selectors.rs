//! MetalLB takes lists of label selectors. An attribute stands for a list of one, which matches by equality.

use serde_json::{Value as Json, json};

use crate::kubernetes::Object;
use crate::values::{Labels, find};

/// The list for `labels`; null if there are none, which selects everything.
pub fn render(labels: &Labels) -> Json {
    if labels.is_empty() { Json::Null } else { json!([{ "matchLabels": labels }]) }
}

/// The labels of the list at `path`.
pub fn read<'a>(object: &'a Object, path: &str) -> &'a Json {
    find(object.at(path), "0.matchLabels")
}
