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

/// How long an apply that lifts a guard waits for a resource that is not ready. The user is about to destroy it.
const WAIT_WHEN_LIFTING_A_GUARD: Duration = Duration::from_secs(5);

/// If the create is unfinished, that is reported, and its state is still returned for the CLI to save.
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
        // An error would taint the resource, and the CLI fails an interrupted run anyway.
        ErrorKind::Interrupted => Diagnostic { severity: Severity::Warning, ..error },
        _ => patience.explain(error, "create"),
    }));
    planned.resolve(&state.value);
    succession.note_created(&planned);
    succession.note_consent(&planned, planned.is(Controls::ALLOW_REPLACE));
    Ok(Private::store_as_applied(planned))
}

/// If the update fails, that is reported, and the returned state has the next apply take it up again.
pub async fn update(prior: &State, mut planned: State, private: Vec<u8>, config: &Value, job: Job<'_>) -> Stored {
    let Job { engine, succession, cx } = job;
    let allows_replace = planned.is(Controls::ALLOW_REPLACE);
    // An interrupted create has left its deposed predecessor to the run that finishes it.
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

/// Whether the user changes nothing but a guard of a resource that has unfinished work. The guard is then lifted
/// whether or not that work can be finished. Otherwise a broken resource could never be destroyed.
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

    /// A timeout that was cut short is not the user's to raise.
    fn explain(self, error: Diagnostic, action: &str) -> Diagnostic {
        if self == Self::AsConfigured || error.kind != ErrorKind::TimedOut {
            return error;
        }
        let error = Diagnostic { summary: format!("The {action} is still unfinished"), ..error };
        let why = "This apply lifted a guard, and did not wait, so that you can destroy the resource now.";
        wording::with_paragraph(error.with_remedy(Remedy::Resume), why)
    }
}
