//! The values of attributes, any part of which may not be known yet.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value as Json;

use crate::{Path, Step};

/// A configuration, plan or state, or any part of one.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// Not set.
    #[default]
    Null,
    /// Not known until apply.
    Unknown,
    /// A boolean.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// Any other number. It is kept as text, because a configuration's numbers have arbitrary precision.
    Decimal(String),
    /// A string.
    String(String),
    /// A list or a set.
    List(Vec<Value>),
    /// A map or an object. An object may leave out its null attributes.
    Map(BTreeMap<String, Value>),
}

impl Value {
    /// An object with no attribute set.
    pub fn object() -> Self {
        Self::Map(BTreeMap::new())
    }

    /// Whether the value is null.
    pub fn is_null(&self) -> bool {
        *self == Self::Null
    }

    /// Whether the value is null or an empty collection.
    pub fn is_unset(&self) -> bool {
        match self {
            Self::List(items) => items.is_empty(),
            Self::Map(entries) => entries.is_empty(),
            other => other.is_null(),
        }
    }

    /// Whether no part of the value is unknown.
    pub fn is_known(&self) -> bool {
        *self != Self::Unknown && self.items().iter().all(Self::is_known) && self.entries().all(|(_, v)| v.is_known())
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list; none for any other value.
    pub fn items(&self) -> &[Value] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    /// The entries of a map; none for any other value.
    pub fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        let entries = match self {
            Self::Map(entries) => Some(entries),
            _ => None,
        };
        entries.into_iter().flatten()
    }

    /// An attribute or entry. Every part of an unknown value is unknown, and what is missing is null.
    pub fn get(&self, name: &str) -> &Value {
        match self {
            Self::Map(entries) => entries.get(name).unwrap_or(&Self::Null),
            Self::Unknown => &Self::Unknown,
            _ => &Self::Null,
        }
    }

    /// An attribute or entry, to be changed. It is added if missing, and a value that is no map becomes one.
    pub fn entry(&mut self, name: &str) -> &mut Value {
        if !matches!(self, Self::Map(_)) {
            *self = Self::object();
        }
        match self {
            Self::Map(entries) => entries.entry(name.to_owned()).or_default(),
            other => other,
        }
    }

    /// Sets an attribute or entry.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        *self.entry(name) = value.into();
    }

    /// Sets every attribute that `other` has.
    pub fn extend(&mut self, other: Value) {
        if let Self::Map(entries) = other {
            entries.into_iter().for_each(|(name, value)| self.set(&name, value));
        }
    }

    /// The part at `path`, as [`Self::get`] gives it.
    pub fn at(&self, path: &Path) -> &Value {
        path.steps().iter().fold(self, |value, step| match step {
            Step::Attribute(name) | Step::Key(name) => value.get(name),
            Step::Index(_) if *value == Self::Unknown => value,
            Step::Index(index) => value.items().get(*index).unwrap_or(&Self::Null),
        })
    }

    /// The part at `path`, to be changed, as [`Self::entry`] gives it. A list is not entered.
    pub fn entry_at(&mut self, path: &Path) -> &mut Value {
        let names = path.steps().iter().map_while(|step| match step {
            Step::Attribute(name) | Step::Key(name) => Some(name),
            Step::Index(_) => None,
        });
        names.fold(self, |value, name| value.entry(name))
    }

    /// The value with null in place of every unknown.
    #[must_use]
    pub fn without_unknowns(&self) -> Value {
        Self::from(&self.to_json())
    }

    /// The value as JSON, which has no unknowns: they become null.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Null | Self::Unknown => Json::Null,
            Self::Bool(flag) => Json::Bool(*flag),
            Self::Int(number) => Json::from(*number),
            Self::Decimal(text) => text.parse().map_or(Json::Null, Json::Number),
            Self::String(text) => Json::from(text.as_str()),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(entries) => entries.iter().map(|(name, value)| (name.clone(), value.to_json())).collect(),
        }
    }

    /// The number that `text` spells.
    pub fn number(text: String) -> Self {
        text.parse().map_or(Self::Decimal(text), Self::Int)
    }
}

/// Hides every string, because a value does not know which of its strings are secrets. [`Value::to_json`] shows them.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("Null"),
            Self::Unknown => f.write_str("Unknown"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Decimal(number) => f.write_str(number),
            Self::String(_) => f.write_str("String(..)"),
            Self::List(items) => items.fmt(f),
            Self::Map(entries) => entries.fmt(f),
        }
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => Self::number(number.to_string()),
            Json::String(text) => Self::String(text.clone()),
            Json::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Json::Object(entries) => entries.iter().map(|(name, value)| (name.clone(), value.into())).collect(),
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl FromIterator<(String, Value)> for Value {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(entries: I) -> Self {
        Self::Map(entries.into_iter().collect())
    }
}
