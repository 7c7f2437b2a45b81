//! Creating a resource, or resuming a create that was cut off.

use std::time::Duration;

use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Result, Value};

use super::decision::{Situation, decide};
use super::inputs::{Scope, fill_unknowns, union};
use super::{Bookkeeping, Decision, Found, Guards, Intent, Outcome, Ownership, Refusal, State, checks, observe};
use crate::{Backend, Context, Definition, Successor, Write};

/// How long a failed create may spend on tidying up: marking its object as held, or deleting the parts that it made.
const TIME_TO_TIDY_UP: Duration = Duration::from_secs(5);

/// A request to create a resource.
pub struct Create<'a> {
    /// The state to aim for, from a [`super::Diff`].
    pub planned: State,
    pub config: &'a Value,
    /// A unique ID for this create. Its objects are marked with it.
    pub attempt: String,
    /// The ID of an earlier, unfinished create that the caller's own state holds. The new create may resume the earlier
    /// create even though its object is marked as held.
    pub succeeds: Option<String>,
    /// The state of the earlier create, if the caller has dropped that state. See [`super::Deleted::HandedOn`].
    pub predecessor: Option<State>,
    /// Whether the user was warned that resuming the earlier create may overwrite a Secret.
    pub may_rotate: bool,
    pub time_limit: Duration,
}

/// The progress of a create. A timeout or an interrupt drops the future that does the work, so the progress is kept
/// here, where it can still be turned into a state.
struct RunningCreate<'a, R: Definition, B: Backend<R>> {
    request: &'a Create<'a>,
    resource: R,
    ownership: Ownership,
    /// The objects as they were last seen. It is `None` until just before the first write.
    live: Option<B::Live>,
    /// The inputs as the API held them before the first write, if the objects existed.
    before: Option<Value>,
}

pub async fn create<R: Definition, B: Backend<R>>(request: Create<'_>, cx: &Context) -> Result<Outcome> {
    let mut ownership = Ownership::of_create(request.attempt.clone());
    if let Some(Ownership { attempt, uid, made_main, home, .. }) = request.predecessor.as_ref().map(State::ownership) {
        ownership = Ownership { resumes: attempt, uid, made_main, home, ..ownership };
    }
    let resource = request.planned.with_choices_open(request.config)?;
    let mut running = RunningCreate::<R, B> { request: &request, resource, ownership, live: None, before: None };
    let error = cx.run("create", request.time_limit, running.run(cx)).await.err();
    match &error {
        Some(error) if !running.needs_state(error, cx).await => return Err(error.clone()),
        Some(_) => {}
        None => running.ownership = Ownership { pending: None, resumes: None, made_main: None, ..running.ownership },
    }
    Ok(Outcome { has_written: running.live.is_some(), state: running.into_state(), error })
}

