//! What a resource tells the lifecycle.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value as Json;
use tfplugin::schema::Block;
use tfplugin::{Diagnostic, Diagnostics, Draft, ImportKey, Result, Schema, Value};

use super::kube::claim;
use super::{Context, Dependents, Found, Marks, Ownership, Relabelling};
use crate::kubernetes::Key;

/// What every resource states, whichever API is behind it. The struct's fields are its inputs.
///
/// Write-only inputs are present while planning, creating and updating, and `None` at any other time.
#[async_trait]
pub trait Definition: Schema + Clone + Send + Sync + 'static {
    /// Its name in HCL.
    const TYPE: &'static str;
    /// Replacing it destroys data or access. It gets `allow_replace` and `deletion_protection`.
    const GUARDED: bool = false;
    /// It gets `deletion_protection`, even if it is not [`Self::GUARDED`].
    const PROTECTABLE: bool = Self::GUARDED;
    /// Changing or deleting it can break something that uses it. It gets `force_destroy`; see [`Self::ensure_unused`].
    const CAN_BE_IN_USE: bool = false;
    /// It is checked against its siblings, so a run lets only one at a time go from [`Self::choose`] or
    /// [`Self::preflight`] to its write.
    const SERIAL: bool = false;
    /// Repairing drift changes no output that has a value, so the plan of a repair leaves those known.
    const REPAIR_KEEPS_OUTPUTS: bool = false;
    /// The default for each of its timeouts.
    const TIMEOUT: Duration = Duration::from_mins(10);
    /// Raise it, and add a step to [`Self::upgrade`], when a released state would no longer mean the same.
    const STATE_VERSION: i64 = 0;

    /// Its read-only attributes. An update leaves them known, unless they are marked `late` or `follows(…)`.
    type Outputs: Schema + Send;

    /// Rewrites a state of format `from` to format `from + 1`.
    fn upgrade(_from: i64, _state: &mut Json) -> Result<()> {
        Ok(())
    }

    /// Gives the outputs that the plan can know, and sets the `computed` inputs that it can.
    /// In an update, the draft's value also holds the outputs in the state.
    fn foresee(_planned: &mut Draft<Self>) -> Draft<Self::Outputs> {
        Draft::default()
    }

    /// Judges a change to an existing resource, offline. It runs again at apply, when all of `next` is known.
    fn review(&self, _outputs: &Draft<Self::Outputs>, _next: &Draft<Self>) -> Diagnostics {
        Diagnostics::default()
    }

    /// Whether these inputs make it hold what [`Self::GUARDED`] guards. If not, it is replaced without permission.
    fn is_precious(&self) -> bool {
        true
    }

    /// The labelled blocks of `prior` that `config` has under another label.
    fn relabellings(_prior: &Draft<Self>, _config: &Draft<Self>) -> Vec<Relabelling> {
        Vec::new()
    }

    /// The precious things that becoming `next` would delete, as in `NodePool clusters/hc1-gpu, with 4 nodes`. The plan
    /// warns of them, and `deletion_protection` refuses the change. For a create that is resumed, `next` is itself.
    async fn losses(&self, _next: &Draft<Self>, _cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// What a replacement loses that the plan's attributes do not show. The plan warns of it.
    async fn lost_by_replacement(&self, _cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Sets the `computed` inputs that are still `None`, at the start of a create, or of an update that adds their block.
    async fn choose(&mut self, _cx: &Context) -> Result<()> {
        Ok(())
    }

    /// Checks that need the API. They run before the first write, and while planning if all inputs are known.
    /// An `Err` means that the check could not be made, which a plan passes over.
    async fn preflight(&self, _prior: Option<&Self>, _cx: &Context) -> Result<Diagnostics> {
        Ok(Diagnostics::default())
    }

    /// The objects of other states that depend on it. They are looked for before [`Self::ensure_unused`] runs for a delete.
    async fn dependents(&self, _cx: &Context) -> Result<Option<Dependents<'_>>> {
        Ok(None)
    }

    /// Refuses to become `next`, or with `None` to be deleted, under something that uses it. See [`Context::refuse_holders`].
    async fn ensure_unused(&self, _next: Option<&Self>, _cx: &Context) -> Result<Diagnostics> {
        Ok(Diagnostics::default())
    }
}

/// How to observe and change a resource. The lifecycle owns the deadline, and may drop any of these at any `await`.
#[async_trait]
pub trait Resource: Definition {
    /// Whatever [`Self::observe`] fetches.
    type Live: Send + Sync;

    /// The API version and the kind of the object that its `at` paths describe.
    const OBJECT_TYPE: Option<(&'static str, &'static str)> = None;

    /// The value of `id`, which is also what imports it.
    fn id(&self, live: &Self::Live) -> String;

    /// The Kubernetes object that bears its marks, if it has one.
    fn main_object(&self) -> Option<Key> {
        None
    }

    /// For the plan of a create, the main object that has the name already. Other inputs than the name may be unknown.
    async fn namesake(planned: &Draft<Self>, cx: &Context) -> Result<Option<Namesake>> {
        match Self::decode(&planned.value().without_unknowns())?.main_object() {
            Some(key) => claim::namesake(&key, cx).await,
            None => Ok(None),
        }
    }

