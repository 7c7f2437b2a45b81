//! Saying in the plan of a create that the name is taken.

use tfplugin::{Diagnostic, Draft, Severity};

use super::Planner;
use crate::kubernetes::{Key, Object};
use crate::lifecycle::context::put_off_until_apply;
use crate::lifecycle::decision::{Decision, Guards, Intent, Refusal, Situation, decide};
use crate::lifecycle::state::State;
use crate::lifecycle::{Found, Ownership, Resource, checks, marks};

impl<R: Resource> Planner<'_, R> {
    /// The warning that the create will resume another run's object, or be refused it. Only Kubernetes is asked, and
    /// only if it answers at once.
    pub(super) async fn announce_takeover(&self, planned: &State) -> Option<Diagnostic> {
        let resource = self.known(planned)?;
        let key = resource.main_object()?;
        let (id, found) = (key.id(), Found::Object(marks::of(&self.look_up(&key).await?)));
        let succeeds = self.cx.succession().earlier_attempt::<R>(planned);
        let situation =
            Situation { entry: &Ownership::default(), found: &found, moved: false, guards: Guards::default() };
        let decision = decide(situation, Intent::Create { succeeds: succeeds.as_deref() });
        if matches!(decision, Decision::Resume | Decision::ResumeIfAbandoned) {
            let losses = resource.losses(&Draft::from(&resource), &self.optional).await.unwrap_or_default();
            let as_warning = |it: Diagnostic| if it.severity == Severity::Error { put_off_until_apply(it) } else { it };
            self.cx.report(checks::guard_losses::<R>(planned, losses).map(as_warning));
        }
        match decision {
            Decision::ResumeIfAbandoned => {
                self.announce_rotation(&self.known(planned)?, planned).await;
                let detail = format!(
                    "{key} exists, and a run that was killed may have left it unfinished. Unless that run is still alive, \
                     the apply takes the object over, and makes it and its parts match this configuration: it \
                     rewrites the Secrets, and deletes the parts that are not configured here, node pools included."
                );
                Some(Diagnostic::warning("This create resumes an unfinished object", detail))
            }
            // A finished object may be one that this very plan replaces.
            Decision::Refuse(refusal @ Refusal::Held) => {
                Some(put_off_until_apply(refusal.explain(R::TYPE, &id, &found)))
            }
            _ => None,
        }
    }

    /// The run lists a kind once for each namespace, so a fleet's plan costs one request.
    async fn look_up(&self, key: &Key) -> Option<Object> {
        let cluster = self.optional.kubernetes().ok()?;
        let siblings = key.namespace.iter().fold(key.kind.all(), |all, namespace| all.within(namespace));
        let objects = match cluster.survey(&siblings).await.ok()? {
            Some(objects) => objects,
            None => cluster.survey(&key.clone().into()).await.ok()??,
        };
        objects.into_iter().find(|object| object.key == *key)
    }
}
