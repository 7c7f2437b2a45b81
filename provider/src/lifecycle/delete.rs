//! Deleting a resource: finding out why the CLI asks for it, and doing what the decision allows.

use std::collections::BTreeSet;

use tfplugin::{Diagnostic, Planned, Result, Stored, Value};

use super::decision::{Cause, Decision, Guards, Intent, Refusal, decide_from_state};
use super::inputs::Immutables;
use super::private::{Applied, Private};
use super::refresh::{self, Located};
use super::state::{Controls, State, Timeouts};
use super::succession::name_digest;
use super::{Context, Found, Ownership, Resource};
use crate::messages::abridged;

/// The CLIs can neither update a deposed entry nor remove it by itself.
const FORGET_DEPOSED: &str = "use `state rm` on the resource, and import what you want back.";

/// The plan of a destroy. `optional` is for the checks that it can do without.
pub async fn plan<R: Resource>(prior: &State, private: &[u8], optional: &Context<'_>) -> Result<Planned> {
    let succession = optional.succession();
    succession.cancel_create::<R>(prior);
    let cause = if succession.is_superseded::<R>(prior) { Cause::Superseded } else { Cause::Destroy };
    let guards = prior.guards::<R>();
    match decide_from_state(&prior.ownership(), guards, Intent::Delete(cause)) {
        Decision::Refuse(refusal) => {
            let mut error = prior.refusal::<R>(refusal, &Found::Nothing);
            // Renaming a tainted resource under `create_before_destroy` deposes it, however it is protected.
            if prior.ownership().is_creating() {
                error.detail += &format!(" If it is a deposed object, which no apply changes, {FORGET_DEPOSED}");
            }
            return Err(error);
        }
        Decision::Delete | Decision::DeleteIfUnused => {
            succession.note_doomed(prior);
            optional.report(warn_of_dependents::<R>(prior, guards, optional).await.unwrap_or_default());
        }
        _ => {}
    }
    let stored = Private::decode(private).and_then(|private| private.stored());
    let private = Private::Destroy { planned_by: succession.process.clone(), stored }.encode();
    Ok(Planned { stored: Stored { state: Value::Null, private }, requires_replace: Vec::new() })
}

async fn warn_of_dependents<R: Resource>(
    prior: &State,
    guards: Guards,
    cx: &Context<'_>,
) -> Result<Option<Diagnostic>> {
    let resource = prior.inputs::<R>()?;
    let Some(dependents) = resource.dependents(cx).await? else { return Ok(None) };
    dependents.warning(&prior.subject::<R>(), guards.force_destroy, cx).await
}

/// Gives no entry once the resource is gone. If the delete fails, that is reported, and the entry stays.
pub async fn delete<R: Resource>(mut prior: State, private: &[u8], cx: &Context<'_>) -> Stored {
    let limit = prior.timeout::<R>(Timeouts::DELETE, false);
    let private = Private::decode(private);
    let mut stored = private.as_ref().and_then(Private::stored).unwrap_or_else(|| Applied::of::<R>(&prior));
    let Err(halt) = cx.run(limit, remove::<R>(&mut prior, private, &mut stored.successors, cx)).await else {
        return Stored::default();
    };
    cx.report(halt.explain(cx, "delete", limit, false));
    Private::Applied(stored).store(prior)
}

