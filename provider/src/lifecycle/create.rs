//! Creating a resource, or resuming a create that was cut off.

use std::time::Duration;

use tfplugin::{Diagnostic, Diagnostics, Draft, Result, Value};

use super::context::Halt;
use super::inputs::{Scope, fill_unknowns};
use super::state::{Record, State, Timeouts};
use super::{Context, Found, Marks, Ownership, Resource, Write, checks, refresh};

/// How long a failed create spends finding out whether it left anything behind.
const AFTERMATH: Duration = Duration::from_secs(5);

/// What a create has got done, kept outside the future that a timeout or an interrupt drops.
struct Attempt<R: Resource> {
    resource: R,
    ownership: Ownership,
    /// Set as soon as there is something to answer for: an object to resume, or the first write.
    live: Option<R::Live>,
    /// The inputs as the API held them before the first write.
    before: Option<Value>,
}

/// The new state. If the create is unfinished, that is reported, and the state is still returned for the CLI to save.
pub async fn create<R: Resource>(mut state: State, config: &Value, cx: &Context<'_>) -> Result<Option<State>> {
    let resource = R::decode(&state.draft::<R>(config).value().without_unknowns())?;
    let mut attempt = Attempt { resource, ownership: Ownership::new_attempt(), live: None, before: None };
    let limit = state.timeout::<R>(Timeouts::CREATE);
    let outcome = cx.run(limit, attempt.run(&state, cx)).await;
    let refused = matches!(outcome, Err(Halt::Failed(_)));
    let interrupted = matches!(outcome, Err(Halt::Interrupted));
    let problem = outcome.err().map(|halt| halt.explain(cx, "create", limit));
    let left_nothing = refused && attempt.live.is_some() && attempt.left_nothing(cx).await;
    let Attempt { resource, mut ownership, live: Some(live), .. } = attempt else {
        return problem.map_or(Ok(None), Err);
    };
    match problem {
        None => (ownership.pending, ownership.resumes) = (None, None),
        Some(error) if left_nothing => return Err(error),
        // An error would taint the resource. The CLI fails an interrupted run anyway.
        Some(error) if interrupted => cx.report(Diagnostic::warning(error.summary, error.detail)),
        Some(error) => cx.report(error),
    }
    if let Found::Object(marks) = resource.find(&live) {
        ownership.uid = marks.uid;
    }
    let mut values = resource.encode();
    values.extend(refresh::outputs(&resource, &live));
    state.resolve(&values);
    state.record(Record::ID, &Some(resource.id(&live)));
    state.set_ownership(&ownership);
    Ok(Some(state))
}

impl<R: Resource> Attempt<R> {
    async fn run(&mut self, planned: &State, cx: &Context<'_>) -> Result<()> {
        let Self { resource, ownership, live, before } = self;
        // What it chooses may depend on what its siblings have taken.
        let early_turn = if planned.has_open_inputs(R::block()) { cx.take_turn::<R>().await } else { None };
        resource.choose(cx).await?;
        let (found, home) = futures::try_join!(resource.observe(ownership, cx), resource.home(cx))?;
        ownership.home = home;
        let mut findings = Diagnostics::default();
        *before = match resource.find(&found) {
            Found::Nothing | Found::Leftovers => None,
            Found::Unowned => {
                let current = refresh::current(resource, &found, ownership, Scope::Claimed);
                *resource = with_earlier_choices(resource, &current, planned)?;
                Some(current)
            }
            Found::Object(marks) => {
                let current = refresh::current(resource, &found, ownership, Scope::Whole);
                let id = resource.id(&found);
                check_resumable::<R>(&id, &marks, &current, planned)?;
                *resource = with_earlier_choices(resource, &current, planned)?;
                findings = R::decode(&current)?.review(&resource.outputs(&found), &Draft::from(&*resource));
                let detail = format!(
                    "An earlier run began to create {id} and did not finish. This one goes on with the same objects."
                );
                cx.report(Diagnostic::warning("Resuming an unfinished create", detail));
                ownership.resumes = marks.attempt;
                Some(current)
            }
        };
        let current = before.as_ref().map(R::decode).transpose()?;
        let admission = async {
            cx.enforce(findings)?;
            let turn = if early_turn.is_some() { early_turn } else { cx.take_turn::<R>().await };
            cx.enforce(checks::online(current.as_ref(), resource, planned, cx).await?).map(|()| turn)
        };
        // The CLI has dropped the entry of the create that this resumes, so from here on a failure must leave one.
        let (live, turn) = if ownership.resumes.is_some() {
            (live.insert(found), admission.await?)
        } else {
            let turn = admission.await?;
            (live.insert(found), turn)
        };
        resource.write(Write { current: current.as_ref(), live, ownership }, cx).await?;
        drop(turn);
        resource.finish(live, ownership, cx).await
    }

    /// After a refusal, clears away the parts that were made for a main object that never was. If that cannot be
    /// established, the state is saved: an unfinished entry deletes only what bears its own attempt, so it is harmless.
    async fn left_nothing(&self, cx: &Context<'_>) -> bool {
        let Self { resource, ownership, before, .. } = self;
        let look = async {
            let live = resource.observe(ownership, cx).await?;
            match resource.find(&live) {
                Found::Nothing => Ok(true),
                Found::Unowned => {
                    let now = refresh::current(resource, &live, ownership, Scope::Claimed);
                    Ok(before.as_ref().is_none_or(|before| *before == now))
                }
                Found::Leftovers => resource.delete(live, ownership, cx).await.map(|()| true),
                Found::Object(marks) => Ok(!ownership.owns(&marks)),
            }
        };
        cx.run(AFTERMATH, look).await.unwrap_or(false)
    }
}

fn check_resumable<R: Resource>(id: &str, marks: &Marks, current: &Value, planned: &State) -> Result<()> {
    if let Some(progress) = &marks.terminating {
        return Err(terminating(progress));
    }
    let changes = checks::immutable_changes::<R>(current, &planned.0);
    let why = match changes.iter().find(|change| change.to.is_known() && !change.is_in_labelled_block()) {
        _ if !marks.unfinished => String::new(),
        Some(change) => format!(" An earlier run left it unfinished, with another value for {}.", change.path),
        None => return Ok(()),
    };
    let detail = format!(
        "{id} exists, and is not in this state.{why} To manage it, import it as {} with the ID {id:?}.",
        R::TYPE
    );
    Err(Diagnostic::error("The object already exists", detail))
}

pub fn terminating(progress: &str) -> Diagnostic {
    Diagnostic::error("The object is being deleted", format!("{progress}\n\nApply again once it is gone."))
}

/// A `computed` input keeps what the object has: what a first attempt generated, or what its owner chose.
fn with_earlier_choices<R: Resource>(resource: &R, current: &Value, planned: &State) -> Result<R> {
    let mut inputs = resource.encode();
    fill_unknowns(&planned.0, &mut inputs, current);
    R::decode(&inputs)
}
