//! Deleting a resource, and the guards against doing so when nobody asked.

use tfplugin::{Diagnostic, Result};

use super::inputs::Immutables;
use super::ownership::Pending;
use super::plan::Successor;
use super::refresh::{self, Standing};
use super::state::{Controls, State, Timeouts};
use super::{Context, Definition, Resource};

/// `private` is a [`Successor`] if this is the first half of a replacement. On an error the CLI keeps the state.
pub async fn delete<R: Resource>(prior: State, private: &[u8], cx: &Context<'_>) -> Result<Option<State>> {
    let successor = serde_json::from_slice(private).ok();
    let limit = prior.timeout::<R>(Timeouts::DELETE);
    let outcome = cx.run(limit, remove::<R>(&prior, successor, cx)).await;
    outcome.map(|()| None).map_err(|halt| halt.explain(cx, "delete", limit))
}

async fn remove<R: Resource>(prior: &State, successor: Option<Successor>, cx: &Context<'_>) -> Result<()> {
    let (resource, mut ownership) = (prior.inputs::<R>()?, prior.ownership());
    let (standing, live) = refresh::locate(&resource, &mut ownership, cx).await?;
    match standing {
        Standing::Gone => return Ok(()),
        Standing::Foreign => {
            cx.report(refresh::foreign(&prior.subject::<R>()));
            return Ok(());
        }
        Standing::Leftovers => {}
        Standing::Ours(marks) => {
            if let Some(successor) = successor {
                // The CLI tainted an unfinished create. The create that follows adopts the object.
                let unfinished = ownership.is_creating()
                    && marks.terminating.is_none()
                    && (marks.unfinished || marks.attempt.is_none());
                if unfinished && Immutables::of(R::block(), &prior.effective(R::block())).matches(&successor.immutables)
                {
                    return Ok(());
                }
                if R::GUARDED && !successor.allow_replace {
                    return Err(unasked_replacement(&prior.subject::<R>()));
                }
            }
            check_protection::<R>(prior)?;
            if marks.terminating.is_none() && !prior.is(Controls::FORCE_DESTROY) {
                cx.enforce(resource.ensure_unused(None, cx).await?)?;
            }
        }
    }
    resource.delete(live, &ownership, cx).await
}

pub fn check_protection<R: Definition>(prior: &State) -> Result<()> {
    if !prior.is(Controls::DELETION_PROTECTION) || prior.pending() == Some(Pending::Cleanup) {
        return Ok(());
    }
    let detail =
        format!("{} cannot be destroyed or replaced. Apply `deletion_protection = false` first.", prior.subject::<R>());
    Err(Diagnostic::error("Deletion protection is on", detail))
}

fn unasked_replacement(subject: &str) -> Diagnostic {
    let detail = format!(
        "Replacing {subject} would destroy it and all that it holds, so nothing was deleted. If that is intended, set \
         `allow_replace = true`. Otherwise leave out `-replace`, or `untaint` the resource, or restore the immutable \
         settings with which its create began."
    );
    Diagnostic::error("Replacement is not allowed", detail)
}
