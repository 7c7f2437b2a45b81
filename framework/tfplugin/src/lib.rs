//! A framework for Terraform and OpenTofu providers, on plugin protocol 6.
//!
//! A [`Provider`] lists its handlers, and [`serve`] answers the CLI with them. The handlers work on the values and
//! schemas of the `schema` crate. The protocol's messages and encodings stay private, in `wire` and `server`.

#![warn(missing_docs, clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

mod provider;
mod server;
mod wire;

pub use provider::{
    Call, DataHandler, EphemeralHandler, ImportKey, Listed, Opened, Planned, Provider, ResourceHandler, Stored,
};
pub use server::{Mode, launched_by_cli, serve};
