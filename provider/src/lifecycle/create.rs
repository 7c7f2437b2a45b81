//! Creating a resource, or resuming a create that was cut off.

use std::time::Duration;

use tfplugin::{Diagnostic, Diagnostics, Draft, Result, Value};

use super::context::Halt;
use super::decision::{Decision, Guards, Intent, Refusal, Situation, decide};
use super::inputs::{Scope, fill_unknowns, union};
use super::state::{Controls, Record, State, Timeouts};
use super::{Context, Found, Ownership, Resource, Write, checks, refresh, rotation};

/// How long an unfinished create spends on marking its object as held, or on removing its parts.
const AFTERMATH: Duration = Duration::from_secs(5);

/// What a create has got done, kept outside the future that a timeout or an interrupt drops.
struct Attempt<R: Resource> {
    resource: R,
    ownership: Ownership,
    /// The ID of the earlier create that this run's state is known to hold.
    succeeds: Option<String>,
    /// Whether the plan has said that going on with that create may rewrite a Secret.
    may_rotate: bool,
    /// Set just before the first write.
    live: Option<R::Live>,
    /// The inputs as the API held them before the first write.
    before: Option<Value>,
}

/// The new state. If the create is unfinished, that is reported, and the state is still returned for the CLI to save.
pub async fn create<R: Resource>(mut state: State, config: &Value, cx: &Context<'_>) -> Result<State> {
    let resource = R::decode(&state.draft::<R>(config).value().without_unknowns())?;
    let succeeds = cx.succession().earlier_attempt::<R>(&state);
    let may_rotate = cx.succession().permits_rotation::<R>(&state);
    let predecessor = cx.succession().begin_create::<R>(&state);
    let mut ownership = Ownership::new_attempt();
    if let Some(Ownership { attempt, uid, made_main, home, .. }) = predecessor.as_ref().map(State::ownership) {
        ownership = Ownership { resumes: attempt, uid, made_main, home, ..ownership };
    }
    let mut attempt = Attempt { resource, ownership, succeeds, may_rotate, live: None, before: None };
    let lifts_guard = predecessor.as_ref().is_some_and(|predecessor| state.lifts_guard_of(predecessor));
    let limit = state.timeout::<R>(Timeouts::CREATE, lifts_guard);

    if let Err(halt) = cx.run(limit, attempt.run(&state, cx)).await {
        let (refused, interrupted) = (matches!(halt, Halt::Failed(_)), matches!(halt, Halt::Interrupted));
        let error = halt.explain(cx, "create", limit, lifts_guard);
        // The CLI has dropped the predecessor's entry, so this create answers for its objects from the start.
        let may_have_objects = attempt.live.is_some() || predecessor.is_some();
        if !may_have_objects || !attempt.give_up(refused, predecessor.is_some(), cx).await {
            return Err(error);
        }
        // An error would taint the resource. The CLI fails an interrupted run anyway.
        cx.report(if interrupted { Diagnostic::warning(error.summary, error.detail) } else { error });
    } else {
        attempt.ownership = Ownership { pending: None, resumes: None, made_main: None, ..attempt.ownership };
    }

    let Attempt { resource, mut ownership, live, .. } = attempt;
    let mut values = predecessor.map(|predecessor| predecessor.0).unwrap_or_default();
    if let Some(live) = &live {
        if let Found::Object(marks) = resource.find(live) {
            ownership.made_main = (ownership.is_creating() && marks.uid.is_none()).then_some(true);
            ownership.uid = marks.uid;
        }
        values = resource.encode();
        values.extend(refresh::outputs(&resource, live));
        Record::ID.encode(&mut values, &Some(resource.id(live)));
    }
    state.resolve(&values);
    state.set_ownership(&ownership);
    cx.succession().note_created::<R>(&state);
    cx.succession().note_consent::<R>(&state, state.is(Controls::ALLOW_REPLACE));
    Ok(state)
}

impl<R: Resource> Attempt<R> {
    async fn run(&mut self, planned: &State, cx: &Context<'_>) -> Result<()> {
        // What it chooses may depend on what its siblings have taken.
        let early_turn = if planned.has_open_inputs(R::block()) { cx.take_turn::<R>().await } else { None };
        self.resource.choose(cx).await?;
        let (live, home) = futures::try_join!(self.resource.observe(&self.ownership, cx), self.resource.home(cx))?;
        self.ownership.home = home;
        self.take_up(&live, planned, cx).await?;

        let Self { resource, ownership, before, .. } = self;
        let current = before.as_ref().map(R::decode).transpose()?;
        let turn = if early_turn.is_some() { early_turn } else { cx.take_turn::<R>().await };
        cx.enforce(checks::online(current.as_ref(), resource, planned, cx).await?)?;
        let live = self.live.insert(live);
        resource.write(Write { current: current.as_ref(), live, ownership }, cx).await?;
        drop(turn);
        resource.finish(live, ownership, cx).await
    }

