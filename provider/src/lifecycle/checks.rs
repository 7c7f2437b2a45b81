//! The checks that stand between a change and its first write. The plan runs them, and the apply runs them again.

use tfplugin::{Diagnostic, Diagnostics, Result, Value};

use super::decision::{Decision, Intent, Refusal, decide_from_state};
use super::inputs::{Change, Immutables};
use super::state::{Controls, State};
use super::{Context, Resource};
use crate::messages::listing;

/// What the API has against going from `current` to `next`. A plan passes over a check that cannot be made.
pub async fn online<R: Resource>(
    current: Option<&R>,
    next: &R,
    planned: &State,
    cx: &Context<'_>,
) -> Result<Diagnostics> {
    let excused = |outcome: Result<_>| if cx.is_planning() { Ok(outcome.unwrap_or_default()) } else { outcome };
    let preflight = next.preflight(current, cx).await;
    // The resource's own checks know better words than the server's, and may have found the server to be silent.
    let asks_server = preflight.as_ref().is_ok_and(|found| !found.has_errors());
    let mut findings: Diagnostics = excused(preflight)?;
    if asks_server {
        let has_open_inputs = cx.is_planning() && planned.has_open_inputs(R::block());
        findings.add(excused(next.dry_run(current, has_open_inputs, cx).await)?);
    }
    if let Some(current) = current.filter(|_| !planned.is(Controls::FORCE_DESTROY)) {
        findings.add(excused(current.ensure_unused(Some(next), cx).await)?);
    }
    Ok(findings)
}

/// The warning that a change deletes `losses`, or its refusal by the guards of `entry`.
pub fn guard_losses<R: Resource>(entry: &State, losses: Vec<String>) -> Option<Diagnostic> {
    let list = listing(&format!("This change to {} deletes:", entry.subject::<R>()), losses)?;
    Some(match decide_from_state(&entry.ownership(), entry.guards::<R>(), Intent::Update { loses_parts: true }) {
        Decision::Refuse(Refusal::Protected) => Diagnostic::error(
            "Deletion protection is on",
            format!("{list}\n\nUndo the change, or apply `deletion_protection = false` first."),
        ),
        _ => Diagnostic::warning("This change deletes part of the resource", list),
    })
}

/// The immutable inputs that differ, or may. Writing out a value that was implied, or leaving it out again, is no change.
pub fn immutable_changes<R: Resource>(before: &Value, after: &Value) -> Vec<Change> {
    let is_implied = |change: &Change| {
        let mut changed = before.clone();
        changed.entry_at(&change.path).clone_from(after.at(&change.path));
        (change.from.is_null() || change.to.is_null())
            && matches!((R::decode(before), R::decode(&changed)), (Ok(old), Ok(new)) if old.writes_the_same_as(&new))
    };
    let mut changes = Immutables::of(R::block(), before).changes(&Immutables::of(R::block(), after));
    changes.retain(|change| !is_implied(change));
    changes
}
