//! Values in MessagePack. They carry no types of their own, so both directions follow the schema.

use rmpv::Value as Packed;
use schema::{Block, Diagnostic, Primitive, Result, Type, Value};
use tfplugin_proto::DynamicValue;

/// Far deeper than any schema, and shallow enough for the stack.
const MAX_DEPTH: usize = 128;

pub fn decode(block: &Block, message: Option<&DynamicValue>) -> Result<Value> {
    match message {
        Some(DynamicValue { msgpack, .. }) if !msgpack.is_empty() => {
            let packed = rmpv::decode::read_value_with_max_depth(&mut msgpack.as_slice(), MAX_DEPTH);
            unpack_object(block, packed.map_err(malformed)?)
        }
        Some(DynamicValue { json, .. }) if !json.is_empty() => {
            Ok(Value::from(&serde_json::from_slice::<serde_json::Value>(json).map_err(malformed)?))
        }
        _ => Ok(Value::Null),
    }
}

/// Attributes that `value` leaves out are sent as absent, and those that the schema lacks are dropped.
pub fn encode(block: &Block, value: &Value) -> DynamicValue {
    let mut msgpack = Vec::new();
    // Writing to a vector cannot fail.
    let _ = rmpv::encode::write_value(&mut msgpack, &pack_object(block, value));
    DynamicValue { msgpack, json: Vec::new() }
}

fn malformed(why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("Malformed request", format!("The CLI sent a value that the provider cannot read: {why}."))
}

fn unpack_object(block: &Block, packed: Packed) -> Result<Value> {
    unpack_entries(packed, |name| block.field(name).map(|field| &field.ty))
}

fn unpack_entries<'a>(packed: Packed, type_of: impl Fn(&str) -> Option<&'a Type>) -> Result<Value> {
    let entry = |(key, item): (Packed, Packed)| {
        let name = key.as_str().ok_or_else(|| malformed("a key is not a string"))?;
        let ty = type_of(name).ok_or_else(|| malformed(format!("the schema has no attribute {name:?}")))?;
        Ok((name.to_owned(), unpack(ty, item)?))
    };
    match packed {
        Packed::Map(entries) => entries.into_iter().map(entry).collect(),
        other => unpack_placeholder(&other),
    }
}

/// Decodes null or an unknown value. Every MessagePack extension is an unknown value. Some carry hints about the
/// eventual value, which a provider may ignore.
fn unpack_placeholder(packed: &Packed) -> Result<Value> {
    match packed {
        Packed::Nil => Ok(Value::Null),
        Packed::Ext(..) => Ok(Value::Unknown),
        _ => Err(malformed("it does not have the type that the schema gives")),
    }
}

fn unpack(ty: &Type, packed: Packed) -> Result<Value> {
    match (ty, packed) {
        (Type::Object(block), packed) => unpack_object(block, packed),
        (Type::Map(_, item), packed) => unpack_entries(packed, |_| Some(item)),
        (Type::List(item) | Type::Set(item), Packed::Array(items)) => {
            items.into_iter().map(|packed| unpack(item, packed)).collect::<Result<_>>().map(Value::List)
        }
        (Type::Scalar(scalar), packed) => match (scalar.primitive, packed) {
            (Primitive::Bool, Packed::Boolean(flag)) => Ok(Value::Bool(flag)),
            (Primitive::Number, Packed::Integer(number)) => Ok(Value::number(number.to_string())),
            (Primitive::Number, Packed::F32(number)) => Ok(Value::number(number.to_string())),
            (Primitive::Number, Packed::F64(number)) => Ok(Value::number(number.to_string())),
            (Primitive::Number, Packed::String(text)) => utf8(text).map(Value::number),
            (Primitive::String, Packed::String(text)) => utf8(text).map(Value::String),
            (_, other) => unpack_placeholder(&other),
        },
        (_, other) => unpack_placeholder(&other),
    }
}

