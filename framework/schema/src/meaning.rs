//! Comparison by meaning: `8192Mi` is `8Gi`, an empty list is no list, and what is left out is its default.

use crate::{Field, Type, Value};

impl Field {
    /// Whether two known values of this field mean the same.
    pub fn same(&self, left: &Value, right: &Value) -> bool {
        left.is_known() && right.is_known() && (left == right || self.canonical(left) == self.canonical(right))
    }

    /// The one spelling that all values of the same meaning share. What is invalid stays as written.
    pub fn canonical(&self, value: &Value) -> Value {
        let defaults = (value.is_null() && self.block && !self.nullable).then(Value::object);
        let canonical = self.ty.canonical(defaults.as_ref().unwrap_or(self.or_default(value)));
        // APIs written in Go cannot tell an empty string from none.
        let is_blank = self.nullable && self.behaviour.at.is_some() && canonical.as_str() == Some("");
        if self.is_set(&canonical) && !is_blank { canonical } else { Value::Null }
    }
}

impl Type {
    fn canonical(&self, value: &Value) -> Value {
        match (self, value) {
            (_, Value::Null | Value::Unknown) => value.clone(),
            (Self::Scalar(scalar), _) => (scalar.canonical)(value).unwrap_or_else(|_| value.clone()),
            (Self::List(item) | Self::Set(item), _) => {
                let mut items: Vec<_> = value.items().iter().map(|value| item.canonical(value)).collect();
                if matches!(self, Self::Set(_)) {
                    items.sort();
                    items.dedup();
                }
                Value::List(items)
            }
            (Self::Map(key, item), _) => {
                let key = |name: &str| Self::Scalar(*key).canonical(&name.into()).as_str().unwrap_or(name).to_owned();
                value.entries().map(|(name, value)| (key(name), item.canonical(value))).collect()
            }
            (Self::Object(block), _) => {
                let fields = block.fields.iter();
                fields.map(|field| (field.name.to_owned(), field.canonical(value.get(field.name)))).collect()
            }
        }
    }
}
