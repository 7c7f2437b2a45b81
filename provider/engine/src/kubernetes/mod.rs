//! The Kubernetes client: objects as JSON, requests that retry, patches, and watches that survive outages.

mod client;
mod cluster;
mod connection;
mod discovery;
mod dry_runs;
mod error;
mod exec_plugin;
mod kind;
mod kubeconfig;
mod kubeconfig_file;
mod list_cache;
pub mod mapping;
mod object;
mod objection;
pub mod patch;
mod plain_client;
mod settings;
mod snapshot;
mod start_up;
mod surplus;
mod tls;
mod transport;
mod watch;

pub use cluster::{Cluster, Effect};
pub use connection::Connection;
pub use error::ApiError;
pub use kind::{
    CONFIG_MAP, INFRASTRUCTURE, INGRESS_CONTROLLER, Key, Kind, NAMESPACE, NETWORK, NODE, Query, SECRET, SERVICE,
    STORAGE_CLASS,
};
pub use kubeconfig_file::{Kubeconfig, KubeconfigText};
pub use list_cache::VisibleObjects;
pub use object::{Condition, Object};
pub use objection::{Objection, Problem, summarize};
pub use settings::Settings;
pub use snapshot::Snapshot;
pub use surplus::surplus;
pub use watch::Watch;

type Result<T> = std::result::Result<T, ApiError>;
