//! A real etcd and kube-apiserver on loopback, with stand-ins for the operators that OpenShift would run.
//!
//! Every call blocks, so that tests and stand-ins read top to bottom. Do not call them from an async task.

mod api;
mod cluster;
mod control_plane;
mod crds;
mod framework;
pub mod https;
pub mod kinds;
pub mod kubelet;
mod object;
pub mod paths;
pub mod pki;
pub mod proxy;
pub mod stand_ins;

use std::ops::Deref;
use std::sync::LazyLock;

use anyhow::Result;
use tokio::runtime::Runtime;

pub use api::{Api, status_code};
pub use cluster::{Cluster, StandIn};
pub use control_plane::{Access, Credential, Options, ProcessGroup, ServiceAccountSigner, TokenUser};
pub use framework::{ANY, Context, Controller, Event, Failure, Review, Script, Step, Verdict, Webhook};
pub use kinds::Kind;
pub use object::{Key, Object, now};

/// Part of every secret that the sandbox or a test makes up, so that a leak can be searched for.
pub const SECRET_MARKER: &str = "pLaNtEd5ecretMarker";

/// The runtime that serves every sandbox, proxy and stand-in of this process.
pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("the system allows new threads"));
    &RUNTIME
}

/// A running cluster. Dropping it stops the servers and removes their files, and so does the end of the process.
pub struct Sandbox {
    cluster: Cluster,
    _servers: ProcessGroup,
}

impl Sandbox {
    /// Starts an API server with no CRDs and no stand-ins.
    pub fn bare() -> Result<Self> {
        Self::start(&Options::default())
    }

    /// Starts an API server with [`stand_ins::STANDARD`].
    pub fn standard() -> Result<Self> {
        Self::with(stand_ins::STANDARD)
    }

    /// Starts an API server with these stand-ins.
    pub fn with(stand_ins: &[StandIn]) -> Result<Self> {
        let sandbox = Self::bare()?;
        stand_ins.iter().try_for_each(|stand_in| sandbox.install(stand_in))?;
        Ok(sandbox)
    }

    /// Like [`Self::bare`], with options.
    pub fn start(options: &Options) -> Result<Self> {
        let (control_plane, servers) = control_plane::start(options)?;
        Ok(Self { cluster: Cluster::new(control_plane)?, _servers: servers })
    }
}

impl Deref for Sandbox {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.cluster.stop();
    }
}
