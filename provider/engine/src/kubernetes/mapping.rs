//! Both directions of `#[schema(at = "…")]`, between a struct and an API document.
//!
//! | Path | Document |
//! |---|---|
//! | `spec.addresses` | The value itself |
//! | `spec.networks[].cidr` | A list, with each item wrapped: `[{"cidr": item}]` |
//! | `spec.devices[name].count` | A map, as a list: `[{"name": key, "count": value}]` |
//!
//! The paths in a block start at the block's own, which may be empty. A field without a path is left to hand-written code.

use schema::{Block, Draft, Field, Path, Schema, Type, Value};
use serde_json::{Value as Json, json};

use crate::values::{find, put};

/// The document that the mapped fields of `value` make.
pub fn render<T: Schema>(value: &T) -> Json {
    render_block(T::block(), &value.encode())
}

/// Overwrites the mapped fields of `draft` with what `document` holds.
pub fn read<T: Schema>(draft: &mut Draft<T>, document: &Json) {
    *draft = Draft::new(read_block(T::block(), draft.value().clone(), document));
}

/// The attribute, if any, that sets a part of what `document` sets. It is named with its blocks: `etcd.storage_size`.
pub fn attribute_within(block: &Block, document: &Json) -> Option<String> {
    let is_set = |(.., path): &(Path, &Field, String)| !find(document, path).is_null();
    attribute_paths(block).into_iter().find(is_set).map(|(attribute, ..)| attribute.to_string())
}

/// Every mapped attribute, in single blocks too, with its whole path in the document. Repeated blocks count as one.
pub fn attribute_paths(block: &Block) -> Vec<(Path, &Field, String)> {
    let mut found = Vec::new();
    for (field, place) in mapped(block) {
        let Some(body) = field.single_block() else {
            found.push((field.name.into(), field, place.path.to_owned()));
            continue;
        };
        found.extend(attribute_paths(body).into_iter().map(|(attribute, inner, path)| {
            let path = format!("{}.{path}", place.path).trim_matches('.').to_owned();
            (Path::from(field.name).join(attribute), inner, path)
        }));
    }
    found
}

struct Place {
    path: &'static str,
    /// For a list of wrappers: the member that holds the key, empty if there is none, and the one that holds the value.
    wrapper: Option<(&'static str, &'static str)>,
}

fn mapped(block: &Block) -> impl Iterator<Item = (&Field, Place)> {
    block.fields.iter().filter_map(|field| {
        let at = field.behaviour.at?;
        let (path, rest) = at.split_once('[').unwrap_or((at, ""));
        Some((field, Place { path, wrapper: rest.split_once("].") }))
    })
}

fn render_block(block: &Block, value: &Value) -> Json {
    let mut document = json!({});
    for (field, place) in mapped(block).filter(|(field, _)| field.is_set(value.get(field.name))) {
        let value = value.get(field.name);
        let rendered = match place.wrapper {
            Some(("", member)) => value.items().iter().map(|item| json!({ member: item.to_json() })).collect(),
            Some((key, member)) => value.entries().map(|(k, item)| json!({ key: k, member: item.to_json() })).collect(),
            None => render_value(&field.ty, value),
        };
        // Render an empty block only if it is optional, as `kubevirt {}` is, since its presence then means something.
        if field.nullable || rendered != json!({}) {
            put(&mut document, place.path, rendered);
        }
    }
    document
}

fn render_value(ty: &Type, value: &Value) -> Json {
    match ty {
        Type::Object(block) => render_block(block, value),
        Type::List(item) | Type::Set(item) => value.items().iter().map(|value| render_value(item, value)).collect(),
        Type::Scalar(_) | Type::Map(..) => value.to_json(),
    }
}

fn read_block(block: &Block, mut value: Value, document: &Json) -> Value {
    for (field, place) in mapped(block) {
        let found = find(document, place.path);
        let items = found.as_array().into_iter().flatten();
        let read = match (place.wrapper, &field.ty, found) {
            (_, Type::Object(body), _) if !(found.is_null() && field.nullable) => {
                read_block(body, value.get(field.name).clone(), found)
            }
            // Go writes an unset string as an empty one.
            (_, _, Json::Null) => Value::Null,
            (_, _, Json::String(text)) if text.is_empty() => Value::Null,
            (Some(("", member)), ..) => Value::List(items.map(|item| find(item, member).into()).collect()),
            (Some((key, member)), ..) => items
                .filter_map(|item| Some((find(item, key).as_str()?.to_owned(), find(item, member).into())))
                .collect(),
            (None, Type::List(item), _) if let Type::Object(body) = **item => {
                Value::List(items.map(|item| read_block(body, Value::object(), item)).collect())
            }
            (None, ..) => found.into(),
        };
        value.set(field.name, read);
    }
    value
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[derive(Debug, PartialEq, Schema)]
    struct Machine {
        #[schema(at = "spec.networks[].cidr")]
        networks: Vec<String>,
        #[schema(at = "spec.devices[name].count")]
        devices: BTreeMap<String, u32>,
        #[schema(block, at = "spec.boot")]
        boot: Option<Disk>,
        #[schema(block, at = "spec.disks")]
        disk: Vec<Disk>,
    }

    #[derive(Debug, PartialEq, Schema)]
    struct Disk {
        #[schema(at = "volume.size", default = 8)]
        size: u32,
    }

    #[test]
    fn a_document_reads_back_as_what_rendered_it() {
        let document = json!({ "spec": {
            "networks": [{ "cidr": "a" }, { "cidr": "b" }],
            "devices": [{ "name": "gpu", "count": 2 }],
            "disks": [{ "volume": { "size": 1 } }],
        }});
        let mut draft = Draft::<Machine>::default();
        read(&mut draft, &document);
        let machine = draft.complete().unwrap();
        assert_eq!((&machine.boot, machine.devices["gpu"], &machine.disk[..]), (&None, 2, &[Disk { size: 1 }][..]));
        assert_eq!(render(&machine), document);
    }

    #[test]
    fn a_document_that_sets_a_mapped_path_names_its_attribute() {
        let within = |boot| attribute_within(Machine::block(), &json!({ "spec": { "boot": { "volume": boot } } }));
        assert_eq!(within(json!({ "size": 1 })).as_deref(), Some("boot.size"));
        assert_eq!(within(json!({ "mode": "Block" })), None);
    }
}
