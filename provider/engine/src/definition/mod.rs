//! What a resource tells the engine, whichever API is behind it.

mod blockers;
mod dependents;
mod lookups;
mod resource_type;

use async_trait::async_trait;
pub use blockers::{Blocker, in_use};
pub use dependents::{Dependents, possible_dependents};
pub use lookups::{DataSource, Ephemeral, Lookup, data_source, ephemeral};
pub use resource_type::{Protection, ResourceType, Type};
use schema::{Diagnostics, Draft, Result, Schema};

use crate::Context;

/// A resource. The struct's fields are its inputs.
///
/// Write-only inputs have their values while a change is planned or applied. At any other time they are `None`.
#[async_trait]
pub trait Definition: Schema + Clone + Send + Sync + 'static {
    /// Its name, its guards and its timeout.
    const TYPE: Type<Self>;

    /// Its read-only attributes.
    type Outputs: Schema + Send;

    /// Works out whatever follows from the inputs alone, without asking an API, so that a plan can show it. It sets the
    /// `computed` inputs that it can in `inputs`, and returns the outputs that it can. `prior` has the outputs in the
    /// state, and is `None` for a create.
    fn predict(_inputs: &mut Draft<Self>, _prior: Option<&Draft<Self::Outputs>>) -> Draft<Self::Outputs> {
        Draft::default()
    }

    /// Chooses the `computed` inputs that are still `None`. It runs at the start of a create, and of an update that adds
    /// the block that holds them.
    async fn fill_defaults(&mut self, _cx: &Context) -> Result<()> {
        Ok(())
    }

    /// Checks the change from `self` to `next`, offline. It runs again just before the write, when all of `next` is known.
    fn validate_update(&self, _outputs: &Draft<Self::Outputs>, _next: &Draft<Self>) -> Diagnostics {
        Diagnostics::default()
    }

    /// Checks that need the API. They run before the first write, and in a plan whose inputs are all known.
    /// `Err` means that a check could not be made. That fails an apply, and a plan skips the check.
    async fn preflight(&self, _prior: Option<&Self>, _cx: &Context) -> Result<Diagnostics> {
        Ok(Diagnostics::default())
    }

    /// Names what would be lost if `successor` took the place of `self`, as in `NodePool clusters/hc1-gpu, with 4 nodes`.
    /// The plan warns of these losses, and `deletion_protection` refuses an update that has any.
    async fn losses(&self, _successor: Successor<'_, Self>, _cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

/// What takes the place of a resource's present version.
pub enum Successor<'a, R> {
    /// The same objects, updated to these inputs. A create that resumes an earlier one is such an update too.
    Update(&'a Draft<R>),
    /// New objects. Name only the losses that the resource's attributes do not show, since the plan shows the rest.
    Replacement,
}

/// The checks that keep a resource from being changed or deleted while something uses it. `force_destroy` skips both
/// checks.
#[async_trait]
pub trait InUse<R: Sync>: Sync {
    /// The objects that need `resource` and may belong to other states, such as hosted clusters. The plan of a delete
    /// names them, and the delete refuses while any is left.
    async fn dependents<'a>(&self, _resource: &'a R, _cx: &Context) -> Result<Option<Dependents<'a>>> {
        Ok(None)
    }

    /// Any other check. `next` is what `resource` is about to become, or `None` if it is about to be deleted.
    /// See [`Context::refuse_if_blocked`].
    async fn ensure_unused(&self, _resource: &R, _next: Option<&R>, _cx: &Context) -> Result<Diagnostics> {
        Ok(Diagnostics::default())
    }
}
