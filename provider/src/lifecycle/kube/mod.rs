//! Resources that consist of Kubernetes objects. They only state facts; the lifecycle fetches, writes and waits.

mod adapter;
pub(super) mod claim;
mod converge;
mod desired;
mod discovery;
mod dry_run;
pub mod marks;
mod misfit;
mod objects;
mod probe;
mod sharing;
mod unmanaged;
mod wait;
mod write;

use async_trait::async_trait;
pub use desired::{Desired, Role};
pub use discovery::Selection;
pub use dry_run::DryRun;
pub use misfit::Inputs;
pub use objects::Objects;
use serde_json::Value as Json;
use tfplugin::{Draft, Result, Schema};
pub use unmanaged::unmanaged_settings;

use super::{Context, Definition, Readiness};
use crate::kubernetes::{Key, Kind, Object, Query, Snapshot, mapping};
use crate::values::{Annotations, Labels};

/// A resource with one main object, which its `at` paths describe, and perhaps others that serve it.
#[async_trait]
pub trait KubeResource: Definition {
    /// The kind of the main object.
    const KIND: Kind;
    /// The main object's name, if there is no `name` attribute.
    const NAME: &'static str = "";
    /// The main object's namespace, if its kind has one and there is no `namespace` attribute.
    const NAMESPACE: &'static str = "";
    /// The kinds of its other objects, so that a resumed run finds those that are no longer configured.
    const PARTS: &'static [Kind] = &[];
    /// Whether a missing namespace is created. It is never deleted.
    const CREATES_NAMESPACE: bool = false;
    /// Whether it has a [`Self::readiness`], so that an update is flagged on the object until it has been waited for.
    const WAITS: bool = false;
    /// Whether `terraform query` can list it.
    const LISTED: bool = false;
    /// The path of a list in the main object whose entries have a `name`, and to which others add entries or fields.
    const NAMED_LIST: Option<&'static str> = None;
    /// The label of a part that has the operator make the main object its owner, so that the two are deleted together.
    const DISPOSAL_LABEL: Option<&'static str> = None;
    /// The path of an ID in the main object that a restore from a backup keeps, by which an import knows it again.
    const LASTING_ID: Option<&'static str> = None;

    /// Whether the main object belongs to somebody else, and so is only ever patched.
    fn patches_only(&self) -> bool {
        false
    }

    /// Whether applying these inputs can install or upgrade CRDs, so that what depends on it cannot be judged by today's.
    fn may_change_crds(_inputs: &Draft<Self>) -> bool {
        false
    }

    /// The main object's key.
    fn key(&self) -> Key {
        discovery::key_of::<Self>(&self.encode())
    }

    /// The main object, without its kind and name.
    fn render(&self) -> Json {
        mapping::render(self)
    }

    /// The paths in the main object that a write makes exactly as rendered, whatever is there. They exclude one another,
    /// or follow from a write-only input, which no state shows.
    fn exact_paths(&self) -> &'static [&'static str] {
        &[]
    }

    /// Its other objects. `live` is empty at first, and then has what is [`Self::related`].
    fn parts(&self, _live: &Snapshot) -> Vec<Desired> {
        Vec::new()
    }

    /// Related objects that must go when the main object does, though they bear no mark, such as those that an
    /// operator made for it. They are deleted after it, and keep the resource in the state until then.
    fn remains<'a>(&self, _live: &'a Snapshot) -> Vec<&'a Object> {
        Vec::new()
    }

    /// Reads what the `at` paths, which have been read already, do not cover. `prior` is `None` in an import, and `live`
    /// then holds only the main object.
    fn read_rest(_seen: &mut Draft<Self>, _prior: Option<&Self>, _main: &Object, _live: &Snapshot) {}

    /// Why an object of its kind cannot be imported, if it cannot. Such an object is still listed.
    fn check_importable(_main: &Object) -> Result<(), String> {
        Ok(())
    }

    /// Differences that no attribute shows, and that [`Self::react`] repairs.
    fn drift(&self, _live: &Snapshot) -> Vec<String> {
        Vec::new()
    }

    /// Its outputs. By default, those that have an `at` path in the main object.
    fn status(&self, main: Option<&Object>, _live: &Snapshot) -> Draft<Self::Outputs> {
        let mut outputs = Draft::default();
        mapping::read(&mut outputs, main.map_or(&Json::Null, Object::json));
        outputs
    }

    /// Others' objects that it reads at every refresh, and watches while it waits.
    fn related(&self) -> Vec<Query> {
        Vec::new()
    }

    /// Others' objects that only [`Self::readiness`] needs.
    fn watched(&self) -> Vec<Query> {
        Vec::new()
    }

    /// Whether the status answers the current spec. `live` has its followers, and what is related or watched.
    fn readiness(&self, _main: &Object, _live: &Snapshot) -> Readiness {
        Readiness::Ready
    }

    /// Acts on what a wait sees, as by approving something. It is called at each change, so it must be idempotent.
    async fn react(&self, _live: &Snapshot, _cx: &Context) -> Result<()> {
        Ok(())
    }

    /// A version to reach, and wait for, on the way from `current` to this one.
    fn first_step(&self, _current: &Self, _live: &Snapshot) -> Option<Self> {
        None
    }

    /// Runs between an update's first step and its last write, and may wait until this version is allowed. If no wait
    /// could make it so, it gives the version to write in its place.
    async fn attainable(&self, _current: &Self, _live: &Snapshot, _cx: &Context) -> Result<Option<Self>> {
        Ok(None)
    }

    /// What [`Self::readiness`] needs to know of the time before this update. It reads it with [`marks::update_note`].
    fn update_note(&self, _current: &Self, _main: &Object, _live: &Snapshot) -> Option<String> {
        None
    }

    /// A merge patch for the main object when the resource is destroyed, before any delete.
    fn farewell(&self, _main: &Object) -> Option<Json> {
        None
    }
}

/// The labels and annotations of a main object. Keys that others add are left alone.
#[derive(Clone, Debug, Default, PartialEq, Schema)]
pub struct Metadata {
    /// Labels of the object.
    #[schema(at = "metadata.labels")]
    pub labels: Labels,
    /// Annotations of the object.
    #[schema(at = "metadata.annotations", check = marks::not_reserved)]
    pub annotations: Annotations,
}