    /// Marks an unfinished create's main object as held by a state, or as free for any create to resume.
    async fn mark_held(&self, _live: &Self::Live, ownership: &Ownership, held: bool, cx: &Context) -> Result<()> {
        match self.main_object() {
            Some(key) => claim::mark_held(&key, ownership, held, cx).await,
            None => Ok(()),
        }
    }

    /// Whether the run that left the main object unfinished is dead, so that the create `claimant` may resume it.
    async fn is_abandoned(&self, _live: &Self::Live, claimant: &Ownership, cx: &Context) -> Result<bool> {
        match self.main_object() {
            Some(key) => claim::is_abandoned(&key, claimant, cx).await,
            None => Ok(true),
        }
    }

    /// Names the cluster or subscription that it lives in, so that a refresh against another is noticed.
    async fn home(&self, cx: &Context) -> Result<Option<String>>;

    /// Fetches everything that belongs to it. What does not exist is no error.
    async fn observe(&self, ownership: &Ownership, cx: &Context) -> Result<Self::Live>;

    /// Whether it exists, and whose it is.
    fn find(&self, live: &Self::Live) -> Found;

    /// Overwrites the inputs that the API holds. The lifecycle then keeps the user's spelling, and drops what others added.
    fn read(&self, live: &Self::Live, reading: &mut Reading<Self>);

    /// Its outputs, as far as they are there: an unfinished create has few. One that is unknown keeps its value in the state.
    fn outputs(&self, live: &Self::Live) -> Draft<Self::Outputs>;

    /// Whether both ask the API for the same, so that what differs between their inputs was implied by the rest.
    fn writes_the_same_as(&self, _other: &Self) -> bool {
        false
    }

    /// The Secrets that hold something other than their write-only input, as in `Secret clusters/hc1-pull-secret`.
    async fn changed_secrets(&self, _cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// What the API would have against the write from `current`. `has_open_inputs` says that the apply has yet to choose some.
    async fn dry_run(&self, _current: Option<&Self>, _has_open_inputs: bool, _cx: &Context) -> Result<Diagnostics> {
        Ok(Diagnostics::default())
    }

    /// What the API has against the known ones of the planned inputs, while others are unknown.
    async fn probe(_planned: &Draft<Self>, _cx: &Context) -> Result<Diagnostics> {
        Ok(Diagnostics::default())
    }

    /// Creates what is missing, changes what differs and removes what is no longer wanted, keeping `live` up to date.
    /// While [`Ownership::is_creating`], the main object must get the attempt's ID and the unfinished flag in one request.
    async fn write(&self, write: Write<'_, Self>, cx: &Context) -> Result<()>;

    /// Returns once it is ready, and clears the unfinished flag.
    async fn finish(&self, live: &mut Self::Live, ownership: &Ownership, cx: &Context) -> Result<()>;

    /// Deletes whatever of it is ours, and returns once that is gone.
    async fn delete(&self, live: Self::Live, ownership: &Ownership, cx: &Context) -> Result<()>;

    /// Reads an existing object's inputs, at least the required ones. A refresh follows.
    async fn import(_key: ImportKey, _cx: &Context) -> Result<Imported<Self>> {
        Err(Diagnostic::error("Cannot import", format!("{} has no object behind it to import.", Self::TYPE)))
    }

    /// Translates the state of another type of resource, offline.
    fn move_from(source_type: &str, _source: &Json) -> Result<Imported<Self>> {
        Err(Diagnostic::error("Cannot move", format!("The state of {source_type} cannot become {}.", Self::TYPE)))
    }

    /// The schema of its `list` block, if `terraform query` can list it.
    fn list_schema() -> Option<&'static Block> {
        None
    }

    /// What an import would give for each object that a `list` block matches.
    async fn list(_config: &Value, _cx: &Context) -> Result<Vec<Imported<Self>>> {
        Ok(Vec::new())
    }
}

/// What [`Resource::namesake`] finds.
pub struct Namesake {
    /// The ID that imports it.
    pub id: String,
    /// Its name in a message.
    pub label: String,
    pub marks: Marks,
}

/// What [`Resource::read`] fills in.
pub struct Reading<R> {
    /// The inputs. They start as those in the state.
    pub inputs: Draft<R>,
    /// Differences that no attribute shows, such as a missing part. The plan lists them, and `write` repairs them.
    pub drift: Vec<String>,
    /// Damage that the provider must not repair.
    pub warnings: Diagnostics,
    /// Whether the resource was imported, and so may lack parts that a create would have made.
    pub imported: bool,
}

/// What [`Resource::write`] works from.
pub struct Write<'a, R: Resource> {
    /// The inputs as the API holds them now; `None` if nothing exists yet.
    pub current: Option<&'a R>,
    pub live: &'a mut R::Live,
    pub ownership: &'a Ownership,
}

/// An object that the provider did not create.
pub struct Imported<R> {
    pub id: String,
    pub inputs: Draft<R>,
}
