//! The provider. Dependencies point one way, down this list:
//!
//! - [`resources`] state facts: their objects, how to read them back, and whether they are ready.
//! - [`lifecycle`] acts on those facts, in the same way for all of them.
//! - [`kubernetes`] and [`azure`] are the clients, and [`operation`] is how they retry and report progress.
//! - [`values`] parse users' text and compare it by meaning.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

pub mod azure;
mod environment;
pub mod kubernetes;
pub mod lifecycle;
mod messages;
pub mod operation;
mod proxy;
mod redact;
pub mod resources;
pub mod values;

const USER_AGENT: &str = concat!("terraform-provider-hcp/", env!("CARGO_PKG_VERSION"));
