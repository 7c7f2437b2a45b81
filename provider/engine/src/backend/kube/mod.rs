//! Resources that consist of Kubernetes objects. A resource only describes its objects, and [`Kube`] fetches them,
//! writes them and waits for them.

mod backend;
pub(super) mod claim;
mod desired;
mod discovery;
mod dry_run;
mod main_object;
pub mod marks;
mod metadata;
mod objects;
mod planned;
mod probe;
mod requests;
mod schema_errors;
mod secret_input;
mod sharing;
mod steps;
mod unmanaged;
mod wait;
mod write;
mod write_version;

use async_trait::async_trait;
pub use backend::Kube;
pub use desired::{Desired, Role};
pub use discovery::Selection;
pub use dry_run::DryRun;
pub use main_object::MainObject;
pub use metadata::Metadata;
pub use objects::Objects;
use schema::{Draft, Result};
pub use schema_errors::SourceInputs;
pub use secret_input::SecretInput;
use serde_json::Value as Json;
pub use steps::Steps;
pub use unmanaged::unmanaged_settings;

use crate::kubernetes::{Key, Object, Query, Snapshot, mapping};
use crate::{Context, Definition, Readiness, Reading};

/// A resource with one main object, which its `at` paths describe, and perhaps other objects, its *parts*.
///
/// Wherever a method is given `live`, that holds the main object, the parts and the [related](Self::related) objects.
#[async_trait]
pub trait KubeResource: Definition {
    /// The kind of the main object, and how it is treated.
    const MAIN: MainObject<Self>;

    /// The main object's kind, namespace and name.
    fn key(&self) -> Key {
        Self::MAIN.key(&self.encode())
    }

    /// The main object, without its kind and name.
    fn render(&self) -> Json {
        mapping::render(self)
    }

    /// The other objects that the resource makes, refers to or cleans up. This is also called with an empty `live`, to
    /// find out what to fetch.
    fn parts(&self, _live: &Snapshot) -> Vec<Desired> {
        Vec::new()
    }

    /// Other objects that the resource needs to read, and never writes.
    fn related(&self) -> Related {
        Related::default()
    }

    /// Reads the inputs that have no `at` path, and any drift. In an import, `prior` is `None`, and `live` holds only the
    /// main object.
    fn read(_reading: &mut Reading<Self>, _prior: Option<&Self>, _main: &Object, _live: &Snapshot) {}

    /// By default, the outputs that have an `at` path in the main object.
    fn outputs(&self, main: Option<&Object>, _live: &Snapshot) -> Draft<Self::Outputs> {
        let mut outputs = Draft::default();
        mapping::read(&mut outputs, main.map_or(&Json::Null, Object::json));
        outputs
    }

    /// Whether the operator has done what the present spec asks. A create or an update waits until it has.
    fn readiness(&self, _main: &Object, _live: &Snapshot) -> Readiness {
        Readiness::Ready
    }

    /// Acts on what a wait sees, as by approving an install plan. It is called at each change, so it must be idempotent.
    async fn on_wait(&self, _live: &Snapshot, _cx: &Context) -> Result<()> {
        Ok(())
    }

    /// Takes whatever steps must come before this version is written over the present one, as when the control plane
    /// is upgraded before the pools.
    async fn before_update(&self, _steps: &mut Steps<'_, Self>, _cx: &Context) -> Result<()> {
        Ok(())
    }

    /// What [`Self::readiness`] must know about the time before this update, to tell the operator's new status from its
    /// old status. An example is the timestamp of the old status. The note is stored on the main object, and
    /// [`marks::update_note`] reads it.
    fn update_note(&self, _current: &Self, _main: &Object, _live: &Snapshot) -> Option<String> {
        None
    }
}

/// Objects that a resource reads, and never writes. A wait watches all of them.
#[derive(Default)]
pub struct Related {
    /// The objects that are fetched together with the resource's own, at every observation.
    pub always: Vec<Query>,
    /// The objects that only [`KubeResource::readiness`] and [`KubeResource::on_wait`] need.
    pub for_readiness: Vec<Query>,
}

impl Related {
    pub fn always(queries: impl IntoIterator<Item = Query>) -> Self {
        Self { always: queries.into_iter().collect(), ..Self::default() }
    }

    pub fn for_readiness(queries: impl IntoIterator<Item = Query>) -> Self {
        Self { for_readiness: queries.into_iter().collect(), ..Self::default() }
    }
}