fn utf8(text: rmpv::Utf8String) -> Result<String> {
    text.into_str().ok_or_else(|| malformed("a string is not UTF-8"))
}

fn pack_object(block: &Block, value: &Value) -> Packed {
    if !matches!(value, Value::Map(_)) {
        return pack_scalar(value);
    }
    let fields = block.fields.iter().map(|field| match value.get(field.name) {
        Value::Null => (field.name.into(), pack(&field.ty, &field.absent())),
        value => (field.name.into(), pack(&field.ty, value)),
    });
    Packed::Map(fields.collect())
}

fn pack(ty: &Type, value: &Value) -> Packed {
    match (ty, value) {
        (Type::Object(block), _) => pack_object(block, value),
        (Type::List(item) | Type::Set(item), Value::List(items)) => items.iter().map(|v| pack(item, v)).collect(),
        (Type::Map(_, item), Value::Map(entries)) => {
            Packed::Map(entries.iter().map(|(key, value)| (key.as_str().into(), pack(item, value))).collect())
        }
        _ => pack_scalar(value),
    }
}

fn pack_scalar(value: &Value) -> Packed {
    match value {
        Value::Unknown => Packed::Ext(0, vec![0]),
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Decimal(text) | Value::String(text) => text.as_str().into(),
        Value::Null | Value::List(_) | Value::Map(_) => Packed::Nil,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use schema::Field;

    fn block() -> Block {
        let fields = vec![
            Field::of::<Option<String>>("text", ""),
            Field::of::<Option<i64>>("number", ""),
            Field::of::<BTreeMap<String, Vec<bool>>>("nested", ""),
        ];
        Block { fields, ..Block::default() }
    }

    fn or_placeholder(known: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
        prop_oneof![1 => Just(Value::Null), 1 => Just(Value::Unknown), 4 => known]
    }

    fn object() -> impl Strategy<Value = Value> {
        let text = or_placeholder(any::<String>().prop_map(Value::String));
        let decimal = "-?[1-9][0-9]{0,30}\\.[0-9]{0,30}[1-9]".prop_map(Value::Decimal);
        let number = or_placeholder(prop_oneof![any::<i64>().prop_map(Value::Int), decimal]);
        let flags =
            or_placeholder(vec(or_placeholder(any::<bool>().prop_map(Value::Bool)), 0..4).prop_map(Value::List));
        let nested = or_placeholder(btree_map(any::<String>(), flags, 0..4).prop_map(Value::Map));
        or_placeholder((text, number, nested).prop_map(|(text, number, nested)| {
            ["text", "number", "nested"].map(String::from).into_iter().zip([text, number, nested]).collect()
        }))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_value_survives_the_wire(value in object()) {
            prop_assert_eq!(decode(&block(), Some(&encode(&block(), &value))), Ok(value));
        }

        #[test]
        fn damaged_bytes_are_refused_or_read_as_a_value_that_survives(
            value in object(), place in any::<prop::sample::Index>(), byte in any::<u8>(),
        ) {
            let mut message = encode(&block(), &value);
            *place.get_mut(&mut message.msgpack) = byte;
            if let Ok(read) = decode(&block(), Some(&message)) {
                prop_assert!(decode(&block(), Some(&encode(&block(), &read))).is_ok());
            }
        }
    }

    #[test]
    fn a_refined_unknown_is_an_unknown() {
        let msgpack = [&[0x81, 0xa4][..], b"text", &[0xc7, 3, 12, 0x81, 0x01, 0xc2]].concat();
        let value = decode(&block(), Some(&DynamicValue { msgpack, json: Vec::new() })).unwrap();
        assert_eq!(value.get("text"), &Value::Unknown);
    }

    #[test]
    fn endless_nesting_is_refused() {
        let message = DynamicValue { msgpack: vec![0x91; 100_000], json: Vec::new() };
        assert!(decode(&block(), Some(&message)).is_err());
    }
}
