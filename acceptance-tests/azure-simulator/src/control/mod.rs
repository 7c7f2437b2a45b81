//! The handle by which a test starts, steers and inspects the simulator.

mod credentials;
mod objects;
mod snapshot;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

pub use snapshot::Snapshot;

use crate::message::Service;
use crate::server::{self, Certificates, Cloud, Exchange, Fault, Injection, Match};
use crate::settings::Settings;
use crate::wire::{self, Violation};
use crate::world::World;

/// A running simulator. It stops when dropped.
pub struct Simulator {
    cloud: Arc<Cloud>,
    runtime: Option<Runtime>,
    directory: TempDir,
}

impl Simulator {
    /// Starts with empty subscriptions, on free ports of 127.0.0.1.
    pub fn start(settings: Settings) -> Result<Self> {
        let mut origins = BTreeMap::new();
        let mut listeners = Vec::new();
        for service in [Service::Login, Service::Arm, Service::Blob, Service::Graph] {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            listener.set_nonblocking(true)?;
            origins.insert(service, format!("https://{}", listener.local_addr()?));
            listeners.push((service, listener));
        }
        let cloud = Arc::new(Cloud::new(World::new(settings, origins), Certificates::generate()?));
        let directory = tempfile::tempdir()?;
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        for (service, listener) in listeners {
            let _context = runtime.enter();
            runtime.spawn(server::serve(cloud.clone(), service, tokio::net::TcpListener::from_std(listener)?));
        }
        Ok(Self { cloud, runtime: Some(runtime), directory })
    }

    /// Changes the settings for the requests that follow.
    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.cloud.world().settings);
    }

    /// A service's origin, with no final slash.
    pub fn url(&self, service: Service) -> String {
        self.cloud.world().origin(service).to_owned()
    }

    /// An HTTP client that trusts the simulator.
    pub fn client(&self) -> reqwest::Client {
        self.cloud.certificates.client().expect("the simulator's own certificate is valid")
    }

    /// Applies a fault to matching requests from now on. When several are due, the one injected first applies.
    pub fn inject(&self, requests: Match, fault: Fault) -> Injection {
        let injection = Injection::new(requests, fault);
        self.cloud.injections().push(injection.clone());
        injection
    }

    /// Lifts every fault.
    pub fn lift_faults(&self) {
        self.cloud.injections().drain(..).for_each(|injection| injection.lift());
    }

    /// Every request so far, in order of arrival, those in flight included.
    pub fn exchanges(&self) -> Vec<Exchange> {
        self.cloud.log().clone()
    }

    pub fn exchanges_matching(&self, requests: &Match) -> Vec<Exchange> {
        self.cloud.log().iter().filter(|exchange| requests.matches(exchange)).cloned().collect()
    }

    /// Where ARM's exchanges so far break Microsoft's descriptions; `None` without `HCP_UPSTREAM_DIR`.
    pub fn wire_violations(&self) -> Option<Vec<Violation>> {
        wire::violations(&self.exchanges())
    }

    /// Replaces a file at once, so that a client never reads half of it.
    fn write_file(&self, name: &str, content: &str) -> PathBuf {
        let (draft, path) = (self.directory.path().join(crate::world::guid()), self.directory.path().join(name));
        std::fs::write(&draft, content)
            .and_then(|()| std::fs::rename(&draft, &path))
            .expect("the directory is writable");
        path
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        // Unlike dropping the runtime, this is allowed inside an asynchronous test.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
