//! What a resource's attributes are, and how their values become Rust types. Nothing here does I/O or knows a protocol.
//!
//! `#[derive(Schema)]` on a struct yields one table of [`Field`]s, from which everything else is read. The field's
//! doc comment is its documentation, and its type carries the rule: `Option<T>` and collections are optional, an enum
//! with `#[derive(Choice)]` is a choice, a [`Text`] parses itself and decides what is equal, and a [`Secret`] is never
//! printed or saved. In a managed resource a `Secret` is write-only, and by convention its name ends in `_wo`.
//!
//! | `#[schema(…)]` on a field | Meaning |
//! |---|---|
//! | `block` | A block: single for `T` (absent means its defaults) and `Option<T>`, repeated for `Vec<T>`, labelled for `BTreeMap<_, T>` |
//! | `flatten` | The fields of another struct, as if written here |
//! | `required` | A collection or block that must be given |
//! | `default = …` | A literal, or an array of literals, for when it is left out |
//! | `min = …`, `max = …` | Bounds on a number, or on the size of a string or collection |
//! | `requires(a, b)` | Must not be set without these |
//! | `check = f`, `check = f(a, b)` | Calls `f(&field, &a, &b)` once all are known. It returns anything `Into<Diagnostics>` |
//! | `rename = "…"` | The name that users write |
//! | `since = …` | A slice of [`Since`]: the releases of the API that the field, or some of its values, need |
//! | `at = "…"` and the flags of [`Behaviour`] | Facts for the engine |
//!
//! On the struct, `exactly_one_of(a, b)` and `at_most_one_of(a, b)` declare alternatives, and `check = f` calls
//! `f(&Draft<Self>)`, for a rule that spans blocks and must not wait until all of them are known. Each field also gets a
//! [`FieldRef`] constant, named in upper case, for use with a [`Draft`] and as a diagnostic's path.

#![warn(missing_docs, clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

mod diagnostic;
mod draft;
mod field;
mod meaning;
mod path;
mod remedy;
mod secret;
mod since;
mod typed;
mod validate;
mod value;

pub use diagnostic::{Diagnostic, Diagnostics, ErrorKind, Severity};
pub use draft::{Draft, FieldRef};
pub use field::{Alternatives, Behaviour, Block, Field, Presence, Primitive, Scalar, Type};
pub use path::{Path, Step};
pub use remedy::{Importable, Remedy};
pub use schema_derive::{Choice, Schema};
pub use secret::Secret;
pub use since::Since;
pub use typed::{Schema, Text, Typed, parse_choice};
pub use value::Value;

/// The result of anything that reports its failure to the user.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;