    /// Decides what to do about whatever has the resource's name already, and reads the inputs that it holds.
    async fn take_up(&mut self, live: &R::Live, planned: &State, cx: &Context<'_>) -> Result<()> {
        let (found, id) = (self.resource.find(live), self.resource.id(live));
        let decision = self.decide(&found, Intent::Create { succeeds: self.succeeds.as_deref() });
        let scope = match decision {
            Decision::Refuse(refusal) => return Err(refusal.explain(R::TYPE, &id, &found)),
            Decision::Adjust => Scope::Claimed,
            Decision::Resume | Decision::ResumeIfAbandoned => Scope::Whole,
            _ => return Ok(()),
        };
        let current = refresh::current(&self.resource, live, &self.ownership, scope);
        if let Found::Object(marks) = &found {
            check_same_immutables::<R>(&id, &current, planned)?;
            if decision == Decision::ResumeIfAbandoned && !self.resource.is_abandoned(live, &self.ownership, cx).await?
            {
                return Err(Refusal::Running.explain(R::TYPE, &id, &found));
            }
            if decision == Decision::Resume && !self.may_rotate && !self.resource.changed_secrets(cx).await?.is_empty()
            {
                return Err(rotation::unplanned(&planned.subject::<R>()));
            }
            self.ownership.resumes.clone_from(&marks.attempt);
        }
        self.resource = with_earlier_choices(&self.resource, &current, planned)?;
        let mut findings = Diagnostics::default();
        if decision != Decision::Adjust {
            let (begun, next) = (R::decode(&current)?, Draft::from(&self.resource));
            findings = begun.review(&self.resource.outputs(live), &next);
            findings.add(checks::guard_losses::<R>(planned, begun.losses(&next, cx).await?));
            let detail = format!(
                "An earlier run began to create {id} and did not finish. This one goes on with the same objects."
            );
            findings.add(Diagnostic::warning("Resuming an unfinished create", detail));
        }
        self.before = Some(current);
        cx.enforce(findings)
    }

    /// Puts an unfinished create in order, and says whether the state must hold it. If that cannot be established, the
    /// state does: an unfinished entry deletes only what bears its own ID, so a needless entry is harmless.
    async fn give_up(&self, refused: bool, has_predecessor: bool, cx: &Context<'_>) -> bool {
        let Self { resource, ownership, before, .. } = self;
        let settle = async {
            let live = resource.observe(ownership, cx).await?;
            let found = resource.find(&live);
            match self.decide(&found, Intent::GiveUp { refused: refused && !has_predecessor }) {
                Decision::Hold => resource.mark_held(&live, ownership, true, cx).await.map(|()| true),
                Decision::Delete => resource.delete(live, ownership, cx).await.map(|()| false),
                Decision::Forget | Decision::Disown => Ok(false),
                // An object that is nobody's needs an entry only if it was changed, so that a destroy changes it back.
                _ if matches!(found, Found::Unowned) && refused && !has_predecessor => {
                    let now = refresh::current(resource, &live, ownership, Scope::Claimed);
                    Ok(before.as_ref().is_some_and(|before| *before != now))
                }
                _ => Ok(true),
            }
        };
        tokio::time::timeout(AFTERMATH, settle).await.ok().and_then(Result::ok).unwrap_or(true)
    }

    fn decide(&self, found: &Found, intent: Intent) -> Decision {
        decide(Situation { entry: &self.ownership, found, moved: false, guards: Guards::default() }, intent)
    }
}

fn check_same_immutables<R: Resource>(id: &str, current: &Value, planned: &State) -> Result<()> {
    let changes = checks::immutable_changes::<R>(current, &planned.0);
    let Some(change) = changes.iter().find(|change| change.to.is_known() && !change.is_in_labelled_block()) else {
        return Ok(());
    };
    let mut error = Refusal::Exists.explain(R::TYPE, id, &Found::Nothing);
    error.detail += &format!(" An earlier run left it unfinished, with another value for {}.", change.path);
    Err(error)
}

/// A `computed` input keeps what the object has: what a first attempt generated, or what its owner chose.
fn with_earlier_choices<R: Resource>(resource: &R, current: &Value, planned: &State) -> Result<R> {
    let mut inputs = resource.encode();
    let found_or_chosen = union(R::block(), current, &inputs);
    fill_unknowns(&planned.0, &mut inputs, &found_or_chosen);
    R::decode(&inputs)
}
