//! Deleting a resource, as far as the decision allows.

use schema::Result;

use super::observe::{Located, disowned, locate};
use super::{Cause, Decision, Found, Guards, Intent, Ownership, State, checks};
use crate::{Backend, Context, Definition};

/// A request to delete a resource.
#[derive(Clone, Copy)]
pub struct Delete<'a> {
    pub state: &'a State,
    pub cause: Cause,
    /// The guards of `state`, or in a replacement, the guards as the new configuration sets them.
    pub guards: Guards,
    /// Whether a resource of the same name is created straight afterwards.
    pub is_recreated: bool,
}

/// What a delete has done. In both cases, the caller drops the state.
pub enum Deleted {
    /// Nothing of ours is left.
    Gone,
    /// The objects of an unfinished create were kept. Pass this state to the next create, as its `predecessor`.
    HandedOn(State),
}

pub async fn delete<R: Definition, B: Backend<R>>(request: Delete<'_>, cx: &Context) -> Result<Deleted> {
    let Delete { state, cause, guards, is_recreated } = request;
    let (resource, mut ownership) = (state.inputs::<R>()?, state.ownership());
    let Located { decision, found, live } =
        locate::<R, B>(&resource, &mut ownership, guards, Intent::Delete(cause), cx).await?;
    match decision {
        Decision::Refuse(refusal) => return Err(state.refusal_about(refusal, &found)),
        Decision::HandOn => {
            // The caller is about to drop the state. Take off the held mark, so that a later run can still resume the
            // objects if this run dies before its create.
            B::mark_held(&resource, &live, &ownership, false, cx).await?;
            let attempt = if let Found::Object(marks) = found { marks.attempt } else { ownership.attempt.clone() };
            let mut predecessor = state.clone();
            predecessor.set_ownership(&Ownership { attempt, ..ownership });
            return Ok(Deleted::HandedOn(predecessor));
        }
        Decision::DeleteIfUnused => {
            ensure_unused(&resource, is_recreated, cx).await.map_err(|error| checks::name_if_in_use(error, state))?;
            B::delete(&resource, live, &ownership, cx).await?;
        }
        Decision::Delete => B::delete(&resource, live, &ownership, cx).await?,
        Decision::Disown => cx.report(disowned(&state.subject())),
        _ => {}
    }
    Ok(Deleted::Gone)
}

async fn ensure_unused<R: Definition>(resource: &R, is_recreated: bool, cx: &Context) -> Result<()> {
    let Some(in_use) = R::TYPE.in_use else { return Ok(()) };
    if let Some(dependents) = in_use.dependents(resource, cx).await?
        && !(is_recreated && dependents.survive_recreation)
    {
        cx.enforce(dependents.refuse(true, cx).await?)?;
    }
    cx.enforce(in_use.ensure_unused(resource, None, cx).await?)
}