async fn remove<R: Resource>(
    prior: &mut State,
    private: Option<Private>,
    successors: &mut BTreeSet<String>,
    cx: &Context<'_>,
) -> Result<()> {
    let is_deposed =
        matches!(&private, Some(Private::Destroy { planned_by, .. }) if cx.succession().is_deposed(prior, planned_by));
    let is_recreated = matches!(&private, Some(Private::Successor { name, .. }) if *name == name_digest::<R>(prior));
    let (cause, guards) = match private {
        Some(Private::Destroy { .. }) if cx.succession().is_superseded::<R>(prior) => {
            (Cause::Superseded, prior.guards::<R>())
        }
        _ if is_deposed => cause_of_deposed::<R>(prior, successors, cx).await,
        _ => cause::<R>(prior, private, cx),
    };
    let (resource, mut ownership) = (prior.inputs::<R>()?, prior.ownership());
    let Located { decision, found, live } =
        refresh::locate(&resource, &mut ownership, guards, Intent::Delete(cause), cx).await?;
    match decision {
        Decision::Refuse(Refusal::Replacement) if is_deposed => Err(deposed_is_kept(&prior.subject::<R>(), successors)),
        Decision::Refuse(refusal) => Err(prior.refusal::<R>(refusal, &found)),
        Decision::HandOn => {
            // The CLI drops the entry now. If the run ends before the create, the next run must be able to resume.
            resource.mark_held(&live, &ownership, false, cx).await?;
            let attempt = if let Found::Object(marks) = found { marks.attempt } else { ownership.attempt.clone() };
            let mut entry = prior.clone();
            entry.set_ownership(&Ownership { attempt, ..ownership });
            cx.succession().hand_on::<R>(entry);
            Ok(())
        }
        Decision::DeleteIfUnused => {
            let dependents = resource.dependents(cx).await?;
            if let Some(dependents) = dependents.filter(|dependents| !(is_recreated && dependents.survive_recreation)) {
                cx.enforce(dependents.refuse(true, cx).await?)?;
            }
            cx.enforce(resource.ensure_unused(None, cx).await?)?;
            resource.delete(live, &ownership, cx).await
        }
        Decision::Delete => resource.delete(live, &ownership, cx).await,
        _ => {
            cx.report((decision == Decision::Disown).then(|| refresh::foreign(&prior.subject::<R>())));
            Ok(())
        }
    }
}

/// In a replacement that deletes first, the new configuration says what is permitted.
fn cause<R: Resource>(prior: &State, private: Option<Private>, cx: &Context<'_>) -> (Cause, Guards) {
    let mut guards = prior.guards::<R>();
    let Some(Private::Successor { immutables, allow_replace, force_destroy, may_rotate, is_name_unknown, .. }) =
        private
    else {
        cx.succession().note_consent::<R>(prior, true);
        return (Cause::Destroy, guards);
    };
    guards.forbid_replace = prior.is_guarded::<R>() && !allow_replace;
    guards.force_destroy |= force_destroy;
    if may_rotate {
        cx.succession().permit_rotation::<R>(prior);
    }
    let is_same = Immutables::of(R::block(), &prior.effective(R::block())).matches(&immutables);
    // Objects that were handed on to a create of another name would drop out of the state.
    (if is_same && !is_name_unknown { Cause::Retry } else { Cause::Replacement }, guards)
}

/// Under `create_before_destroy`, the create has come first. A later run cannot tell what this one's resources said, so
/// a permission is noted in `prior`, and the resources that withheld it in `successors`.
async fn cause_of_deposed<R: Resource>(
    prior: &mut State,
    successors: &mut BTreeSet<String>,
    cx: &Context<'_>,
) -> (Cause, Guards) {
    let succession = cx.succession();
    if prior.guards::<R>().forbid_replace {
        let consents = succession.consents::<R>(successors).await;
        if consents.permit(successors) {
            Controls::ALLOW_REPLACE.encode(&mut prior.0, &Some(true));
            // It may be the successor of an older deposed entry.
            succession.note_consent::<R>(prior, true);
        } else if successors.is_empty() {
            *successors = consents.withheld;
        }
    }
    (Cause::Replacement, prior.guards::<R>())
}

fn deposed_is_kept(subject: &str, successors: &BTreeSet<String>) -> Diagnostic {
    let permission = match successors.is_empty() {
        true => "apply `allow_replace = true` on that resource, after applying `false` if it is set already".to_owned(),
        false => format!("set `allow_replace = true` on {}, and apply", abridged(successors, " or ")),
    };
    let detail = format!(
        "Another resource has taken the place of {subject}, under `create_before_destroy`. Finishing the replacement \
         would destroy {subject} and all that it holds, so it stays in the state as a deposed object. To let it go, \
         {permission}. To keep it, {FORGET_DEPOSED}"
    );
    Diagnostic::error("Replacement is not allowed", detail)
}
