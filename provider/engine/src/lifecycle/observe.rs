//! Finding the objects of a state, and reading them.

use schema::{Diagnostic, Draft, ErrorKind, Remedy, Result, Schema, Value};

use super::decision::{Situation, decide};
use super::inputs::{Scope, refresh_inputs};
use super::target::{self, Move};
use super::{Bookkeeping, Decision, Found, Guards, Intent, Marks, Ownership, Pending, Refusal, State};
use crate::{Backend, Context, Definition, Readiness, Reading};

/// A resource as it is now.
pub struct Observation {
    pub state: State,
    pub readiness: Readiness,
    /// The ID of the create that made the resource's objects, if that create is unfinished or the main object is
    /// missing. A later create may go on with the objects if it is given this ID as [`super::Create::succeeds`].
    pub resumable_attempt: Option<String>,
}

pub async fn observe<R: Definition, B: Backend<R>>(mut state: State, cx: &Context) -> Result<Option<Observation>> {
    let (resource, subject, mut ownership) = (state.inputs::<R>()?, state.subject(), state.ownership());
    let Located { decision, found, live } =
        locate::<R, B>(&resource, &mut ownership, Guards::default(), Intent::Read, cx).await?;
    let marks = if let Found::Object(marks) = found { marks } else { Marks::default() };
    let (drift, readiness) = match decision {
        Decision::KeepLeftovers => {
            ownership.pending = Some(Pending::Cleanup);
            // The other outputs keep their values, so that nothing that uses them changes before a restore.
            let now = outputs::<R, B>(&resource, &live);
            for output in R::Outputs::block().fields.iter().filter(|output| output.behaviour.is_volatile()) {
                state.value.set(output.name, now.get(output.name).clone());
            }
            let loss = format!("{subject} is gone, but objects that were made for it remain.");
            (vec![loss.clone()], Readiness::Failed(loss))
        }
        Decision::Keep => {
            let drift = refresh::<R, B>(&mut state, &resource, &live, &ownership, cx);
            let readiness = match marks.terminating.clone() {
                Some(progress) => Readiness::Pending(progress),
                None => judge_readiness::<R, B>(&resource, &live, &subject, cx).await,
            };
            (marks.terminating.into_iter().chain(drift).collect(), readiness)
        }
        _ => {
            cx.report((decision == Decision::Disown).then(|| disowned(&subject)));
            return Ok(None);
        }
    };
    let is_resumable = matches!(ownership.pending, Some(Pending::Create | Pending::Cleanup));
    let resumable_attempt = marks.attempt.or(ownership.attempt.clone()).filter(|_| is_resumable);
    state.record(Bookkeeping::DRIFT, &drift);
    state.set_ownership(&ownership);
    Ok(Some(Observation { state, readiness, resumable_attempt }))
}

/// Overwrites the state's inputs and outputs with what `live` holds, and gives the drift that no attribute shows.
fn refresh<R: Definition, B: Backend<R>>(
    state: &mut State,
    resource: &R,
    live: &B::Live,
    ownership: &Ownership,
    cx: &Context,
) -> Vec<String> {
    let Reading { inputs, mut drift, warnings, .. } = read::<R, B>(resource, live, ownership);
    let (inputs, invalid_values) =
        refresh_inputs(R::block(), &state.value, inputs.value(), Scope::Managed(&state.inherited()));
    state.value.extend(inputs);
    state.value.extend(outputs::<R, B>(resource, live));
    state.record(Bookkeeping::ID, &Some(B::id(resource, live)));
    cx.report(warnings);
    // An invalid value is no drift until an import has been applied, because no configuration says yet what the value
    // should be.
    if ownership.pending != Some(Pending::Import) {
        drift.extend(invalid_values);
    }
    drift
}

/// Readiness may need further objects. If they cannot be read, the resource counts as pending, and the observation
/// still succeeds.
async fn judge_readiness<R: Definition, B: Backend<R>>(
    resource: &R,
    live: &B::Live,
    subject: &str,
    cx: &Context,
) -> Readiness {
    let verdict = B::readiness(resource, live, &cx.for_plan(subject)).await;
    verdict.unwrap_or_else(|error| Readiness::Pending(error.to_string()))
}

