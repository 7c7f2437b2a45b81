//! Inherited settings: values that stay as they were found, because no configuration has ever set them.
//!
//! For example, an imported cluster has `etcd.storage_size = "16Gi"`, and its configuration has no `etcd` block. The
//! size must not go back to its default. But a planned state may not have a block that its configuration lacks, so the
//! value is kept aside, in the attribute `inherited`.

use std::collections::BTreeMap;

use schema::{Block, Path, Value};
use serde_json::Value as Json;

/// Values in JSON, by the path of their attribute or block.
pub type Inherited = BTreeMap<String, String>;

fn parse(json: &str) -> Value {
    serde_json::from_str::<Json>(json).map_or(Value::Null, |json| Value::from(&json))
}

/// Returns `value` with the inherited settings filled in wherever `value` sets nothing.
pub fn overlay(block: &Block, value: &Value, inherited: &Inherited) -> Value {
    let mut value = value.clone();
    if !inherited.is_empty() {
        fill(block, &mut value, &Path::default(), inherited);
    }
    value
}

fn fill(block: &Block, value: &mut Value, path: &Path, inherited: &Inherited) {
    if *value == Value::Unknown {
        return;
    }
    for field in block.inputs() {
        let path = path.join(field.name);
        let name = path.to_string();
        if let Some(json) = inherited.get(&name) {
            if !field.is_set(value.get(field.name)) {
                value.set(field.name, parse(json));
            }
        } else if has_settings_under(&name, inherited) {
            // Only then is the block entered, because that adds the block to `value` if it is absent.
            if let Some(body) = field.single_block() {
                fill(body, value.entry(field.name), &path, inherited);
            } else if let Some(body) = field.labelled_block() {
                fill_labelled(body, value.entry(field.name), &path, inherited);
            }
        }
    }
}

/// Whether a setting inside the block at `path` is inherited, as `etcd.size` is inside `etcd`, and `etcd_key` is not.
fn has_settings_under(path: &str, inherited: &Inherited) -> bool {
    inherited.keys().any(|key| key.strip_prefix(path).is_some_and(|rest| rest.starts_with(['.', '['])))
}

/// Fills in the labelled blocks that exist, and adds the blocks that are inherited whole.
fn fill_labelled(body: &Block, blocks: &mut Value, path: &Path, inherited: &Inherited) {
    if let Value::Map(blocks) = blocks {
        blocks.iter_mut().for_each(|(label, block)| fill(body, block, &path.key(label), inherited));
    }
    let prefix = format!("{path}[\"");
    let unlisted =
        inherited.iter().filter_map(|(key, json)| Some((key.strip_prefix(&prefix)?.strip_suffix("\"]")?, json)));
    for (label, json) in unlisted {
        if blocks.get(label).is_null() {
            blocks.set(label, parse(json));
        }
    }
}

/// Returns `current` with the planned value in place of every inherited setting. A write sends only what differs
/// between the two, so it then leaves these settings alone, even if somebody has changed them since the plan.
pub fn keep_inherited(block: &Block, current: &Value, planned: &Value, inherited: &Inherited) -> Value {
    let mut current = overlay(block, current, inherited);
    copy_inherited(block, &mut current, planned, &Path::default(), inherited);
    current
}

fn copy_inherited(block: &Block, current: &mut Value, planned: &Value, path: &Path, inherited: &Inherited) {
    for field in block.inputs() {
        let (path, planned) = (path.join(field.name), planned.get(field.name));
        if inherited.contains_key(&path.to_string()) {
            current.set(field.name, planned.clone());
        } else if let Some(body) = field.single_block().filter(|_| !current.get(field.name).is_null()) {
            copy_inherited(body, current.entry(field.name), planned, &path, inherited);
        } else if let (Some(body), Value::Map(blocks)) = (field.labelled_block(), current.entry(field.name)) {
            for (label, block) in blocks {
                copy_inherited(body, block, planned.get(label), &path.key(label), inherited);
            }
        }
    }
}
