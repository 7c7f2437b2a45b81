//! The checks that a change must pass before its first write. A plan runs them to warn early, and the apply runs them
//! again.

use schema::{Diagnostic, Diagnostics, ErrorKind, Remedy, Result, Value};

use super::{Change, Decision, Immutables, Intent, Refusal, State};
use crate::messages::listing;
use crate::{Backend, Context, Definition};

/// Runs the checks that need the API, for the change from `current` to `next`: the resource's preflight, a dry run, and
/// the check that nothing in use would break. If a check cannot be made, a plan skips it and an apply fails.
pub async fn online<R: Definition, B: Backend<R>>(
    current: Option<&R>,
    next: &R,
    planned: &State,
    cx: &Context,
) -> Result<Diagnostics> {
    let skip_in_a_plan = |outcome: Result<_>| if cx.is_planning() { Ok(outcome.unwrap_or_default()) } else { outcome };
    let preflight = next.preflight(current, cx).await;
    // Skip the dry run if the preflight found errors, which are clearer than the server's would be. Skip it too if the
    // preflight got no answer, since asking again would only double the wait.
    let wants_dry_run = preflight.as_ref().is_ok_and(|found| !found.has_errors());
    let mut findings: Diagnostics = skip_in_a_plan(preflight)?;
    if wants_dry_run {
        let has_open_inputs = cx.is_planning() && planned.has_open_inputs();
        findings.add(skip_in_a_plan(B::dry_run(current, next, has_open_inputs, cx).await)?);
    }
    if let Some((in_use, current)) = R::TYPE.in_use.zip(current).filter(|_| !planned.guards().force_destroy) {
        let refusals = skip_in_a_plan(in_use.ensure_unused(current, Some(next), cx).await)?;
        findings.add(refusals.into_iter().map(|refusal| name_if_in_use(refusal, planned)).collect::<Diagnostics>());
    }
    Ok(findings)
}

/// Starts an in-use error with the resource's name, because a front end may be unable to name a resource that has left
/// the configuration.
pub fn name_if_in_use(mut error: Diagnostic, state: &State) -> Diagnostic {
    if error.kind == ErrorKind::InUse {
        error.detail = format!("{} is in use. {}", state.subject(), error.detail);
    }
    error
}

/// The warning that a change deletes `losses`, or an error if the guards of `state` forbid that.
pub fn guard_losses(state: &State, losses: Vec<String>) -> Option<Diagnostic> {
    let list = listing(&format!("This change to {} deletes:", state.subject()), losses)?;
    Some(match state.decide(state.guards(), Intent::Update { loses_parts: true }) {
        Decision::Refuse(Refusal::Protected) => Diagnostic::error("Deletion protection is on", list)
            .of_kind(ErrorKind::Guarded)
            .with_remedy(Remedy::UndoOrLiftProtection),
        _ => Diagnostic::warning("This change deletes part of the resource", list),
    })
}

/// The error for an apply that would overwrite a Secret although its plan did not say so.
pub fn unannounced_rotation(state: &State) -> Diagnostic {
    let detail = format!(
        "A write-only input of {} differs from its Secret, and the plan did not show that. Nothing was written.",
        state.subject()
    );
    Diagnostic::error("A secret has changed since the plan", detail)
        .of_kind(ErrorKind::Conflict)
        .with_remedy(Remedy::LookAgain)
}

/// The immutable inputs that differ between `before` and `after`, or that are unknown and so may differ.
///
/// Setting or removing an input is no change if the API is sent the same objects either way, as when a user writes out
/// the name that the provider had derived.
pub fn immutable_changes<R: Definition, B: Backend<R>>(before: &Value, after: &Value) -> Vec<Change> {
    let is_implied = |change: &Change| {
        let mut changed = before.clone();
        changed.entry_at(&change.path).clone_from(after.at(&change.path));
        let is_set_or_removed = change.from.is_null() || change.to.is_null();
        is_set_or_removed
            && matches!((R::decode(before), R::decode(&changed)), (Ok(old), Ok(new)) if B::writes_the_same(&old, &new))
    };
    let mut changes = Immutables::of(R::block(), before).changes(&Immutables::of(R::block(), after));
    changes.retain(|change| !is_implied(change));
    changes
}
