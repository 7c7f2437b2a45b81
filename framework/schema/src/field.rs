//! The table of fields that `#[derive(Schema)]` yields.

use crate::{Diagnostics, Since, Typed, Value};

/// The body of a resource, a nested block or an object.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The description, in Markdown.
    pub doc: &'static str,
    /// Attributes and nested blocks, in the order written.
    pub fields: Vec<Field>,
    /// Groups of fields that exclude one another.
    pub alternatives: Vec<Alternatives>,
    /// Checks that span several fields. Each is given the block's whole value, even if parts of it are unknown.
    pub checks: Vec<fn(&Value) -> Diagnostics>,
}

/// Fields of which no more than one may be set.
#[derive(Clone, Debug)]
pub struct Alternatives {
    /// Their names.
    pub names: &'static [&'static str],
    /// Whether one must be set.
    pub required: bool,
}

/// An attribute or a nested block.
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name, as users write it.
    pub name: &'static str,
    /// Its description, in Markdown.
    pub doc: &'static str,
    /// What it holds.
    pub ty: Type,
    /// Who sets it.
    pub presence: Presence,
    /// Whether it is written as a block.
    pub block: bool,
    /// Whether the field can be unset, as an `Option` can. If a single block cannot, leaving it out means a block with
    /// all of its defaults.
    pub nullable: bool,
    /// Whether front ends must hide its value.
    pub sensitive: bool,
    /// The value that it has when it is left out; null if it has no default.
    pub default: Value,
    /// The least number, or the least size.
    pub min: Option<i64>,
    /// The greatest number, or the greatest size.
    pub max: Option<i64>,
    /// Fields that must be set with it.
    pub requires: &'static [&'static str],
    /// Further checks, given the enclosing object.
    pub checks: Vec<fn(&Value) -> Diagnostics>,
    /// How a lifecycle treats it.
    pub behaviour: Behaviour,
}

/// Who sets a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// The user must set it.
    Required,
    /// The user may set it.
    Optional,
    /// The provider sets it.
    Output,
}

/// Facts about a field that tell the engine how to treat it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Behaviour {
    /// It names the resource, in imports too. Implies `immutable`.
    pub identity: bool,
    /// It cannot change in place.
    pub immutable: bool,
    /// When it is left out, the provider chooses a value at create, and keeps it.
    pub computed: bool,
    /// It directs the provider, and has no counterpart in the API: a refresh never reads it.
    pub local: bool,
    /// The whole live value counts. Whatever others add to it is drift, even if the configuration does not set the
    /// field. Without this flag, additions such as an operator's labels are ignored.
    pub exact: bool,
    /// When it is left out, it keeps the value that it has, because going back to its default would destroy something.
    /// An example is the number of a pool's nodes.
    pub sticky: bool,
    /// It holds a map, or a document in JSON or YAML. Of the keys that an import found in it, only the keys that the
    /// configuration sets are managed, and the others are left alone.
    pub by_key: bool,
    /// For an output: the attributes whose change may change the output. `drift` in the list means that a repair may
    /// change it too, and `anything` that it can change at any time.
    pub follows: &'static [&'static str],
    /// Where it is in the API's document.
    pub at: Option<&'static str>,
    /// The releases of the API that it needs, oldest first.
    pub since: &'static [Since],
}

/// What a value holds.
#[derive(Clone, Debug)]
pub enum Type {
    /// A string, number or boolean.
    Scalar(Scalar),
    /// Items in order.
    List(Box<Type>),
    /// Items in no order.
    Set(Box<Type>),
    /// Entries by key.
    Map(Scalar, Box<Type>),
    /// Named fields.
    Object(&'static Block),
}

/// A primitive with its own rules.
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    /// The primitive type in which users write it.
    pub primitive: Primitive,
    /// Gives the one spelling that all equal values share, or says why the value is invalid.
    pub canonical: fn(&Value) -> crate::Result<Value>,
    /// The values of a choice; otherwise empty.
    pub choices: &'static [&'static str],
}

/// The primitive types of a configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Primitive {
    String,
    Number,
    Bool,
}

impl Behaviour {
    /// Whether the output can change at any time, whatever the inputs are.
    pub fn is_volatile(&self) -> bool {
        self.follows.contains(&"anything")
    }
}

