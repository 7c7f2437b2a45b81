//! Changing a resource in place, repairing it, or going on with a wait.

use tfplugin::schema::Block;
use tfplugin::{Diagnostic, Diagnostics, Draft, Result, Schema, Severity, Stored, Value};

use super::context::Halt;
use super::decision::{Decision, Intent, Refusal};
use super::inputs::{Scope, keep_inherited, keep_sticky, union};
use super::ownership::Pending;
use super::private::Private;
use super::refresh::{self, Located};
use super::state::{Controls, Record, State, Timeouts};
use super::{Context, Resource, Write, checks, rotation};

/// The new entry. If the update fails, that is reported, and the entry has the next apply take it up again.
pub async fn update<R: Resource>(
    schema: &Block,
    prior: State,
    plan: Stored,
    config: &Value,
    cx: &Context<'_>,
) -> Stored {
    let (prior, mut planned) = (prior.restated::<R>(config), State(plan.state));
    let allows_replace = planned.is(Controls::ALLOW_REPLACE);
    // An interrupted create has left its deposed predecessor to the run that finishes it.
    if prior.ownership().is_creating() || (allows_replace && !prior.is(Controls::ALLOW_REPLACE)) {
        cx.succession().note_consent::<R>(&prior, allows_replace);
    }
    let lifts_guard = only_lifts_a_guard::<R>(&prior, &planned);
    let limit = planned.timeout::<R>(Timeouts::UPDATE, lifts_guard);
    let mut written = false;
    let halt = match cx.run(limit, converge::<R>(&prior, &mut planned, config, &mut written, cx)).await {
        Ok(values) => {
            planned.resolve(&values);
            planned.set_pending(None);
            planned.record(Record::DRIFT, &Vec::new());
            return Private::applied::<R>(&planned).store(planned);
        }
        Err(halt) => halt,
    };
    let succeeds_anyway = lifts_guard && !matches!(halt, Halt::Interrupted);
    let error = halt.explain(cx, "update", limit, lifts_guard);
    let private = if written { Private::applied::<R>(&planned).encode() } else { plan.private };
    let mut state = unfinished(schema, prior, &planned, written);
    if succeeds_anyway {
        planned.resolve(&state.0);
        state = planned;
    }
    cx.report(Diagnostic { severity: if succeeds_anyway { Severity::Warning } else { Severity::Error }, ..error });
    Stored { state: state.0, private }
}

/// Whether the user changes nothing but a guard of a resource that has unfinished work. The guard is then lifted
/// whether or not that work can be finished, since otherwise a broken resource could never be destroyed.
pub fn only_lifts_a_guard<R: Resource>(prior: &State, planned: &State) -> bool {
    prior.is_unsettled() && planned.lifts_guard_of(prior) && planned.has_inputs_of(prior, R::block())
}

/// Makes the change, and gives the values of what the plan left unknown.
async fn converge<R: Resource>(
    prior: &State,
    planned: &mut State,
    config: &Value,
    written: &mut bool,
    cx: &Context<'_>,
) -> Result<Value> {
    choose::<R>(planned, config, cx).await?;
    let (before, after) = (prior.effective(R::block()), planned.effective(R::block()));
    let next = planned.draft::<R>(config).complete()?;
    let mut ownership = prior.ownership();
    let mut values = prior.0.clone();
    let rotated = R::block().has_secrets() && !next.changed_secrets(cx).await?.is_empty();
    if rotated && planned.0.get(Record::SECRETS_REVISION.name()).is_known() {
        return Err(rotation::unplanned(&prior.subject::<R>()));
    }
    let revision = Record::SECRETS_REVISION.decode(&prior.0)?.unwrap_or(1);
    Record::SECRETS_REVISION.encode(&mut values, &Some(revision.saturating_add(rotated.into())));
    let outputs_hold = R::Outputs::block().fields.iter().all(|field| {
        let planned = planned.0.get(field.name);
        !planned.is_known() || field.same(planned, prior.0.get(field.name))
    });
    // Lifting a protection or raising a timeout must work even while the resource is broken.
    if planned.has_inputs_of(prior, R::block()) && outputs_hold && !rotated && !prior.is_unsettled() {
        return Ok(values);
    }

    // The plan only warned of these if the configuration was unchanged.
    let previous = R::decode(&before)?;
    let review = previous.review(&Draft::new(prior.0.clone()), &Draft::from(&next));
    cx.enforce(review.into_iter().filter(|finding| finding.severity == Severity::Error).collect::<Diagnostics>())?;
    let claimed = R::decode(&union(R::block(), &before, &after))?;
    let losses = previous.losses(&Draft::from(&next), cx).await?;
    let intent = Intent::Update { loses_parts: !losses.is_empty() };
    let Located { decision, found, mut live } =
        refresh::locate(&claimed, &mut ownership, prior.guards::<R>(), intent, cx).await?;
    if let Decision::Refuse(refusal) = decision {
        let named_losses = checks::guard_losses::<R>(prior, losses).filter(|_| refusal == Refusal::Protected);
        return Err(named_losses.unwrap_or_else(|| prior.refusal::<R>(refusal, &found)));
    }
    let mut current = refresh::current(&claimed, &live, &ownership, Scope::Claimed);
    keep_sticky(R::block(), config, &after, &mut current);
    check_immutables::<R>(&current, &after)?;
    let current = R::decode(&keep_inherited(R::block(), &current, &after, &planned.inherited()))?;
    let turn = cx.take_turn::<R>().await;
    cx.enforce(checks::online(Some(&current), &next, planned, cx).await?)?;
    *written = true;
    next.write(Write { current: Some(&current), live: &mut live, ownership: &ownership }, cx).await?;
    drop(turn);
    next.finish(&mut live, &ownership, cx).await?;
    values.extend(refresh::outputs(&next, &live));
    Ok(values)
}

/// Settles the `computed` inputs of a block that this update adds.
async fn choose<R: Resource>(planned: &mut State, config: &Value, cx: &Context<'_>) -> Result<()> {
    if planned.has_open_inputs(R::block()) {
        let mut resource = R::decode(&planned.draft::<R>(config).value().without_unknowns())?;
        resource.choose(cx).await?;
        planned.resolve_inputs(R::block(), &resource.encode());
    }
    Ok(())
}

/// The plan has compared these with the state. This catches what the state did not know, as with `-refresh=false`.
fn check_immutables<R: Resource>(current: &Value, after: &Value) -> Result<()> {
    checks::immutable_changes::<R>(current, after).into_iter().next().map_or(Ok(()), |change| {
        let detail = format!(
            "is {} on the object, and cannot change in place. Configure that value, or use `-replace`.",
            change.from.to_json()
        );
        Err(Diagnostic::error("This change needs a replacement", detail).at(change.path))
    })
}

/// The state after a failure.
fn unfinished(schema: &Block, mut state: State, planned: &State, written: bool) -> State {
    if written {
        let inputs = union(schema, &state.0, &planned.0);
        state.0.extend(inputs);
        state.record(Record::INHERITED, &planned.inherited());
        state.set_pending(Some(if state.ownership().is_creating() { Pending::Create } else { Pending::Update }));
    } else {
        Controls::block().fields.iter().for_each(|field| state.0.set(field.name, planned.0.get(field.name).clone()));
    }
    state
}
