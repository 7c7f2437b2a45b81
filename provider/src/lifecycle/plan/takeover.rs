//! Saying in the plan of a create that the name is taken.

use tfplugin::{Diagnostic, Draft, Severity};

use super::Planner;
use crate::lifecycle::context::put_off_until_apply;
use crate::lifecycle::decision::{Decision, Guards, Intent, Refusal, Situation, decide};
use crate::lifecycle::state::State;
use crate::lifecycle::{Found, Namesake, Ownership, Resource, checks};

impl<R: Resource> Planner<'_, R> {
    /// Warns that the create will resume another run's object, or be refused it, if the API answers at once. Says
    /// whether the create may resume a killed run's object, which it may also if inputs are unknown.
    pub(super) async fn announce_takeover(&self, planned: &State) -> bool {
        if !self.cx.is_configured() || !self.knows_name() {
            return true;
        }
        let Namesake { id, label, marks } = match R::namesake(&planned.draft(self.config), &self.optional).await {
            Ok(Some(namesake)) => namesake,
            Ok(None) => return !self.config.is_known(),
            Err(_) => return false,
        };
        let found = Found::Object(marks);
        let succeeds = self.cx.succession().earlier_attempt::<R>(planned);
        let situation =
            Situation { entry: &Ownership::default(), found: &found, moved: false, guards: Guards::default() };
        let decision = decide(situation, Intent::Create { succeeds: succeeds.as_deref() });
        let resumes = matches!(decision, Decision::Resume | Decision::ResumeIfAbandoned);
        if resumes && let Some(resource) = self.known(planned) {
            let losses = resource.losses(&Draft::from(&resource), &self.optional).await.unwrap_or_default();
            let as_warning = |it: Diagnostic| if it.severity == Severity::Error { put_off_until_apply(it) } else { it };
            self.cx.report(checks::guard_losses::<R>(planned, losses).map(as_warning));
        }
        let warning = match decision {
            Decision::ResumeIfAbandoned => {
                if let Some(resource) = self.known(planned) {
                    self.announce_rotation(&resource, planned).await;
                }
                let detail = format!(
                    "{label} exists, and a run that was killed may have left it unfinished. Unless that run is still \
                     alive, the apply takes the object over, and makes it and its parts match this configuration: it \
                     rewrites the Secrets, and deletes the parts that are not configured here, even node pools or \
                     identities.\n\nIf you are applying a plan that did not say so, the CLI reports an \"inconsistent final \
                     plan\" for `drift`, and nothing is written. Plan again."
                );
                Some(Diagnostic::warning("This create resumes an unfinished object", detail))
            }
            // A finished object may be one that this very plan replaces.
            Decision::Refuse(refusal @ Refusal::Held) => {
                Some(put_off_until_apply(refusal.explain(R::TYPE, &id, &found)))
            }
            _ => None,
        };
        self.cx.report(warning);
        decision == Decision::ResumeIfAbandoned
    }
}
