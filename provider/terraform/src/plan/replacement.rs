//! Whether a plan may replace a resource.

use engine::{Cause, Change, Controls, Decision, Guards, Intent, Refusal, State};
use schema::{Diagnostic, Diagnostics, Path, Remedy, Value};

use super::Origin;

/// Returns the attributes that force a replacement, which are none for a change in place. Fails with the reasons if the
/// replacement is not allowed.
pub(super) fn judge(prior: &State, next: &State, changes: &[Change], origin: Origin) -> Result<Vec<Path>, Diagnostics> {
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let is_precious = prior.needs_permission_to_replace();
    // An unknown value may turn out unchanged, so it must not replace a cluster or refuse a plan. The CLI plans again
    // during the apply, once it knows the value.
    let counts = |change: &&Change| change.to.is_known() || !(is_precious || change.is_in_labelled_block());
    let (of_blocks, of_resource): (Vec<_>, Vec<_>) =
        changes.iter().filter(counts).partition(|change| change.is_in_labelled_block());
    let explain = |change: &&Change| refusal(change, &prior.subject(), origin);
    let mut refusals: Diagnostics = of_blocks.iter().map(explain).collect();
    if !of_resource.is_empty() {
        // A change from outside never replaces a precious resource, even under `allow_replace`: the user has not asked
        // for anything.
        let forbid_replace = is_precious && (!next.is(Controls::ALLOW_REPLACE) || origin == Origin::Outside);
        match decide(prior, forbid_replace) {
            Decision::Refuse(Refusal::Protected) if !forbid_replace => refusals.add(prior.refusal(Refusal::Protected)),
            Decision::Refuse(_) => refusals.add(of_resource.iter().map(explain).collect::<Diagnostics>()),
            _ => {}
        }
    }
    if refusals.is_empty() { Ok(of_resource.iter().map(|change| change.path.clone()).collect()) } else { Err(refusals) }
}

/// Whether to replace a resource whose main object is missing, which deletes the parts that are left. For a precious
/// resource, only turning `allow_replace` on asks for that. If `allow_replace` was on all along, the user has said
/// nothing new, and a restore of the object may be under way.
pub fn may_start_afresh(prior: &State, config: &Value) -> bool {
    let is_asked = Controls::ALLOW_REPLACE.decode(config) == Ok(Some(true)) && !prior.is(Controls::ALLOW_REPLACE);
    !matches!(decide(prior, prior.needs_permission_to_replace() && !is_asked), Decision::Refuse(_))
}

fn decide(prior: &State, forbid_replace: bool) -> Decision {
    prior.decide(Guards { forbid_replace, ..prior.guards() }, Intent::Delete(Cause::Replacement))
}

fn refusal(change: &Change, subject: &str, origin: Origin) -> Diagnostic {
    let fact = format!("cannot change in place, from {} to {}.", change.from.to_json(), change.to.to_json());
    if change.is_in_labelled_block() {
        change.refusal(format!("{fact} Add a block with a new label and the new value, and then remove this one."))
    } else if origin == Origin::Outside {
        change.refusal(format!("{fact} {subject} was changed from outside.")).with_remedy(Remedy::MatchOrReplace)
    } else {
        change.refusal(format!(
            "{fact} Replacing {subject} destroys it and all that it holds. Undo the change, or set `allow_replace = true`."
        ))
    }
}
