//! Applying a planned create, update or delete.

mod delete;

use std::time::Duration;

pub use delete::{FORGET_DEPOSED, delete};
use engine::{Bookkeeping, Controls, Create, Outcome, State, Update};
use schema::{Diagnostic, ErrorKind, Remedy, Result, Severity, Value};
use tfplugin::Stored;
use uuid::Uuid;

use crate::private::Private;
use crate::run::Job;
use crate::wording;

/// How long an apply that lifts a guard waits for a resource that is not ready. The user is about to destroy the
/// resource, so a full wait would be pointless.
const WAIT_WHEN_LIFTING_A_GUARD: Duration = Duration::from_secs(5);

/// If the create ends unfinished, this reports the error and still returns the state, for the CLI to save.
pub async fn create(mut planned: State, config: &Value, Job { engine, succession, cx }: Job<'_>) -> Result<Stored> {
    let (succeeds, may_rotate) = (succession.earlier_attempt(&planned), succession.permits_rotation(&planned));
    let predecessor = succession.begin_create(&planned);
    let patience = Patience::of(predecessor.as_ref().is_some_and(|predecessor| lifts_guard(predecessor, &planned)));
    let request = Create {
        planned: planned.clone(),
        config,
        attempt: Uuid::new_v4().to_string(),
        succeeds,
        predecessor,
        may_rotate,
        time_limit: patience.limit(planned.timeouts().create),
    };
    let Outcome { state, error, .. } = engine.create(request, cx).await?;
    cx.report(error.map(|error| match error.kind {
        // Report an interrupt as a warning. An error would make the CLI taint the resource, and the CLI fails an
        // interrupted run anyway.
        ErrorKind::Interrupted => Diagnostic { severity: Severity::Warning, ..error },
        _ => patience.explain(error, "create"),
    }));
    planned.resolve(&state.value);
    succession.note_created(&planned);
    succession.note_consent(&planned, planned.is(Controls::ALLOW_REPLACE));
    Ok(Private::store_as_applied(planned))
}

/// If the update fails, this reports the error and returns a state from which the next apply resumes the update.
pub async fn update(prior: &State, mut planned: State, private: Vec<u8>, config: &Value, job: Job<'_>) -> Stored {
    let Job { engine, succession, cx } = job;
    let allows_replace = planned.is(Controls::ALLOW_REPLACE);
    // Tell any deposed predecessor whether it may go. That is news if `allow_replace` has just been turned on, or if
    // this update finishes an interrupted create, whose run never got to delete the predecessor.
    if prior.ownership().is_creating() || (allows_replace && !prior.is(Controls::ALLOW_REPLACE)) {
        succession.note_consent(prior, allows_replace);
    }
    let patience = Patience::of(only_lifts_a_guard(&prior.restated(config), &planned));
    let request = Update {
        prior,
        planned: planned.clone(),
        config,
        may_rotate: !planned.value.get(Bookkeeping::SECRETS_REVISION.name()).is_known(),
        time_limit: patience.limit(planned.timeouts().update),
    };
    let Outcome { state, error, has_written } = engine.update(request, cx).await;
    planned.resolve(&state.value);
    let Some(error) = error else { return Private::store_as_applied(planned) };
    let private = if has_written { Private::applied(&planned).encode() } else { private };
    if patience == Patience::LiftingAGuard && error.kind != ErrorKind::Interrupted {
        cx.report(Diagnostic { severity: Severity::Warning, ..patience.explain(error, "update") });
        return Stored { state: planned.value, private };
    }
    cx.report(error);
    Stored { state: state.value, private }
}

/// Whether the user changes nothing but a guard, on a resource that has unfinished work or drift. Such an apply
/// succeeds even if the work cannot be finished. Otherwise the guard of a broken resource could never be lifted, and
/// the resource never destroyed.
pub fn only_lifts_a_guard(prior: &State, planned: &State) -> bool {
    prior.needs_repair() && lifts_guard(prior, planned) && planned.has_inputs_of(prior)
}

/// Whether `planned` turns off a guard that stands in the way of destroying `prior`.
fn lifts_guard(prior: &State, planned: &State) -> bool {
    let lifts_protection = prior.is(Controls::DELETION_PROTECTION) && !planned.is(Controls::DELETION_PROTECTION);
    let adds_force = !prior.is(Controls::FORCE_DESTROY) && planned.is(Controls::FORCE_DESTROY);
    lifts_protection || adds_force
}

/// How long an apply waits for the resource.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Patience {
    AsConfigured,
    LiftingAGuard,
}

impl Patience {
    fn of(lifts_guard: bool) -> Self {
        if lifts_guard { Self::LiftingAGuard } else { Self::AsConfigured }
    }

    fn limit(self, configured: Duration) -> Duration {
        if self == Self::LiftingAGuard { configured.min(WAIT_WHEN_LIFTING_A_GUARD) } else { configured }
    }

    /// Rewords a timeout that [`Self::limit`] has shortened, since the usual advice to raise `timeouts` would not help.
    fn explain(self, error: Diagnostic, action: &str) -> Diagnostic {
        if self == Self::AsConfigured || error.kind != ErrorKind::TimedOut {
            return error;
        }
        let error = Diagnostic { summary: format!("The {action} is still unfinished"), ..error };
        let why = "This apply lifted a guard, and did not wait, so that you can destroy the resource now.";
        wording::with_paragraph(error.with_remedy(Remedy::Resume), why)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::sample::disk;

    #[test]
    fn an_apply_skips_its_wait_only_to_lift_a_guard_of_a_broken_resource() {
        let (nothing, protected, forced) =
            (|| json!({}), || json!({ "deletion_protection": true }), || json!({ "force_destroy": true }));
        let (broken, healthy) = (true, false);
        #[rustfmt::skip]
        let cases = [
            ("protection is turned off", broken, protected(), json!({ "deletion_protection": false }), (true, true)),
            ("protection is removed", broken, protected(), nothing(), (true, true)),
            ("force is turned on", broken, nothing(), forced(), (true, true)),
            ("protection is turned on", broken, nothing(), protected(), (false, false)),
            ("force was on already", broken, forced(), forced(), (false, false)),
            ("allow_replace does not stand in the way of a destroy", broken, nothing(), json!({ "allow_replace": true }), (false, false)),
            ("another change must be waited for", broken, protected(), json!({ "size": 2 }), (true, false)),
            ("a healthy resource has no wait to skip", healthy, protected(), nothing(), (true, false)),
        ];
        for (reason, is_broken, prior, planned, expected) in cases {
            let (mut prior, planned) = (disk(prior), disk(planned));
            if is_broken {
                prior.value.entry("ownership").set("pending", "update");
            }
            assert_eq!((lifts_guard(&prior, &planned), only_lifts_a_guard(&prior, &planned)), expected, "{reason}");
        }
    }
}
