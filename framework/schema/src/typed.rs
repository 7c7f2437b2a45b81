//! The Rust types that values decode to.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr};

use crate::{Block, Diagnostic, ErrorKind, Primitive, Result, Scalar, Step, Type, Value};

/// A Rust type that an attribute or block can have.
pub trait Typed: Sized {
    /// Whether null is a value of this type, which makes a field optional.
    const NULLABLE: bool = false;
    /// Whether the value must never be shown.
    const SECRET: bool = false;

    /// The type's description.
    fn ty() -> Type;
    /// Fails if any part of the value is invalid or unknown.
    fn decode(value: &Value) -> Result<Self>;
    /// The value, in its canonical spelling.
    fn encode(&self) -> Value;

    /// A value that is equal for all values that mean the same, such as an Azure ID in lower case.
    fn meaning(&self) -> Value {
        self.encode()
    }
}

/// A struct that describes a block. Derive it.
pub trait Schema: Typed {
    /// The table of its fields.
    fn block() -> &'static Block;
}

/// A string with a syntax. Two values mean the same if they display the same.
pub trait Text: Sized + Display {
    /// The values of a choice.
    const CHOICES: &'static [&'static str] = &[];

    /// Whether letter case means nothing, though it is displayed as it was written.
    const IGNORES_CASE: bool = false;

    /// The error says what is wrong, as a clause with no full stop. It must not quote `text`, which may be a secret.
    fn parse(text: &str) -> Result<Self, String>;
}

impl Schema for () {
    fn block() -> &'static Block {
        static EMPTY: Block = Block { doc: "", fields: Vec::new(), alternatives: Vec::new(), checks: Vec::new() };
        &EMPTY
    }
}

impl Typed for () {
    fn ty() -> Type {
        Type::Object(Self::block())
    }

    fn decode(_: &Value) -> Result<Self> {
        Ok(())
    }

    fn encode(&self) -> Value {
        Value::object()
    }
}

pub(super) fn scalar<T: Typed>(primitive: Primitive, choices: &'static [&'static str]) -> Scalar {
    Scalar { primitive, choices, canonical: |value| T::decode(value).map(|typed| typed.meaning()) }
}

pub(super) fn expected(what: &str, found: &Value) -> Diagnostic {
    match found {
        Value::Unknown => Diagnostic::error("Unknown value", "is not known until apply.").of_kind(ErrorKind::Invalid),
        _ => Diagnostic::invalid(format!("must be {what}.")),
    }
}

impl<T: Text> Typed for T {
    fn ty() -> Type {
        Type::Scalar(scalar::<Self>(Primitive::String, T::CHOICES))
    }

    fn decode(value: &Value) -> Result<Self> {
        const LONGEST_QUOTE: usize = 120;
        let text = value.as_str().ok_or_else(|| expected("a string", value))?;
        T::parse(text).map_err(|why| {
            // A document may hold secrets, even where none belongs, so only short lines are quoted.
            let quotable = text.len() <= LONGEST_QUOTE && !text.contains(['\n', '{']);
            let subject = if quotable { format!("{text:?}") } else { "the value".to_owned() };
            Diagnostic::invalid(format!("{subject} is not valid: {why}."))
        })
    }

    fn encode(&self) -> Value {
        Value::String(self.to_string())
    }

    fn meaning(&self) -> Value {
        if T::IGNORES_CASE { Value::String(self.to_string().to_lowercase()) } else { self.encode() }
    }
}

impl Text for String {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.to_owned())
    }
}

impl Text for IpAddr {
    fn parse(text: &str) -> Result<Self, String> {
        text.trim().parse().map_err(|_| "expected an IPv4 or IPv6 address".to_owned())
    }
}

impl Text for Ipv4Addr {
    fn parse(text: &str) -> Result<Self, String> {
        text.trim().parse().map_err(|_| "expected an IPv4 address".to_owned())
    }
}

