//! Typed access to a value that is not complete.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use crate::{Path, Result, Schema, Typed, Value};

/// The field of type `T` in the struct `S`. `#[derive(Schema)]` makes a constant for each.
pub struct FieldRef<S, T> {
    /// Empty for a flattened struct, which shares its parent's value.
    name: &'static str,
    default: fn() -> Value,
    types: PhantomData<fn(S) -> T>,
}

impl<S, T> Clone for FieldRef<S, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S, T> Copy for FieldRef<S, T> {}

impl<S, T: Typed> FieldRef<S, T> {
    #[doc(hidden)]
    pub const fn new(name: &'static str, default: fn() -> Value) -> Self {
        Self { name, default, types: PhantomData }
    }

    /// The field's name, as users write it.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// The field's value in `parent`, or its default.
    pub fn decode(self, parent: &Value) -> Result<T> {
        match self.within(parent) {
            Value::Null => T::decode(&(self.default)()),
            value => T::decode(value),
        }
        .map_err(|problem| problem.at(self))
    }

    /// Writes the field into `parent`.
    pub fn encode(self, parent: &mut Value, value: &T) {
        match self.name {
            "" => parent.extend(value.encode()),
            name => parent.set(name, value.encode()),
        }
    }

    fn within(self, parent: &Value) -> &Value {
        if self.name.is_empty() { parent } else { parent.get(self.name) }
    }
}

impl<S, T> From<FieldRef<S, T>> for Path {
    fn from(field: FieldRef<S, T>) -> Self {
        if field.name.is_empty() { Self::default() } else { field.name.into() }
    }
}

/// A `T` that may be incomplete or invalid, such as a plan with unknown parts, or what has been read of a live object
/// so far.
#[derive(Debug)]
pub struct Draft<T>(Value, PhantomData<fn() -> T>);

impl<T> Clone for Draft<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T: Schema> Default for Draft<T> {
    fn default() -> Self {
        Self::new(Value::object())
    }
}

impl<T: Schema> From<&T> for Draft<T> {
    fn from(complete: &T) -> Self {
        Self::new(complete.encode())
    }
}

impl<T: Schema> Draft<T> {
    /// Views `value` as a `T`.
    pub fn new(value: Value) -> Self {
        Self(value, PhantomData)
    }

    /// A `T` of which nothing is known.
    pub fn unknown() -> Self {
        Self::new(Value::Unknown)
    }

    /// A `T` each of whose fields is unknown until it is set.
    pub fn with_unknown_fields() -> Self {
        Self::new(T::block().fields.iter().map(|field| (field.name.to_owned(), Value::Unknown)).collect())
    }

    /// The whole, if every part is known and valid.
    pub fn complete(&self) -> Result<T> {
        T::decode(&self.0)
    }

    /// One field, if it is known and valid.
    pub fn get<V: Typed>(&self, field: FieldRef<T, V>) -> Option<V> {
        field.decode(&self.0).ok()
    }

    /// Sets one field.
    pub fn set<V: Typed>(&mut self, field: FieldRef<T, V>, value: V) {
        field.encode(&mut self.0, &value);
    }

    /// Sets one field to what an API holds, which need not be valid.
    pub fn set_raw<V: Typed>(&mut self, field: FieldRef<T, V>, value: impl Into<Value>) {
        match field.name {
            "" => self.0.extend(value.into()),
            name => self.0.set(name, value),
        }
    }

    /// A single block or a flattened struct.
    pub fn part<P: Schema>(&self, field: FieldRef<T, P>) -> Draft<P> {
        Draft::new(field.within(&self.0).clone())
    }

    /// An optional block, unless it is absent.
    pub fn optional<P: Schema>(&self, field: FieldRef<T, Option<P>>) -> Option<Draft<P>> {
        Some(field.within(&self.0)).filter(|value| !value.is_null()).cloned().map(Draft::new)
    }

    /// The labelled blocks whose labels are known.
    pub fn labelled<K, P: Schema>(&self, field: FieldRef<T, BTreeMap<K, P>>) -> Vec<(String, Draft<P>)> {
        self.0.get(field.name).entries().map(|(label, block)| (label.clone(), Draft::new(block.clone()))).collect()
    }

    /// The value as it stands.
    pub fn value(&self) -> &Value {
        &self.0
    }
}

impl<T> From<Draft<T>> for Value {
    fn from(draft: Draft<T>) -> Self {
        draft.0
    }
}
