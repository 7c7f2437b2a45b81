//! What happens to a resource, written once for every type and every front end.
//!
//! Each call of [`Lifecycle`] has a module of its own. They share these modules:
//!
//! - `decision` says what a call may do to the objects that it finds, and `ownership` says whose the objects are.
//! - `state` is what a front end stores between calls, and `target` checks that it is used against the right cluster.
//! - `inputs` has the rules that go attribute by attribute, and `checks` has the checks that can stop a change.

mod adopt;
mod attributes;
mod checks;
mod create;
mod decision;
mod delete;
mod diff;
mod forecast;
mod found;
mod import;
mod inputs;
mod observe;
mod ownership;
mod state;
mod target;
mod update;

use std::marker::PhantomData;
use std::sync::OnceLock;

use async_trait::async_trait;
pub use attributes::{Bookkeeping, Controls};
pub use create::Create;
pub use decision::{Cause, Decision, Guards, Intent, Refusal};
pub use delete::{Delete, Deleted};
pub use diff::{Diff, SecretChanges};
pub use forecast::{Action, Forecast, Takeover};
pub use found::{Found, Leftover, Marks, Progress};
pub use inputs::{Change, Immutables, Relabelling};
pub use observe::Observation;
pub use ownership::{Ownership, Pending};
use schema::{Block, Diagnostic, Result, Schema, Value};
pub use state::State;
pub use update::Update;

use crate::kubernetes::Kind;
use crate::{Backend, Context, Definition, ImportSource, ResourceType, Selection};

/// The calls by which a front end manages the resources of one type.
///
/// Every call stops when the context is cancelled, and reports its warnings there. A `config` is the user's
/// configuration, write-only inputs included. Parts of it may be unknown until the resource is created or updated.
#[async_trait]
pub trait Lifecycle: Send + Sync {
    fn resource_type(&self) -> &'static ResourceType;

    /// Every attribute: the inputs, the [`Controls`], the outputs and the [`Bookkeeping`].
    fn schema(&self) -> &Block;

    /// The kind of Kubernetes object that the schema's `at` paths describe.
    fn kind(&self) -> Option<Kind>;

    /// The schema of the selection that [`Self::list`] takes, if the type can be listed.
    fn list_schema(&self) -> Option<&'static Block>;

    /// Brings a state up to date with the API, and judges whether the resource is ready. Gives `None` if nothing of the
    /// resource is left.
    async fn observe(&self, state: State, cx: &Context) -> Result<Option<Observation>>;

    /// Compares a configuration with a state, or with nothing for a create.
    async fn diff(&self, prior: Option<&State>, config: &Value, cx: &Context) -> Result<Diff>;

    /// Says what an action would run into, and what it would lose. It changes nothing, and is optional: the action
    /// makes every check again.
    async fn check(&self, action: Action<'_>, cx: &Context) -> Result<Forecast>;

    /// Creates the resource, or resumes an unfinished create, and waits until it is ready. `Err` means that nothing was
    /// made, so there is no state to store.
    async fn create(&self, create: Create<'_>, cx: &Context) -> Result<Outcome>;

    /// Changes or repairs the resource in place, and waits until it is ready.
    async fn update(&self, update: Update<'_>, cx: &Context) -> Outcome;

    /// Deletes what is ours, if the guards allow it, and waits until it is gone.
    async fn delete(&self, delete: Delete<'_>, cx: &Context) -> Result<Deleted>;

    /// The first state of an object that exists already. [`Self::observe`] completes it.
    async fn import(&self, source: ImportSource, cx: &Context) -> Result<State>;

    /// What [`Self::import`] would give for each object that `selection` matches.
    async fn list(&self, selection: &Value, cx: &Context) -> Result<Vec<State>>;
}

/// How a create or an update ended. The state must be stored even if there is an error.
pub struct Outcome {
    pub state: State,
    /// Why the operation did not finish. `state` then records the unfinished work, so that the next apply resumes it.
    pub error: Option<Diagnostic>,
    /// Whether the operation got as far as its first write.
    pub has_written: bool,
}

/// The lifecycle of the resources of type `R`, whose objects the backend `B` reads and writes.
pub fn lifecycle<R: Definition, B: Backend<R>>() -> Box<dyn Lifecycle> {
    Box::new(Engine::<R, B> { schema: OnceLock::new(), types: PhantomData })
}

struct Engine<R, B> {
    /// Built on first use, because a short-lived process needs few of the types.
    schema: OnceLock<Block>,
    types: PhantomData<fn() -> (R, B)>,
}

#[async_trait]
impl<R: Definition, B: Backend<R>> Lifecycle for Engine<R, B> {
    fn resource_type(&self) -> &'static ResourceType {
        ResourceType::of::<R>()
    }

    fn schema(&self) -> &Block {
        self.schema.get_or_init(|| attributes::whole_schema(self.resource_type()))
    }

    fn kind(&self) -> Option<Kind> {
        B::KIND
    }

    fn list_schema(&self) -> Option<&'static Block> {
        B::LIST.map(|_| Selection::block())
    }

    async fn observe(&self, state: State, cx: &Context) -> Result<Option<Observation>> {
        let cx = cx.for_read(&state.subject());
        cx.interruptible(observe::observe::<R, B>(state, &cx)).await
    }

    async fn diff(&self, prior: Option<&State>, config: &Value, cx: &Context) -> Result<Diff> {
        let Some(prior) = prior else { return Ok(diff::of_create::<R>(self.schema(), config)) };
        let cx = cx.for_read(&prior.subject());
        cx.interruptible(diff::of_update::<R, B>(self.schema(), prior, config, &cx)).await
    }

    async fn check(&self, action: Action<'_>, cx: &Context) -> Result<Forecast> {
        let cx = cx.for_plan(R::TYPE.name);
        cx.interruptible(forecast::forecast::<R, B>(action, &cx)).await
    }

    async fn create(&self, create: Create<'_>, cx: &Context) -> Result<Outcome> {
        let cx = cx.for_apply(&create.planned.subject());
        create::create::<R, B>(create, &cx).await
    }

    async fn update(&self, update: Update<'_>, cx: &Context) -> Outcome {
        let cx = cx.for_apply(&update.prior.subject());
        update::update::<R, B>(self.schema(), update, &cx).await
    }

    async fn delete(&self, delete: Delete<'_>, cx: &Context) -> Result<Deleted> {
        let cx = cx.for_apply(&delete.state.subject());
        cx.run("delete", delete.state.timeouts().delete, delete::delete::<R, B>(delete, &cx)).await
    }

    async fn import(&self, source: ImportSource, cx: &Context) -> Result<State> {
        let cx = cx.for_read(R::TYPE.name);
        import::first_state(cx.interruptible(B::import(source, &cx)).await?)
    }

    async fn list(&self, selection: &Value, cx: &Context) -> Result<Vec<State>> {
        let Some(list) = B::LIST else { return Ok(Vec::new()) };
        let cx = cx.for_read(R::TYPE.name);
        Ok(import::first_states(cx.interruptible(list(selection, &cx)).await?, &cx))
    }
}
