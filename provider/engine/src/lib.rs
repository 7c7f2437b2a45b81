//! The engine: it reads, compares, writes, waits for and guards every resource in the same way, for any front end.
//!
//! Dependencies point one way, down this list:
//!
//! - [`Lifecycle`] is what a front end calls: observe, diff, check, create, update, delete, import and list.
//! - A [`Backend`] knows how one API is read and written. [`Kube`], [`arm::Arm`] and [`Wait`] are the usual three.
//! - [`Definition`] and the backend's own trait are what a resource implements. A resource states facts, and does not
//!   act.
//! - [`kubernetes`] and [`azure`] are the clients, and [`operation`] is how they retry and report progress.
//! - [`values`] parse users' text and compare it by meaning.
//!
//! # Terms
//!
//! - A *plan* works out a change and checks it without writing, and an *apply* makes the change. A *refresh* brings a
//!   state up to date. A *run* is all the calls that share one [`Session`].
//! - A *state*, or *entry*, is what a front end stores about one resource between calls.
//! - The *main object* is the object that a resource stands for, such as a HostedCluster. Its *parts* are the other
//!   objects that the resource makes, such as Secrets. *Leftovers* are parts whose main object is missing.
//! - An *attempt* is the unique ID of one create. *Marks* are the annotations or tags that record the attempt and its
//!   progress on the objects.
//! - An unfinished create is *held* if a state records it. Only that state may resume the create.
//! - A *guard* is a setting or a check that stands in the way of a delete, such as `deletion_protection`.
//! - *Drift* is a difference between the objects and the state that the next apply repairs.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

pub mod azure;
mod backend;
mod causes;
mod context;
mod definition;
pub mod environment;
pub mod kubernetes;
mod lifecycle;
pub mod messages;
pub mod operation;
mod proxy;
pub mod redact;
mod session;
pub mod values;
mod waiter;

pub use backend::kube::{
    Desired, DryRun, Kube, KubeResource, MainObject, Metadata, Objects, Related, Role, SecretInput, Selection,
    SourceInputs, Steps, marks, unmanaged_settings,
};
pub use backend::wait::{Wait, WaitResource};
pub use backend::{Backend, ImportSource, Imported, Namesake, Reading, Write, arm};
pub use context::Context;
pub use definition::{
    Blocker, DataSource, Definition, Dependents, Ephemeral, InUse, Lookup, Protection, ResourceType, Successor, Type,
    data_source, ephemeral, in_use, possible_dependents,
};
pub use lifecycle::{
    Action, Bookkeeping, Cause, Change, Controls, Create, Decision, Delete, Deleted, Diff, Forecast, Found, Guards,
    Immutables, Intent, Leftover, Lifecycle, Marks, Observation, Outcome, Ownership, Pending, Progress, Refusal,
    Relabelling, SecretChanges, State, Takeover, Update, lifecycle,
};
pub use session::{ProviderConfig, Session};
pub use waiter::{Readiness, Waiter};

const USER_AGENT: &str = concat!("terraform-provider-hcp/", env!("CARGO_PKG_VERSION"));
