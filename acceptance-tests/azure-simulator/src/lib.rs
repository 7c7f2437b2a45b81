//! Azure's login, Resource Manager (ARM), blob and Graph APIs, simulated on loopback over TLS.
//!
//! It shares no code with the provider. A [`Simulator`] starts in milliseconds, runs on a thread of its own and stops
//! when dropped, so each test has one. Its methods are synchronous and panic when a test misuses them.
//!
//! ```ignore
//! let azure = Simulator::start(Settings::default())?;
//! let group = azure.group_id("shared");
//! azure.seed(&format!("{group}/providers/Microsoft.Compute/disks/theirs"), json!({"location": "eastus"}));
//! let before = azure.snapshot();
//!
//! let lag = azure.inject(Match::put("/roleAssignments/"), Fault::status(400, "PrincipalNotFound").times(3));
//! azure.inject(Match::service(Service::Arm), Fault::lost_reply().after(6)); // the seventh request
//! command.envs(azure.variables()).status()?;
//!
//! assert_eq!(lag.hits(), 3);
//! assert_eq!(azure.snapshot().changes_since(&before), [""; 0]);
//! assert_eq!(azure.wire_violations().unwrap_or_default(), []);
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Connect | [`Simulator::variables`], [`Simulator::endpoint_variables`], [`Simulator::url`], [`Simulator::client`] |
//! | Sign in | [`Simulator::credentials_file`], [`Simulator::client_certificate`], [`Simulator::federated_token_file`], [`Simulator::github_variables`], [`Simulator::azure_devops_variables`] |
//! | Set latency, lag, throttling, paging | [`Settings`], [`Simulator::configure`] |
//! | Act as someone else | [`Simulator::seed`], [`Simulator::edit`], [`Simulator::remove`], [`Simulator::write_blob`] |
//! | Look | [`Simulator::resource`], [`Simulator::resources`], [`Simulator::blob`], [`Simulator::applications`], [`Simulator::snapshot`] |
//! | Break or hold requests | [`Simulator::inject`], with a [`Match`] and a [`Fault`] |
//! | Check what was sent | [`Simulator::exchanges`], [`Simulator::wire_violations`] |
//!
//! # Where it differs from Azure
//! - Each service has a port of its own on 127.0.0.1, and blob endpoints are path-style (`/{account}/`), as Azurite's.
//! - The test's own principal may do anything in ARM and Graph, but needs a role for blobs. Other principals need a
//!   role at or above the scope, and roles are told apart only as reading, writing or blob data.
//! - Where a recording of Azure exists, a test holds the simulator to it: see [`recordings`]. There is none of Graph's
//!   calls by `uniqueName`, of its list of deleted items, or of a zone with too many tags.
//! - Every `api-version` gets the same behaviour. Resource types without a row in the table are stored as given.

mod arm;
mod blob;
mod control;
mod filter;
mod graph;
mod login;
mod message;
pub mod recordings;
mod server;
mod settings;
mod wire;
mod world;

pub use blob::Blob;
pub use control::{Simulator, Snapshot};
pub use graph::PASSWORD_PREFIX;
pub use login::{CLIENT_ID, CLIENT_SECRET, PRINCIPAL_ID, TENANT_ID};
pub use message::Service;
pub use server::{Exchange, Fault, Injection, Match};
pub use settings::{Azurite, OTHER_SUBSCRIPTION_ID, Rate, SUBSCRIPTION_ID, Settings, Throttling};
pub use wire::{Breach, Violation};
