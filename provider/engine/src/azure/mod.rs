//! The Azure client: signing in, and requests to Resource Manager (ARM), blob storage and Graph.
//!
//! `settings`, `sign_in`, `assertion` and `managed_identity` decide who calls. `client` sends every request, and `error`
//! says which are tried again. `arm`, `blob` and `graph` are the three APIs, and `polling` follows
//! ARM's long-running operations.

mod arm;
mod assertion;
mod blob;
mod client;
mod cloud;
mod connection;
mod error;
mod graph;
pub mod kind;
mod managed_identity;
mod object;
mod polling;
#[cfg(test)]
mod replay;
mod settings;
mod sign_in;

pub use arm::Precondition;
pub use blob::Container;
pub use client::Azure;
pub use connection::{Account, Connection};
pub use error::AzureError;
pub use graph::Deletion;
pub use kind::{Key, Kind, Tagging};
pub use object::Object;
pub use settings::Settings;

type Result<T> = std::result::Result<T, AzureError>;
