//! Plan, apply, wait, resume and protect, written once for every resource.
//!
//! A resource implements [`Definition`], and then either [`KubeResource`], if Kubernetes objects are all there is to
//! it, [`azure::AzureResource`], if it lives in Azure, or else [`Resource`]. [`Managed`] drives it through the CLI's calls:
//!
//! - `refresh` reads it, `plan` decides on a change, `create`, `update` and `delete` make it, and `import` finds it.
//! - `decision` says what each of them may do to the objects, and `succession` links the halves of a replacement.
//! - `inputs` has the rules that go attribute by attribute, and `checks` those that stop a change.
//! - `kube` turns a [`KubeResource`] into a [`Resource`], and [`azure`] does the same for Azure.

pub mod azure;
mod checks;
mod context;
mod create;
mod decision;
mod delete;
mod dependents;
mod holders;
mod home;
mod import;
mod inputs;
mod kube;
mod lookups;
mod managed;
mod ownership;
mod plan;
mod private;
mod refresh;
mod resource;
mod rotation;
mod state;
mod succession;
mod update;
mod wait;

pub use context::{Context, ProviderConfig, Session};
pub use dependents::{Dependents, possible_dependents};
pub use holders::{Holder, in_use};
pub use inputs::Relabelling;
pub use kube::{Desired, DryRun, Inputs, KubeResource, Metadata, Objects, Role, Selection, marks, unmanaged_settings};
pub use lookups::{DataSource, Ephemeral, Lookup};
pub use managed::Managed;
pub use ownership::{Found, Leftover, Marks, Ownership, Progress};
pub use plan::with_way_out;
pub use resource::{Definition, Imported, Namesake, Reading, Resource, Write};
pub use wait::{Readiness, Waiter};