/// Finds `text` among `names` in any letter case, and gives the variant at that position. For `#[derive(Choice)]`.
#[doc(hidden)]
pub fn parse_choice<T>(text: &str, names: &[&str], variants: impl IntoIterator<Item = T>) -> Result<T, String> {
    let found = names.iter().zip(variants).find(|(name, _)| name.eq_ignore_ascii_case(text));
    found.map(|(_, variant)| variant).ok_or_else(|| format!("expected one of {}", names.join(", ")))
}

impl Typed for bool {
    fn ty() -> Type {
        Type::Scalar(scalar::<Self>(Primitive::Bool, &[]))
    }

    fn decode(value: &Value) -> Result<Self> {
        match value {
            Value::Bool(flag) => Ok(*flag),
            other => Err(expected("true or false", other)),
        }
    }

    fn encode(&self) -> Value {
        Value::Bool(*self)
    }
}

macro_rules! whole_numbers {
    ($($integer:ty),*) => {$(
        impl Typed for $integer {
            fn ty() -> Type {
                Type::Scalar(scalar::<Self>(Primitive::Number, &[]))
            }

            fn decode(value: &Value) -> Result<Self> {
                let number = match value {
                    Value::Int(number) => Self::try_from(*number).ok(),
                    _ => None,
                };
                number.ok_or_else(|| expected(&format!("a whole number from {} to {}", Self::MIN, Self::MAX), value))
            }

            fn encode(&self) -> Value {
                Value::Int((*self).into())
            }
        }
    )*};
}

whole_numbers!(u8, u16, u32, i64);

impl<T: Typed> Typed for Option<T> {
    const NULLABLE: bool = true;
    const SECRET: bool = T::SECRET;

    fn ty() -> Type {
        T::ty()
    }

    fn decode(value: &Value) -> Result<Self> {
        (!value.is_null()).then(|| T::decode(value)).transpose()
    }

    fn encode(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::encode)
    }
}

fn decode_items<T: Typed, C: FromIterator<T>>(value: &Value) -> Result<C> {
    match value {
        Value::Null | Value::List(_) => {
            let items = value.items().iter().enumerate();
            items.map(|(index, item)| T::decode(item).map_err(|problem| problem.at(index))).collect()
        }
        other => Err(expected("a list", other)),
    }
}

impl<T: Typed> Typed for Vec<T> {
    const NULLABLE: bool = true;
    const SECRET: bool = T::SECRET;

    fn ty() -> Type {
        Type::List(Box::new(T::ty()))
    }

    fn decode(value: &Value) -> Result<Self> {
        decode_items(value)
    }

    fn encode(&self) -> Value {
        Value::List(self.iter().map(T::encode).collect())
    }
}

impl<T: Typed + Ord> Typed for BTreeSet<T> {
    const NULLABLE: bool = true;
    const SECRET: bool = T::SECRET;

    fn ty() -> Type {
        Type::Set(Box::new(T::ty()))
    }

    fn decode(value: &Value) -> Result<Self> {
        decode_items(value)
    }

    fn encode(&self) -> Value {
        Value::List(self.iter().map(T::encode).collect())
    }
}

impl<K: Text + Ord, T: Typed> Typed for BTreeMap<K, T> {
    const NULLABLE: bool = true;
    const SECRET: bool = T::SECRET;

    fn ty() -> Type {
        Type::Map(scalar::<K>(Primitive::String, K::CHOICES), Box::new(T::ty()))
    }

    fn decode(value: &Value) -> Result<Self> {
        let entry = |key: &str, item| Ok((K::decode(&key.into())?, T::decode(item)?));
        match value {
            Value::Null | Value::Map(_) => value
                .entries()
                .map(|(key, item)| entry(key, item).map_err(|problem: Diagnostic| problem.at(Step::Key(key.clone()))))
                .collect(),
            other => Err(expected("a map", other)),
        }
    }

    fn encode(&self) -> Value {
        self.iter().map(|(key, item)| (key.to_string(), item.encode())).collect()
    }
}
