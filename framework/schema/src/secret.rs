//! Values that must never be shown or saved.

use std::fmt;

use crate::typed::{expected, scalar};
use crate::{Block, Diagnostic, Primitive, Result, Text, Type, Typed, Value};

/// A text that no log, error, plan or state shows. It has no `Display`, and its `Debug` is blank.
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

impl Block {
    /// Whether a [`Secret`] is among its attributes, or those of its nested blocks.
    pub fn has_secrets(&self) -> bool {
        self.fields.iter().any(|field| field.sensitive || field.ty.body().is_some_and(Self::has_secrets))
    }

    /// `value`, with null for every secret attribute.
    pub fn without_secrets(&self, value: &Value) -> Value {
        let mut value = value.clone();
        self.copy_secrets(&Value::Null, &mut value);
        value
    }

    /// Gives every secret attribute of `target` the value that it has in `source`, in nested blocks of any sort too.
    /// Repeated blocks are paired by position, and labelled blocks by label.
    pub fn copy_secrets(&self, source: &Value, target: &mut Value) {
        if target.is_null() && matches!(source, Value::Map(_)) {
            *target = Value::object();
        }
        if !matches!(target, Value::Map(_)) {
            return;
        }
        for field in &self.fields {
            let source = source.get(field.name);
            if field.is_secret() {
                target.set(field.name, source.clone());
            } else if let Some(body) = field.ty.body().filter(|body| body.has_secrets()) {
                match (&field.ty, target.entry(field.name)) {
                    (Type::Object(_), block) => body.copy_secrets(source, block),
                    (_, Value::List(blocks)) => {
                        for (index, block) in blocks.iter_mut().enumerate() {
                            body.copy_secrets(source.at(&index.into()), block);
                        }
                    }
                    (_, Value::Map(blocks)) => {
                        blocks.iter_mut().for_each(|(label, block)| body.copy_secrets(source.get(label), block));
                    }
                    _ => {}
                }
            }
        }
    }
}
