//! Changing a resource in place, repairing it, or going on with a wait.

use tfplugin::schema::Block;
use tfplugin::{Diagnostic, Result, Schema, Value};

use super::inputs::{Scope, keep_inherited, union};
use super::ownership::Pending;
use super::refresh::{self, Standing};
use super::state::{Controls, Record, State, Timeouts, has_write_only};
use super::{Context, Resource, Write, checks, create};

/// The new state. If the update fails, that is reported, and the state has the next apply take it up again.
pub async fn update<R: Resource>(
    schema: &Block,
    prior: State,
    mut planned: State,
    config: &Value,
    cx: &Context<'_>,
) -> Result<Option<State>> {
    let limit = planned.timeout::<R>(Timeouts::UPDATE);
    let mut written = false;
    match cx.run(limit, converge::<R>(&prior, &mut planned, config, &mut written, cx)).await {
        Ok(values) => {
            planned.resolve(&values);
            Ok(Some(planned))
        }
        Err(halt) => {
            cx.report(halt.explain(cx, "update", limit));
            Ok(Some(unfinished(schema, prior, &planned, written)))
        }
    }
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
    let rotated = has_write_only(R::block()) && next.secrets_differ(&ownership, cx).await?;
    let mut values = prior.0.clone();
    let revision = Record::SECRETS_REVISION.decode(&prior.0)?.unwrap_or(1);
    Record::SECRETS_REVISION.encode(&mut values, &Some(revision.saturating_add(rotated.into())));
    let unchanged = R::block().inputs().all(|field| field.same(before.get(field.name), after.get(field.name)));
    let outputs_hold = R::Outputs::block().fields.iter().all(|field| {
        let planned = planned.0.get(field.name);
        !planned.is_known() || field.same(planned, prior.0.get(field.name))
    });
    // Lifting a protection or raising a timeout must work even while the resource is broken.
    if unchanged && outputs_hold && !rotated && !prior.is_unsettled() {
        return Ok(values);
    }

    let claimed = R::decode(&union(R::block(), &before, &after))?;
    let (standing, mut live) = refresh::locate(&claimed, &mut ownership, cx).await?;
    match standing {
        Standing::Ours(marks) => marks.terminating.map_or(Ok(()), |progress| Err(create::terminating(&progress)))?,
        _ => return Err(vanished(&prior.subject::<R>())),
    }
    let current = refresh::current(&claimed, &live, &ownership, Scope::Claimed);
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

fn vanished(subject: &str) -> Diagnostic {
    Diagnostic::error("The object is gone", format!("{subject} was deleted or replaced since the plan. Plan again."))
}

/// The plan has compared these with the state. This catches what the state did not know, as with `-refresh=false`.
fn check_immutables<R: Resource>(current: &Value, after: &Value) -> Result<()> {
    checks::immutable_changes::<R>(current, after).into_iter().next().map_or(Ok(()), |change| {
        let detail = format!("is {} on the object, and cannot change in place. Plan again.", change.from.to_json());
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
