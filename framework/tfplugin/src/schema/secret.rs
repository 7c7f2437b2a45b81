//! Values that must never be shown.

use std::fmt;

use super::typed::{expected, scalar};
use super::{Primitive, Text, Type, Typed};
use crate::{Diagnostic, Result, Value};

/// A text that no log, error or plan shows. It has no `Display`, and its `Debug` is blank.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret<T = String>(T);

impl<T> Secret<T> {
    /// Hides `value`.
    pub fn new(value: T) -> Self {
        Self(value)
    }

    /// The value itself, for the one place where it has to go.
    pub fn expose(&self) -> &T {
        &self.0
    }
}

impl<T> fmt::Debug for Secret<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

impl<T: Text> Typed for Secret<T> {
    const SECRET: bool = true;

    fn ty() -> Type {
        Type::Scalar(scalar::<Self>(Primitive::String, &[]))
    }

    fn decode(value: &Value) -> Result<Self> {
        let text = value.as_str().ok_or_else(|| expected("a string", value))?;
        T::parse(text).map(Self).map_err(|why| Diagnostic::invalid(format!("the value is not valid: {why}.")))
    }

    fn encode(&self) -> Value {
        self.0.encode()
    }
}
