//! Finding a state entry's object, and reading it.

use tfplugin::{Diagnostic, Draft, Result, Schema, Value};

use super::decision::{Decision, Guards, Intent, Situation, decide};
use super::home::{self, Move};
use super::inputs::{Scope, settle};
use super::ownership::Pending;
use super::state::{Record, State};
use super::{Context, Found, Ownership, Reading, Resource};

/// What a state entry finds behind its name, and what may be done about it.
pub struct Located<R: Resource> {
    pub decision: Decision,
    pub found: Found,
    pub live: R::Live,
}

/// Observes the resource, makes sure that this is the cluster or subscription that the state was written against, and
/// decides on `intent`. `ownership` is brought up to date.
pub async fn locate<R: Resource>(
    resource: &R,
    ownership: &mut Ownership,
    guards: Guards,
    intent: Intent<'_>,
    cx: &Context<'_>,
) -> Result<Located<R>> {
    let live = resource.observe(ownership, cx).await?;
    let found = resource.find(&live);
    let mut moved = false;
    // The object's own UID is proof enough, and saves a request.
    if ownership.home.is_none() || !matches!(&found, Found::Object(marks) if ownership.has_uid_of(marks)) {
        let home = resource.home(cx).await?;
        if let Some((then, now)) = ownership.home.as_ref().zip(home.as_ref()) {
            let change = home::compare(then, now);
            if change != Move::None && !cx.allows_cluster_change() {
                return Err(elsewhere(&resource.id(&live), then, now));
            }
            moved = change == Move::OfMainObject;
        }
        ownership.home = home;
    }
    let decision = decide(Situation { entry: ownership, found: &found, moved, guards }, intent);
    if let Found::Object(marks) = &found
        && ownership.owns(marks, moved)
    {
        ownership.recognise(marks);
    }
    Ok(Located { decision, found, live })
}

fn elsewhere(id: &str, then: &str, now: &str) -> Diagnostic {
    let detail = format!(
        "The state of {id} was written against {then}, but the provider is connected to {now}. Check the provider's \
         settings and the current context. If the move is intended, set `allow_cluster_change = true` on the provider."
    );
    Diagnostic::error("The state belongs to another cluster or subscription", detail)
}

pub fn foreign(subject: &str) -> Diagnostic {
    let detail = format!(
        "{subject} now names an object that another run made or took over. It is left alone, and dropped from this state."
    );
    Diagnostic::warning("The object is no longer ours", detail)
}

/// What the API holds of `resource`'s inputs, before the rules of [`settle`].
pub fn read<R: Resource>(resource: &R, live: &R::Live, ownership: &Ownership) -> Reading<R> {
    let imported = ownership.is_imported();
    let mut reading =
        Reading { inputs: Draft::from(resource), drift: Vec::new(), warnings: Default::default(), imported };
    resource.read(live, &mut reading);
    reading
}

/// The state after a refresh; `None` if the resource is gone.
pub async fn refresh<R: Resource>(mut state: State, cx: &Context<'_>) -> Result<Option<State>> {
    cx.succession().note_refresh();
    let (resource, subject, mut ownership) = (state.inputs::<R>()?, state.subject::<R>(), state.ownership());
    let Located { decision, found, live } =
        locate(&resource, &mut ownership, Guards::default(), Intent::Read, cx).await?;
    let marks = if let Found::Object(marks) = found { marks } else { Default::default() };
    let drift = match decision {
        Decision::KeepLeftovers => {
            ownership.pending = Some(Pending::Cleanup);
            vec![format!("{subject} is gone, but objects that were made for it remain.")]
        }
        Decision::Keep => {
            let reading = read(&resource, &live, &ownership);
            let (inputs, invalid) =
                settle(R::block(), &state.0, reading.inputs.value(), Scope::Ours(&state.inherited()));
            state.0.extend(inputs);
            state.0.extend(outputs(&resource, &live));
            state.record(Record::ID, &Some(resource.id(&live)));
            cx.report(reading.warnings);
            cx.report(ownership.is_creating().then(|| unfinished(&subject)));
            let invalid = invalid.into_iter().filter(|_| ownership.pending != Some(Pending::Import));
            marks.terminating.into_iter().chain(reading.drift).chain(invalid).collect()
        }
        _ => {
            cx.report((decision == Decision::Disown).then(|| foreign(&subject)));
            return Ok(None);
        }
    };
    if matches!(ownership.pending, Some(Pending::Create | Pending::Cleanup))
        && let Some(attempt) = marks.attempt.or(ownership.attempt.clone())
    {
        cx.succession().note_unsettled::<R>(&state, attempt);
    }
    state.record(Record::DRIFT, &drift);
    state.set_ownership(&ownership);
    Ok(Some(state))
}

fn unfinished(subject: &str) -> Diagnostic {
    let detail = format!(
        "The next apply resumes the create of {subject} with the same objects. If the plan calls this a replacement, \
         nothing is deleted, as long as the immutable settings are unchanged. To start afresh, use `destroy -target`."
    );
    Diagnostic::warning("An earlier create did not finish", detail)
}

/// The inputs that the API holds now, as far as `claimed` and `scope` reach.
pub fn current<R: Resource>(claimed: &R, live: &R::Live, ownership: &Ownership, scope: Scope) -> Value {
    settle(R::block(), &claimed.encode(), read(claimed, live, ownership).inputs.value(), scope).0
}

/// Every output that is known, null where the API has none or holds something that does not fit the schema.
pub fn outputs<R: Resource>(resource: &R, live: &R::Live) -> Value {
    let found = Value::from(resource.outputs(live));
    let known = R::Outputs::block().fields.iter().filter(|field| *found.get(field.name) != Value::Unknown);
    let fields = known.map(|field| {
        let value = found.get(field.name);
        (field.name.to_owned(), if field.ty.validate(value).has_errors() { Value::Null } else { value.clone() })
    });
    fields.collect()
}
