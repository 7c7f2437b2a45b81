//! What a plan does about changes that would destroy something.

use tfplugin::{Diagnostic, Diagnostics, Path, Result, Severity, Value};

use super::Planner;
use crate::lifecycle::context::put_off_until_apply;
use crate::lifecycle::decision::{Cause, Decision, Guards, Intent, Refusal, decide_from_state};
use crate::lifecycle::inputs::Change;
use crate::lifecycle::state::{Controls, State};
use crate::lifecycle::{Found, Resource, checks};
use crate::messages::listing;

/// Adds to a plan's error how to destroy in spite of it.
pub fn with_way_out(error: Diagnostic) -> Diagnostic {
    Diagnostic { detail: format!("{}\n\nTo destroy regardless, use `destroy -refresh=false`.", error.detail), ..error }
}

/// Why a plan is not empty.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Configuration,
    /// The configuration is as it was last applied, and the objects have changed.
    Outside,
}

impl<R: Resource> Planner<'_, R> {
    /// Reports a plan's findings, and fails on an error. The CLIs make an ordinary plan before a destroy, so an error
    /// that the user did not cause is left for the apply to raise, and any other says how to destroy regardless.
    pub(super) fn enforce(&self, findings: Diagnostics, origin: Origin) -> Result<()> {
        let worded = findings.into_iter().map(|finding| match (finding.severity, origin) {
            (Severity::Warning, _) => finding,
            (Severity::Error, Origin::Outside) => put_off_until_apply(finding),
            (Severity::Error, Origin::Configuration) => with_way_out(finding),
        });
        self.cx.enforce(worded.collect())
    }

    /// The attributes that force a replacement, or the refusal of one.
    pub(super) fn guard(
        &self,
        prior: &State,
        planned: &State,
        before: &Value,
        after: &Value,
        origin: Origin,
    ) -> Result<Vec<Path>> {
        let changes = checks::immutable_changes::<R>(before, after);
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        let is_guarded = prior.is_guarded::<R>();
        // A value that is merely unknown must not cost a cluster. The plan that apply makes will know it.
        let certain = |change: &Change| change.to.is_known() || !(is_guarded || change.is_in_labelled_block());
        let (of_blocks, of_resource): (Vec<_>, Vec<_>) =
            changes.into_iter().filter(certain).partition(Change::is_in_labelled_block);
        let explain = |change| refusal(change, &prior.subject::<R>(), origin);
        let mut refusals: Diagnostics = of_blocks.iter().map(explain).collect();
        if !of_resource.is_empty() {
            // An unchanged configuration destroys nothing precious, whatever it allows.
            let forbid_replace = is_guarded && (!planned.is(Controls::ALLOW_REPLACE) || origin == Origin::Outside);
            match self.decide_replacement(prior, forbid_replace) {
                Decision::Refuse(Refusal::Protected) if !forbid_replace => {
                    refusals.add(prior.refusal::<R>(Refusal::Protected, &Found::Nothing));
                }
                Decision::Refuse(_) => refusals.add(of_resource.iter().map(explain).collect::<Diagnostics>()),
                _ => {}
            }
        }
        let is_permitted = !refusals.has_errors();
        self.enforce(refusals, origin)?;
        Ok(of_resource.into_iter().filter(|_| is_permitted).map(|change| change.path).collect())
    }

    /// Whether a resource whose main object is missing is to be made anew, which deletes the parts that are left. An
    /// `allow_replace` that was set all along does not ask for that: the object may be in the middle of a restore.
    pub(super) fn may_start_afresh(&self, prior: &State) -> bool {
        let is_asked = State(self.config.clone()).is(Controls::ALLOW_REPLACE) && !prior.is(Controls::ALLOW_REPLACE);
        !matches!(self.decide_replacement(prior, prior.is_guarded::<R>() && !is_asked), Decision::Refuse(_))
    }

    /// The plan of a resource that is not made anew is an update, which the apply refuses unless the object is back.
    pub(super) fn announce_missing(&self, prior: &State) {
        self.cx.report(put_off_until_apply(prior.refusal::<R>(Refusal::MainMissing, &Found::Nothing)));
    }

    /// Warns of what a replacement does not carry over. The new object is made from the configuration alone.
    pub(super) async fn announce_replacement(&self, prior: &State, resource: &R, planned: &State) {
        let unseen = resource.lost_by_replacement(&self.optional).await.unwrap_or_default();
        let inherited = planned.inherited().into_keys().map(|path| format!("the inherited value of `{path}`"));
        let heading = format!("Replacing {} loses:", prior.subject::<R>());
        let list = listing(&heading, unseen.into_iter().chain(inherited));
        self.cx.report(list.map(|list| Diagnostic::warning("This replacement loses more than the plan shows", list)));
    }

    fn decide_replacement(&self, prior: &State, forbid_replace: bool) -> Decision {
        let guards = Guards { forbid_replace, ..prior.guards::<R>() };
        decide_from_state(&prior.ownership(), guards, Intent::Delete(Cause::Replacement))
    }
}

fn refusal(change: &Change, subject: &str, origin: Origin) -> Diagnostic {
    let advice = if change.is_in_labelled_block() {
        "Add a block with a new label and the new value, and then remove this one.".to_owned()
    } else if origin == Origin::Outside {
        format!("{subject} was changed from outside. Configure the value that it has, or use `-replace`.")
    } else {
        format!(
            "Replacing {subject} destroys it and all that it holds. Undo the change, or set `allow_replace = true`."
        )
    };
    let detail = format!("cannot change in place, from {} to {}. {advice}", change.from.to_json(), change.to.to_json());
    Diagnostic::error("This change needs a replacement", detail).at(change.path.clone())
}
