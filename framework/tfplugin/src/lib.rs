//! A framework for Terraform and OpenTofu providers, on plugin protocol 6.
//!
//! - [`Value`] is what the CLI sends: any part of it may be unknown.
//! - [`schema`] describes values. `#[derive(Schema)]` gives the schema, decoding, checks and docs from one struct.
//! - A [`Provider`] lists its handlers, and [`serve`] answers the CLI with them.
//!
//! The protocol's messages and encodings stay private, in `wire` and `server`.

#![warn(missing_docs, clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

mod diagnostic;
mod path;
mod provider;
pub mod schema;
mod server;
mod value;
mod wire;

pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use path::{Path, Step};
pub use provider::{
    Call, DataHandler, EphemeralHandler, ImportKey, Listed, Opened, Planned, Provider, ResourceHandler, Stored,
};
pub use schema::{Draft, FieldRef, Schema, Secret, Text, Typed};
pub use server::{Mode, launched_by_cli, serve};
pub use tfplugin_derive::{Choice, Schema};
pub use value::Value;

/// The result of anything that reports its failure to the user.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;
