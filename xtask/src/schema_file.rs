//! One file of `schemas/`: a line for each attribute, so that a review shows exactly what changed for users.

use anyhow::Result;
use schema::{Block, Field, Presence, Type};
use serde_json::{Value as Json, json};

use crate::catalog::Entry;
use crate::page::type_name;

pub fn render(entry: &Entry) -> Result<String> {
    let mut lines = Vec::new();
    collect(entry, entry.block, "", &mut lines);
    let version = entry.version.map(|version| format!("  \"state_version\": {version},\n")).unwrap_or_default();
    let text = format!("{{\n{version}  \"attributes\": {{\n{}\n  }}\n}}\n", lines.join(",\n"));
    serde_json::from_str::<Json>(&text)?;
    Ok(text)
}

fn collect(entry: &Entry, block: &Block, prefix: &str, lines: &mut Vec<String>) {
    for field in &block.fields {
        let path = format!("{prefix}{}", field.name);
        lines.push(format!("    {path:?}: {}", describe(entry, field)));
        if let Some(body) = field.ty.body() {
            collect(entry, body, &format!("{path}."), lines);
        }
    }
}

fn describe(entry: &Entry, field: &Field) -> Json {
    let choices = match field.ty.innermost() {
        Type::Scalar(scalar) => scalar.choices,
        _ => &[],
    };
    let mut facts = json!({
        "type": type_name(&field.ty),
        "block": field.block,
        "required": field.presence == Presence::Required,
        "read_only": field.presence == Presence::Output,
        "identity": field.behaviour.identity,
        "immutable": field.behaviour.immutable,
        "write_only": entry.is_write_only(field),
        "sensitive": field.sensitive,
        "choices": choices,
        "min": field.min,
        "max": field.max,
    });
    if let Some(facts) = facts.as_object_mut() {
        facts.retain(|_, fact| ![Json::Null, json!(false), json!([])].contains(fact));
        facts.extend((!field.default.is_null()).then(|| ("default".to_owned(), field.default.to_json())));
    }
    facts
}
