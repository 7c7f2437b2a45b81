//! Deleting a resource: finding out why the CLI asks for it, and doing what the decision allows.

use tfplugin::{Diagnostic, Planned, Result, Stored, Value};

use super::decision::{Cause, Decision, Guards, Intent, Refusal, decide_from_state};
use super::inputs::Immutables;
use super::private::Private;
use super::refresh::{self, Located};
use super::state::{State, Timeouts};
use super::succession::name_digest;
use super::{Context, Found, Ownership, Resource};

/// The plan of a destroy. `optional` is for the checks that it can do without.
pub async fn plan<R: Resource>(prior: &State, optional: &Context<'_>) -> Result<Planned> {
    let succession = optional.succession();
    let cause = if succession.is_superseded::<R>(prior) { Cause::Superseded } else { Cause::Destroy };
    let guards = prior.guards::<R>();
    match decide_from_state(&prior.ownership(), guards, Intent::Delete(cause)) {
        Decision::Refuse(refusal) => return Err(prior.refusal::<R>(refusal, &Found::Nothing)),
        Decision::Delete | Decision::DeleteIfUnused => {
            succession.note_doomed(prior);
            optional.report(warn_of_dependents::<R>(prior, guards, optional).await.unwrap_or_default());
        }
        _ => {}
    }
    let private = Private::Destroy { planned_by: succession.process.clone() }.encode();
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

/// On an error, the CLI keeps the entry.
pub async fn delete<R: Resource>(prior: State, private: &[u8], cx: &Context<'_>) -> Result<()> {
    let limit = prior.timeout::<R>(Timeouts::DELETE, false);
    let outcome = cx.run(limit, remove::<R>(&prior, Private::decode(private), cx)).await;
    outcome.map_err(|halt| halt.explain(cx, "delete", limit, false))
}

async fn remove<R: Resource>(prior: &State, private: Option<Private>, cx: &Context<'_>) -> Result<()> {
    let is_deposed =
        matches!(&private, Some(Private::Destroy { planned_by }) if *planned_by == cx.succession().process);
    let is_recreated = matches!(&private, Some(Private::Successor { name, .. }) if *name == name_digest::<R>(prior));
    let (cause, guards) =
        if is_deposed { cause_of_deposed::<R>(prior, cx).await } else { cause::<R>(prior, private, cx) };
    let (resource, mut ownership) = (prior.inputs::<R>()?, prior.ownership());
    let Located { decision, found, live } =
        refresh::locate(&resource, &mut ownership, guards, Intent::Delete(cause), cx).await?;
    match decision {
        Decision::Refuse(Refusal::Replacement) if is_deposed => Err(deposed_is_kept(&prior.subject::<R>())),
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
    let Some(Private::Successor { immutables, allow_replace, force_destroy, may_rotate, .. }) = private else {
        cx.succession().permit_deposed::<R>();
        return (Cause::Destroy, guards);
    };
    guards.forbid_replace = prior.is_guarded::<R>() && !allow_replace;
    guards.force_destroy |= force_destroy;
    if may_rotate {
        cx.succession().permit_rotation::<R>(prior);
    }
    let is_same = Immutables::of(R::block(), &prior.effective(R::block())).matches(&immutables);
    (if is_same { Cause::Retry } else { Cause::Replacement }, guards)
}

/// Under `create_before_destroy`, the create has come first.
async fn cause_of_deposed<R: Resource>(prior: &State, cx: &Context<'_>) -> (Cause, Guards) {
    let mut guards = prior.guards::<R>();
    if cx.succession().is_superseded::<R>(prior) {
        return (Cause::Superseded, guards);
    }
    guards.forbid_replace = guards.forbid_replace && !cx.succession().permits_deposed::<R>().await;
    (Cause::Replacement, guards)
}

fn deposed_is_kept(subject: &str) -> Diagnostic {
    let detail = format!(
        "Another resource has taken the place of {subject}, under `create_before_destroy`. Finishing the replacement \
         would destroy {subject} and all that it holds, so it stays in the state as a deposed object. To let it go, set \
         `allow_replace = true` and apply. To keep it, use `state rm` on the resource, and import what you want back."
    );
    Diagnostic::error("Replacement is not allowed", detail)
}