impl<R: Definition, B: Backend<R>> RunningCreate<'_, R, B> {
    async fn run(&mut self, cx: &Context) -> Result<()> {
        let planned = &self.request.planned;
        // Take the turn before choosing defaults. A default such as a free address range depends on what other
        // resources have taken, so two creates that ran side by side could choose the same range.
        let early_turn = if planned.has_open_inputs() { cx.take_turn::<R>().await } else { None };
        self.resource.fill_defaults(cx).await?;
        let (live, target) =
            futures::try_join!(B::observe(&self.resource, &self.ownership, cx), B::target(&self.resource, cx))?;
        self.ownership.home = target;
        self.take_over_existing(&live, cx).await?;

        let Self { resource, ownership, before, .. } = self;
        let current = before.as_ref().map(R::decode).transpose()?;
        let turn = if early_turn.is_some() { early_turn } else { cx.take_turn::<R>().await };
        cx.enforce(checks::online::<R, B>(current.as_ref(), resource, planned, cx).await?)?;
        let live = self.live.insert(live);
        B::write(resource, Write { current: current.as_ref(), live, ownership }, cx).await?;
        drop(turn);
        B::finish(resource, live, ownership, cx).await
    }

    /// Decides what to do if an object has the resource's name already: refuse, resume its create, or only adjust it.
    /// Unless it refuses, it reads the object's inputs into `self.before`.
    async fn take_over_existing(&mut self, live: &B::Live, cx: &Context) -> Result<()> {
        let Create { planned, succeeds, may_rotate, .. } = self.request;
        let (found, id) = (B::find(&self.resource, live), B::id(&self.resource, live));
        let decision = self.decide(&found, Intent::Create { succeeds: succeeds.as_deref() });
        let scope = match decision {
            Decision::Refuse(refusal) => return Err(refusal.explain(R::TYPE.name, &id, &found)),
            Decision::Adjust => Scope::BeforeWrite,
            Decision::Resume | Decision::ResumeIfAbandoned => Scope::Whole,
            _ => return Ok(()),
        };
        let current = observe::current_inputs::<R, B>(&self.resource, live, &self.ownership, scope);
        if let Found::Object(marks) = &found {
            check_same_immutables::<R, B>(&id, &current, planned)?;
            if decision == Decision::ResumeIfAbandoned {
                if !B::is_abandoned(&self.resource, live, &self.ownership, cx).await? {
                    return Err(Refusal::Running.explain(R::TYPE.name, &id, &found));
                }
            } else if !may_rotate && !B::changed_secrets(&self.resource, cx).await?.is_empty() {
                return Err(checks::unannounced_rotation(planned));
            }
            self.ownership.resumes.clone_from(&marks.attempt);
        }
        self.resource = with_earlier_choices(&self.resource, &current, planned)?;
        let mut findings = Diagnostics::default();
        if decision != Decision::Adjust {
            let (begun, next) = (R::decode(&current)?, Draft::from(&self.resource));
            findings = begun.validate_update(&B::outputs(&self.resource, live), &next);
            findings.add(checks::guard_losses(planned, begun.losses(Successor::Update(&next), cx).await?));
            let detail = format!(
                "An earlier run began to create {id} and did not finish. This one goes on with the same objects."
            );
            findings.add(Diagnostic::warning("Resuming an unfinished create", detail));
        }
        self.before = Some(current);
        cx.enforce(findings)
    }

    /// Tidies up after `error`, and returns whether something is left that the caller must store a state for.
    ///
    /// When in doubt, the answer is yes. A needless state is harmless, because deleting an unfinished create deletes
    /// only the objects that bear its ID. A missing state would orphan objects.
    async fn needs_state(&self, error: &Diagnostic, cx: &Context) -> bool {
        let Self { request, resource, ownership, live, before } = self;
        // The caller has dropped the predecessor's state, so this create must keep track of the predecessor's objects
        // even if it fails before its first write. It never deletes them as part of tidying up.
        let has_predecessor = request.predecessor.is_some();
        if live.is_none() && !has_predecessor {
            return false;
        }
        let refused = !has_predecessor && !matches!(error.kind, ErrorKind::TimedOut | ErrorKind::Interrupted);
        let tidy_up = async {
            let live = B::observe(resource, ownership, cx).await?;
            let found = B::find(resource, &live);
            match self.decide(&found, Intent::GiveUp { refused }) {
                Decision::Hold => B::mark_held(resource, &live, ownership, true, cx).await.map(|()| true),
                Decision::Delete => B::delete(resource, live, ownership, cx).await.map(|()| false),
                Decision::Forget | Decision::Disown => Ok(false),
                // An object that is only ever patched needs a state if the patch took effect, so that a delete can undo
                // the patch.
                _ if refused && matches!(found, Found::Unowned) => {
                    let now = observe::current_inputs::<R, B>(resource, &live, ownership, Scope::BeforeWrite);
                    Ok(before.as_ref().is_some_and(|before| *before != now))
                }
                _ => Ok(true),
            }
        };
        tokio::time::timeout(TIME_TO_TIDY_UP, tidy_up).await.ok().and_then(Result::ok).unwrap_or(true)
    }

    fn into_state(self) -> State {
        let Self { request, resource, mut ownership, live, .. } = self;
        let mut values = request.predecessor.as_ref().map(|predecessor| predecessor.value.clone()).unwrap_or_default();
        if let Some(live) = &live {
            if let Found::Object(marks) = B::find(&resource, live) {
                ownership.made_main = (ownership.is_creating() && marks.uid.is_none()).then_some(true);
                ownership.uid = marks.uid;
            }
            values = resource.encode();
            values.extend(observe::outputs::<R, B>(&resource, live));
            Bookkeeping::ID.encode(&mut values, &Some(B::id(&resource, live)));
        }
        let mut state = request.planned.clone();
        state.resolve(&values);
        state.take_outputs(&values);
        state.set_ownership(&ownership);
        state
    }

    fn decide(&self, found: &Found, intent: Intent) -> Decision {
        decide(Situation { entry: &self.ownership, found, moved: false, guards: Guards::default() }, intent)
    }
}

fn check_same_immutables<R: Definition, B: Backend<R>>(id: &str, current: &Value, planned: &State) -> Result<()> {
    let changes = checks::immutable_changes::<R, B>(current, &planned.value);
    let Some(change) = changes.iter().find(|change| change.to.is_known() && !change.is_in_labelled_block()) else {
        return Ok(());
    };
    let mut error = Refusal::Exists.explain(R::TYPE.name, id, &Found::Nothing);
    error.detail += &format!(" An earlier run left it unfinished, with another value for {}.", change.path);
    Err(error)
}

/// Returns `resource` with each `computed` input set to the value that the existing object has. For example, the first
/// attempt may have generated an infra ID that other objects refer to by now, so a second must not be generated.
fn with_earlier_choices<R: Definition>(resource: &R, current: &Value, planned: &State) -> Result<R> {
    let mut inputs = resource.encode();
    let found_or_chosen = union(R::block(), current, &inputs);
    fill_unknowns(&planned.value, &mut inputs, &found_or_chosen);
    R::decode(&inputs)
}
