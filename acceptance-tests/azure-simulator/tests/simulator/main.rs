//! The simulator as an HTTP client meets it.

mod blobs;
mod caller;
mod faults;
mod graph;
mod identities;
mod login;
mod networks;
mod recorded;
mod resources;
