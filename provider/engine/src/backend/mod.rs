//! How the objects behind a resource are read, written and deleted. The lifecycle decides when.

pub mod arm;
pub mod kube;
pub mod wait;

use async_trait::async_trait;
use futures::future::BoxFuture;
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Result, Value};
use serde_json::Value as Json;

use self::kube::claim;
use crate::kubernetes::{Key, Kind};
use crate::{Context, Definition, Found, Marks, Ownership, Readiness};

/// The API behind the resources of type `R`. The lifecycle enforces the timeout by dropping a call at any `await`, so
/// every call must be safe to cut off and to run again.
#[async_trait]
pub trait Backend<R: Definition>: Send + 'static {
    /// Whatever [`Self::observe`] fetches.
    type Live: Send + Sync;

    /// The kind of Kubernetes object that the `at` paths of `R` describe.
    const KIND: Option<Kind> = None;
    /// Finds the objects that users can choose from to import, if there is a way to.
    const LIST: Option<List<R>> = None;

    /// The value of the attribute `id`, which is also what imports the resource.
    fn id(resource: &R, live: &Self::Live) -> String;

    /// Names the resource's *target*: the cluster or subscription that holds it. The state records the target, so that
    /// a run against another cluster or subscription is noticed. `None` if the resource uses no API.
    async fn target(resource: &R, cx: &Context) -> Result<Option<String>>;

    /// Fetches everything that belongs to the resource. An object that does not exist is no error.
    async fn observe(resource: &R, ownership: &Ownership, cx: &Context) -> Result<Self::Live>;

    /// Whether the resource exists, and whose it is.
    fn find(resource: &R, live: &Self::Live) -> Found;

    /// Overwrites the inputs with what the API holds. The lifecycle then restores the user's spelling, and drops what
    /// others have added.
    fn read(resource: &R, live: &Self::Live, reading: &mut Reading<R>);

    /// The outputs. An output that is left out becomes null. An output that is unknown keeps the value that it has in
    /// the state.
    fn outputs(resource: &R, live: &Self::Live) -> Draft<R::Outputs>;

    /// Whether the resource is working at this moment.
    async fn readiness(_resource: &R, _live: &Self::Live, _cx: &Context) -> Result<Readiness> {
        Ok(Readiness::Ready)
    }

    /// Creates what is missing, changes what differs and removes what is no longer wanted, keeping `live` up to date.
    /// In a create, the main object must get the attempt's ID and the unfinished flag in the request that makes it.
    async fn write(resource: &R, write: Write<'_, R, Self::Live>, cx: &Context) -> Result<()>;

    /// Waits until the resource is ready, and then clears the unfinished flag.
    async fn finish(_resource: &R, _live: &mut Self::Live, _ownership: &Ownership, _cx: &Context) -> Result<()> {
        Ok(())
    }

    /// Deletes the objects that are ours, and waits until they are gone.
    async fn delete(resource: &R, live: Self::Live, ownership: &Ownership, cx: &Context) -> Result<()>;

    // Checks before a write.

    /// Whether two versions of the inputs make exactly the same objects. If so, the inputs in which they differ only
    /// spell out what was implied.
    fn writes_the_same(_first: &R, _second: &R) -> bool {
        false
    }

    /// The Secrets that hold something other than their write-only input, as in `Secret clusters/hc1-pull-secret`.
    async fn changed_secrets(_resource: &R, _cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Asks the API what it would refuse in the write from `current` to `next`, without changing anything.
    /// `has_open_inputs` says that some `computed` inputs have yet to be chosen.
    async fn dry_run(_current: Option<&R>, _next: &R, _has_open_inputs: bool, _cx: &Context) -> Result<Diagnostics> {
        Ok(Diagnostics::default())
    }

    /// Like [`Self::dry_run`], for a plan in which some inputs are unknown. It checks only the known inputs.
    async fn probe(_inputs: &Draft<R>, _cx: &Context) -> Result<Diagnostics> {
        Ok(Diagnostics::default())
    }

    // Who may go on with an unfinished create. The defaults serve any backend whose main object is in Kubernetes.

    /// The Kubernetes object that bears the resource's marks, if there is one.
    fn main_object(_resource: &R) -> Option<Key> {
        None
    }

    /// The *namesake* of a planned create: a main object that has the planned name already. Inputs other than the name
    /// may be unknown.
    async fn namesake(inputs: &Draft<R>, cx: &Context) -> Result<Option<Namesake>> {
        match Self::main_object(&R::decode(&inputs.value().without_unknowns())?) {
            Some(key) => claim::namesake(&key, cx).await,
            None => Ok(None),
        }
    }

    /// Marks the main object of an unfinished create as held by a state, or as free for any create to resume.
    async fn mark_held(
        resource: &R,
        _live: &Self::Live,
        ownership: &Ownership,
        held: bool,
        cx: &Context,
    ) -> Result<()> {
        match Self::main_object(resource) {
            Some(key) => claim::mark_held(&key, ownership, held, cx).await,
            None => Ok(()),
        }
    }

    /// Whether the run that left the main object unfinished is dead, so that the create `claimant` may resume it.
    async fn is_abandoned(resource: &R, _live: &Self::Live, claimant: &Ownership, cx: &Context) -> Result<bool> {
        match Self::main_object(resource) {
            Some(key) => claim::is_abandoned(&key, claimant, cx).await,
            None => Ok(true),
        }
    }

    // Objects that exist already.

    /// Reads the inputs of an existing object, at least the required ones.
    async fn import(source: ImportSource, _cx: &Context) -> Result<Imported<R>> {
        Err(source.refusal(format!("{} has no object behind it to import.", R::TYPE.name)))
    }
}

/// Gives what an import would for each object that a [`kube::Selection`] matches.
pub type List<R> = for<'a> fn(&'a Value, &'a Context) -> BoxFuture<'a, Result<Vec<Imported<R>>>>;

/// An existing main object that has the name of a planned create.
pub struct Namesake {
    /// The ID that imports the object.
    pub id: String,
    /// How a message names the object.
    pub label: String,
    pub marks: Marks,
}

/// What [`Backend::read`] fills in.
pub struct Reading<R> {
    /// The inputs. They start as those in the state.
    pub inputs: Draft<R>,
    /// Differences that no attribute shows, such as a missing part. The next write repairs them.
    pub drift: Vec<String>,
    /// Warnings of damage that the provider must not repair, such as a lost key.
    pub warnings: Diagnostics,
    /// Whether the resource was imported, and so may lack parts that a create would have made.
    pub imported: bool,
}

impl<R> Reading<R> {
    pub(crate) fn new(inputs: Draft<R>, imported: bool) -> Self {
        Self { inputs, drift: Vec::new(), warnings: Diagnostics::default(), imported }
    }
}

/// What [`Backend::write`] works from.
pub struct Write<'a, R, Live> {
    /// The inputs as the API holds them now, or `None` if nothing exists yet.
    pub current: Option<&'a R>,
    pub live: &'a mut Live,
    pub ownership: &'a Ownership,
}

/// How the user names what to import.
pub enum ImportSource {
    /// The value that the attribute `id` would have.
    Id(String),
    /// The values of the attributes that are marked `identity`.
    Identity(Value),
    /// A Kubernetes object as another tool has recorded it. The import reads this copy, and asks no API.
    Manifest(Json),
}

impl ImportSource {
    /// The error that says why this cannot be imported.
    pub fn refusal(&self, why: impl Into<String>) -> Diagnostic {
        Diagnostic::error(if matches!(self, Self::Manifest(_)) { "Cannot move" } else { "Cannot import" }, why)
            .of_kind(ErrorKind::Invalid)
    }
}

/// An object that the provider did not create.
pub struct Imported<R> {
    pub id: String,
    pub inputs: Draft<R>,
}