/// What exists under the name in a state, and what may be done with it.
pub struct Located<Live> {
    pub decision: Decision,
    pub found: Found,
    pub live: Live,
}

/// Fetches the resource's objects, makes sure that they are in the cluster or subscription that the state was written
/// against, and decides on `intent`. It brings `ownership` up to date.
pub async fn locate<R: Definition, B: Backend<R>>(
    resource: &R,
    ownership: &mut Ownership,
    guards: Guards,
    intent: Intent<'_>,
    cx: &Context,
) -> Result<Located<B::Live>> {
    let live = B::observe(resource, ownership, cx).await?;
    let found = B::find(resource, &live);
    // An object with the recorded UID proves that this is the same cluster, and saves a request.
    let has_recorded_uid = matches!(&found, Found::Object(marks) if ownership.has_uid_of(marks));
    let mut moved = false;
    if ownership.home.is_none() || !has_recorded_uid {
        let target = B::target(resource, cx).await?;
        if let Some((then, now)) = ownership.home.as_ref().zip(target.as_ref()) {
            let change = target::compare(then, now);
            if change != Move::None && !cx.allows_cluster_change() {
                return Err(wrong_target(&B::id(resource, &live), then, now));
            }
            moved = change == Move::OfMainObject;
        }
        ownership.home = target;
    }
    let decision = decide(Situation { entry: ownership, found: &found, moved, guards }, intent);
    if let Found::Object(marks) = &found
        && ownership.owns(marks, moved)
    {
        ownership.recognise(marks);
    }
    Ok(Located { decision, found, live })
}

fn wrong_target(id: &str, then: &str, now: &str) -> Diagnostic {
    let detail = format!(
        "The state of {id} was written against {then}, but the provider is connected to {now}. Check the provider's \
         settings and the current context."
    );
    Diagnostic::error("The state belongs to another cluster or subscription", detail)
        .of_kind(ErrorKind::Conflict)
        .with_remedy(Remedy::AllowClusterChange)
}

/// Fetches the objects for a diff, and fails if the main object has gone since `state` was observed: whatever the diff
/// made of the rest would be misleading. Gives `None` if the state knows that the main object is missing.
pub async fn expect_main_object<R: Definition, B: Backend<R>>(
    resource: &R,
    state: &State,
    cx: &Context,
) -> Result<Option<B::Live>> {
    let live = B::observe(resource, &state.ownership(), cx).await?;
    match B::find(resource, &live) {
        Found::Object(_) | Found::Unowned => Ok(Some(live)),
        _ if state.pending() == Some(Pending::Cleanup) => Ok(None),
        _ => Err(state.refusal(Refusal::Vanished)),
    }
}

/// The warning that goes with [`Decision::Disown`].
pub fn disowned(subject: &str) -> Diagnostic {
    let detail = format!(
        "{subject} now names an object that another run made or took over. It is left alone, and dropped from this state."
    );
    Diagnostic::warning("The object is no longer ours", detail)
}

/// The inputs as the API holds them: in the API's spelling, and with everything that others have added.
pub fn read<R: Definition, B: Backend<R>>(resource: &R, live: &B::Live, ownership: &Ownership) -> Reading<R> {
    let mut reading = Reading::new(Draft::from(resource), ownership.is_imported());
    B::read(resource, live, &mut reading);
    reading
}

/// The inputs as the API holds them now, in the spelling of `resource`, and limited to `scope`.
pub fn current_inputs<R: Definition, B: Backend<R>>(
    resource: &R,
    live: &B::Live,
    ownership: &Ownership,
    scope: Scope,
) -> Value {
    refresh_inputs(R::block(), &resource.encode(), read::<R, B>(resource, live, ownership).inputs.value(), scope).0
}

/// The outputs that the backend could observe. An output is null if the API has no value for it, or an invalid value.
pub fn outputs<R: Definition, B: Backend<R>>(resource: &R, live: &B::Live) -> Value {
    let found = Value::from(B::outputs(resource, live));
    let observed = R::Outputs::block().fields.iter().filter(|field| *found.get(field.name) != Value::Unknown);
    let fields = observed.map(|field| {
        let value = found.get(field.name);
        (field.name.to_owned(), if field.ty.validate(value).has_errors() { Value::Null } else { value.clone() })
    });
    fields.collect()
}
