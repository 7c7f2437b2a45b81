//! The rules for comparing and merging inputs, attribute by attribute. They work for any schema, and do no I/O.

mod extra_spec;
mod immutable;
mod inherited;
mod propose;
mod refresh;
mod restate;
mod sticky;
#[cfg(test)]
mod tests;
mod union;
mod unknowns;

pub use extra_spec::drop_overridden;
pub use immutable::{Change, Immutables};
pub use inherited::{Inherited, keep_inherited, overlay};
pub use propose::{Existing, Unconfigured, propose};
pub use refresh::{Scope, refresh_inputs};
pub use restate::{Relabelling, narrow, narrow_map, relabel};
pub use sticky::keep_sticky;
pub use union::union;
pub use unknowns::fill_unknowns;
