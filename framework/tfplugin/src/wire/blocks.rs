//! Schemas as the protocol states them.

use schema::{Block, Field, Presence, Primitive, Type};
use serde_json::{Value as Json, json};
use tfplugin_proto as proto;

/// Every optional attribute of a managed resource is also computed. That lets a plan fill in a default, or keep a
/// value that an import found and the configuration does not mention.
pub fn resource_schema(block: &Block, version: i64) -> proto::Schema {
    proto::Schema { version, block: Some(body(block, block.doc, true)) }
}

pub fn schema(block: &Block) -> proto::Schema {
    proto::Schema { version: 0, block: Some(body(block, block.doc, false)) }
}

pub fn identity_block(resource: &Block) -> Block {
    Block { fields: resource.identity().cloned().collect(), ..Block::default() }
}

pub fn identity_schema(identity: &Block) -> proto::IdentitySchema {
    let attributes = identity.fields.iter().map(|field| {
        let optional = field.presence == Presence::Optional;
        proto::identity_schema::Attribute {
            name: field.name.to_owned(),
            type_json: type_json(&field.ty).to_string().into_bytes(),
            required_for_import: !optional,
            optional_for_import: optional,
            description: field.description(),
        }
    });
    proto::IdentitySchema { version: 0, attributes: attributes.collect() }
}

fn body(block: &Block, doc: &str, managed: bool) -> proto::Block {
    let (blocks, attributes): (Vec<_>, Vec<_>) = block.fields.iter().partition(|field| field.block);
    let nested = |field: &Field| proto::NestedBlock {
        name: field.name.to_owned(),
        block: field.ty.body().map(|block| body(block, field.doc, managed)),
        nesting: nesting(&field.ty).into(),
    };
    proto::Block {
        attributes: attributes.into_iter().map(|field| attribute(field, managed)).collect(),
        blocks: blocks.into_iter().map(nested).collect(),
        description: doc.to_owned(),
        description_kind: proto::TextKind::Markdown.into(),
    }
}

fn attribute(field: &Field, managed: bool) -> proto::Attribute {
    let write_only = managed && field.is_write_only();
    let optional = field.presence == Presence::Optional;
    // As in a block, a plan may then give a value to a member that the configuration leaves out.
    let fills_in_members = managed && (field.behaviour.computed || field.block);
    // Only a nested type can have optional attributes. An output needs none, and a plain type costs the CLI less.
    let nested_type = field.ty.body().filter(|_| field.presence != Presence::Output).map(|block| proto::NestedType {
        attributes: block
            .fields
            .iter()
            .map(|field| proto::Attribute { write_only, ..attribute(field, fills_in_members) })
            .collect(),
        nesting: nesting(&field.ty).into(),
    });
    proto::Attribute {
        name: field.name.to_owned(),
        type_json: if nested_type.is_some() { Vec::new() } else { type_json(&field.ty).to_string().into_bytes() },
        nested_type,
        description: field.description(),
        description_kind: proto::TextKind::Markdown.into(),
        required: field.presence == Presence::Required,
        optional,
        computed: field.presence == Presence::Output || (optional && managed && !write_only),
        // A write-only attribute is always null in state. Marking it would only make the whole resource sensitive.
        sensitive: field.sensitive && !write_only,
        write_only,
    }
}

fn nesting(ty: &Type) -> proto::Nesting {
    match ty {
        Type::List(_) => proto::Nesting::List,
        Type::Set(_) => proto::Nesting::Set,
        Type::Map(..) => proto::Nesting::Map,
        Type::Scalar(_) | Type::Object(_) => proto::Nesting::Single,
    }
}

fn type_json(ty: &Type) -> Json {
    match ty {
        Type::Scalar(scalar) => match scalar.primitive {
            Primitive::String => json!("string"),
            Primitive::Number => json!("number"),
            Primitive::Bool => json!("bool"),
        },
        Type::List(item) => json!(["list", type_json(item)]),
        Type::Set(item) => json!(["set", type_json(item)]),
        Type::Map(_, item) => json!(["map", type_json(item)]),
        Type::Object(block) => {
            json!(["object", block.fields.iter().map(|field| (field.name, type_json(&field.ty))).collect::<Json>()])
        }
    }
}