impl Block {
    /// The field of that name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The fields that the user sets.
    pub fn inputs(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.presence != Presence::Output)
    }

    /// The fields that name the resource.
    pub fn identity(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.behaviour.identity)
    }

    /// The names of the fields that cannot be set together with `name`.
    pub fn alternatives_to(&self, name: &str) -> impl Iterator<Item = &'static str> {
        let groups = self.alternatives.iter().filter(move |group| group.names.contains(&name));
        groups.flat_map(|group| group.names.iter().copied()).filter(move |alternative| *alternative != name)
    }

    /// Takes in the fields of `other`.
    pub fn include(&mut self, other: &Block) {
        self.fields.extend(other.fields.iter().cloned());
        self.alternatives.extend(other.alternatives.iter().cloned());
        self.checks.extend(&other.checks);
    }

    /// Takes in the fields of `other`, as outputs.
    pub fn include_outputs(&mut self, other: &Block) {
        let outputs = other.fields.iter().cloned();
        self.fields.extend(outputs.map(|field| Field { presence: Presence::Output, block: false, ..field }));
    }
}

impl Field {
    /// An attribute of type `T`, with no further rule.
    pub fn of<T: Typed>(name: &'static str, doc: &'static str) -> Self {
        Self {
            name,
            doc,
            ty: T::ty(),
            presence: if T::NULLABLE { Presence::Optional } else { Presence::Required },
            block: false,
            nullable: T::NULLABLE,
            sensitive: T::SECRET,
            default: Value::Null,
            min: None,
            max: None,
            requires: &[],
            checks: Vec::new(),
            behaviour: Behaviour::default(),
        }
    }

    /// Whether the field is an attribute with a [`Secret`] anywhere in its type.
    pub fn is_secret(&self) -> bool {
        !self.block && (self.sensitive || self.ty.body().is_some_and(Block::has_secrets))
    }

    /// Whether a managed resource has the value in its configuration only, and never in a plan or a state.
    pub fn is_write_only(&self) -> bool {
        self.is_secret() && self.presence != Presence::Output
    }

    /// The body of a single block.
    pub fn single_block(&self) -> Option<&'static Block> {
        self.ty.body().filter(|_| self.block && matches!(self.ty, Type::Object(_)))
    }

    /// The body of labelled blocks.
    pub fn labelled_block(&self) -> Option<&'static Block> {
        self.ty.body().filter(|_| self.block && matches!(self.ty, Type::Map(..)))
    }

    /// `value`, or the default if it is null.
    pub fn or_default<'a>(&'a self, value: &'a Value) -> &'a Value {
        if value.is_null() { &self.default } else { value }
    }

    /// Whether `value` sets the field. `kubevirt {}` does, though it is empty; an unknown value may.
    pub fn is_set(&self, value: &Value) -> bool {
        match self.ty {
            Type::Object(_) => !value.is_null(),
            _ => !value.is_unset(),
        }
    }

    /// The value of the field when it is left out: an empty collection for repeated or labelled blocks, and otherwise
    /// null.
    pub fn absent(&self) -> Value {
        match self.ty {
            Type::List(_) | Type::Set(_) if self.block => Value::List(Vec::new()),
            Type::Map(..) if self.block => Value::object(),
            _ => Value::Null,
        }
    }

    /// The doc comment, followed by the choices, the default and the releases that the field needs.
    pub fn description(&self) -> String {
        let mut text = self.doc.to_owned();
        if let Type::Scalar(Scalar { choices: choices @ [_, ..], .. }) = self.ty.innermost() {
            text += &format!(" Values: `{}`.", choices.join("`, `"));
        }
        if !self.default.is_null() {
            text += &format!(" Default: `{}`.", self.default.to_json());
        }
        for since in self.behaviour.since {
            text += &format!(" {}", since.sentence());
        }
        text
    }
}

impl Type {
    /// The type of a collection's items, however deep; any other type is its own.
    pub fn innermost(&self) -> &Type {
        match self {
            Self::List(item) | Self::Set(item) | Self::Map(_, item) => item.innermost(),
            other => other,
        }
    }

    /// The fields of an object, or of the objects in a collection.
    pub fn body(&self) -> Option<&'static Block> {
        match self.innermost() {
            Self::Object(block) => Some(block),
            _ => None,
        }
    }
}
