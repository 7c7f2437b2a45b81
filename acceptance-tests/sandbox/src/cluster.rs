//! The handle through which tests and stand-ins use a sandbox.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;

use crate::control_plane::ControlPlane;
use crate::kinds::{Kind, Origin};
use crate::pki::Authority;
use crate::{Access, Api, Credential, crds};

/// Plays the part of one operator.
pub struct StandIn {
    pub name: &'static str,
    /// The CRDs that come with the operator.
    pub kinds: &'static [Kind],
    /// Starts its controllers and webhooks.
    pub start: fn(&Cluster) -> Result<()>,
}

/// A sandbox's API, as its administrator, and what runs against it. Clones share everything.
#[derive(Clone)]
pub struct Cluster(Arc<Shared>);

struct Shared {
    control_plane: ControlPlane,
    api: Api,
    stopped: CancellationToken,
    extensions: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
    tasks_done: Mutex<HashMap<String, Arc<Mutex<bool>>>>,
}

type KindListener = Arc<dyn Fn(&Cluster, Kind) -> Result<()> + Send + Sync>;

#[derive(Default)]
struct CustomKinds {
    installed: Vec<Kind>,
    listeners: Vec<KindListener>,
}

impl Deref for Cluster {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.0.api
    }
}

impl Cluster {
    pub(crate) fn new(control_plane: ControlPlane) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            api: Api::connect(&control_plane.admin.kubeconfig())?,
            control_plane,
            stopped: CancellationToken::new(),
            extensions: Mutex::default(),
            tasks_done: Mutex::default(),
        })))
    }

    /// The administrator's access, by token.
    pub fn admin(&self) -> &Access {
        &self.0.control_plane.admin
    }

    pub fn admin_token(&self) -> &str {
        &self.0.control_plane.admin_token
    }

    /// A file that holds the administrator's kubeconfig.
    pub fn kubeconfig_path(&self) -> PathBuf {
        self.0.control_plane.directory.join("kubeconfig")
    }

    /// Signs the server's certificate, and the client certificates that it accepts.
    pub fn authority(&self) -> &Authority {
        &self.0.control_plane.authority
    }

    /// Access by client certificate. The group `system:masters` may do anything; others need RBAC rules.
    pub fn user(&self, name: &str, group: &str) -> Result<Access> {
        Ok(self.admin().with(Credential::Certificate(self.authority().user(name, group)?)))
    }

    /// Installs a stand-in's CRDs and starts it, unless that has been done.
    pub fn install(&self, stand_in: &StandIn) -> Result<()> {
        self.once(stand_in.name, || {
            self.install_crds(stand_in.kinds)?;
            (stand_in.start)(self).with_context(|| format!("starting the stand-in for {}", stand_in.name))
        })
    }

    pub fn has(&self, stand_in: &StandIn) -> bool {
        *self.task(stand_in.name).lock().unwrap()
    }

    /// Installs the CRDs that are not installed yet, with no operator behind them.
    pub fn install_crds(&self, kinds: &[Kind]) -> Result<()> {
        std::thread::scope(|scope| {
            let custom = kinds.iter().filter(|kind| kind.origin != Origin::BuiltIn);
            let threads: Vec<_> = custom.map(|&kind| scope.spawn(move || self.install_crd(kind))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("installing a CRD does not panic"))
        })
    }

    fn install_crd(&self, kind: Kind) -> Result<()> {
        self.once(&kind.path(""), || {
            crds::install(self, kind)?;
            let kinds = self.state::<Mutex<CustomKinds>>();
            let mut kinds = kinds.lock().unwrap();
            kinds.installed.push(kind);
            kinds.listeners.iter().try_for_each(|listener| listener(self, kind))
        })
    }

    /// Calls `listener` for every custom kind that is installed, now or later.
    pub fn for_each_custom_kind(
        &self,
        listener: impl Fn(&Cluster, Kind) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let kinds = self.state::<Mutex<CustomKinds>>();
        let mut kinds = kinds.lock().unwrap();
        kinds.installed.iter().try_for_each(|&kind| listener(self, kind))?;
        kinds.listeners.push(Arc::new(listener));
        Ok(())
    }

    /// This cluster's one value of type `T`: a place for a stand-in's settings and memory.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut extensions = self.0.extensions.lock().unwrap();
        let value = extensions.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        Arc::clone(value).downcast().expect("values are filed under their type")
    }

    /// Cancelled when the sandbox is dropped.
    pub fn stopped(&self) -> &CancellationToken {
        &self.0.stopped
    }

    /// Caches and webhook servers refer back to the cluster, so they would never be freed with it.
    pub(crate) fn stop(&self) {
        self.0.stopped.cancel();
        let extensions = std::mem::take(&mut *self.0.extensions.lock().unwrap());
        drop(extensions);
    }

    /// Runs `task` unless one of this name has succeeded. A second caller waits for the first.
    pub(crate) fn once(&self, name: &str, task: impl FnOnce() -> Result<()>) -> Result<()> {
        let done = self.task(name);
        let mut done = done.lock().unwrap();
        if !*done {
            task()?;
            *done = true;
        }
        Ok(())
    }

    fn task(&self, name: &str) -> Arc<Mutex<bool>> {
        Arc::clone(self.0.tasks_done.lock().unwrap().entry(name.into()).or_default())
    }
}
