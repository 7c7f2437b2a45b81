//! Changing a resource in place, repairing its drift, or resuming a wait that was cut off.

use std::time::Duration;

use schema::{Block, Diagnostic, Draft, Remedy, Result, Schema, Value};

use super::inputs::{Scope, keep_inherited, keep_sticky, union};
use super::observe::{self, Located};
use super::{Bookkeeping, Controls, Decision, Intent, Outcome, Pending, Refusal, State, checks};
use crate::{Backend, Context, Definition, Successor, Write};

/// A request to update a resource.
pub struct Update<'a> {
    pub prior: &'a State,
    /// The state to aim for, from a [`super::Diff`].
    pub planned: State,
    pub config: &'a Value,
    /// Whether the user was told that the update may overwrite a Secret.
    pub may_rotate: bool,
    pub time_limit: Duration,
}

/// The progress of an update. A timeout or an interrupt drops the future that does the work, so the progress is kept
/// here, where it can still be turned into a state.
struct RunningUpdate<'a> {
    prior: State,
    planned: State,
    config: &'a Value,
    may_rotate: bool,
    has_written: bool,
}

pub async fn update<R: Definition, B: Backend<R>>(schema: &Block, request: Update<'_>, cx: &Context) -> Outcome {
    let Update { prior, planned, config, may_rotate, time_limit } = request;
    let mut running = RunningUpdate { prior: prior.restated(config), planned, config, may_rotate, has_written: false };
    let result = cx.run("update", time_limit, running.run::<R, B>(cx)).await;
    let has_written = running.has_written;
    match result {
        Ok(values) => Outcome { state: running.into_finished_state(&values), error: None, has_written },
        Err(error) => Outcome { state: running.into_unfinished_state(schema), error: Some(error), has_written },
    }
}

impl RunningUpdate<'_> {
    /// Makes the change. Returns the attributes of the prior state, with the new outputs in place of the old.
    async fn run<R: Definition, B: Backend<R>>(&mut self, cx: &Context) -> Result<Value> {
        self.fill_defaults::<R>(cx).await?;
        let Self { prior, planned, config, may_rotate, has_written } = self;
        let next = planned.draft::<R>(config).complete()?;
        let rotates = R::block().has_secrets() && !B::changed_secrets(&next, cx).await?.is_empty();
        if rotates && !*may_rotate {
            return Err(checks::unannounced_rotation(prior));
        }
        let mut values = prior.value.clone();
        let revision = Bookkeeping::SECRETS_REVISION.decode(&values)?.unwrap_or(1);
        Bookkeeping::SECRETS_REVISION.encode(&mut values, &Some(revision.saturating_add(rotates.into())));
        // A change to the controls alone writes nothing and does not wait. Lifting a protection or raising a timeout
        // must work even while the resource is broken.
        if !rotates && !prior.needs_repair() && changes_only_controls(prior, planned) {
            return Ok(values);
        }

        // Validate again. In the plan, some inputs may have been unknown, or these errors may have been only warnings.
        let (before, after) = (prior.effective(), planned.effective());
        let (previous, next_draft) = (R::decode(&before)?, Draft::from(&next));
        let findings = previous.validate_update(&Draft::new(prior.value.clone()), &next_draft);
        cx.enforce(findings.into_iter().filter(Diagnostic::is_error).collect())?;

        // Read everything that either version sets, so that the write can remove what the new version drops.
        let both = R::decode(&union(R::block(), &before, &after))?;
        let losses = previous.losses(Successor::Update(&next_draft), cx).await?;
        let (mut ownership, intent) = (prior.ownership(), Intent::Update { loses_parts: !losses.is_empty() });
        let Located { decision, found, mut live } =
            observe::locate::<R, B>(&both, &mut ownership, prior.guards(), intent, cx).await?;
        if let Decision::Refuse(refusal) = decision {
            let naming_the_losses = checks::guard_losses(prior, losses).filter(|_| refusal == Refusal::Protected);
            return Err(naming_the_losses.unwrap_or_else(|| prior.refusal_about(refusal, &found)));
        }
        let mut current = observe::current_inputs::<R, B>(&both, &live, &ownership, Scope::BeforeWrite);
        keep_sticky(R::block(), config, &after, &mut current);
        check_immutables::<R, B>(&current, &after)?;
        let current = R::decode(&keep_inherited(R::block(), &current, &after, &planned.inherited()))?;

        let turn = cx.take_turn::<R>().await;
        cx.enforce(checks::online::<R, B>(Some(&current), &next, planned, cx).await?)?;
        *has_written = true;
        B::write(&next, Write { current: Some(&current), live: &mut live, ownership: &ownership }, cx).await?;
        drop(turn);
        B::finish(&next, &mut live, &ownership, cx).await?;
        values.extend(observe::outputs::<R, B>(&next, &live));
        Ok(values)
    }

    /// Chooses the `computed` inputs of a block that this update adds.
    async fn fill_defaults<R: Definition>(&mut self, cx: &Context) -> Result<()> {
        if self.planned.has_open_inputs() {
            let mut resource: R = self.planned.with_choices_open(self.config)?;
            resource.fill_defaults(cx).await?;
            self.planned.resolve_inputs(&resource.encode());
        }
        Ok(())
    }

    fn into_finished_state(self, values: &Value) -> State {
        let mut state = self.planned;
        state.resolve(values);
        state.take_outputs(values);
        state.record(Bookkeeping::DRIFT, &Vec::new());
        state.set_pending(None);
        state
    }

    fn into_unfinished_state(self, schema: &Block) -> State {
        let Self { prior: mut state, planned, has_written, .. } = self;
        if has_written {
            let inputs = union(schema, &state.value, &planned.value);
            state.value.extend(inputs);
            state.record(Bookkeeping::INHERITED, &planned.inherited());
            state.set_pending(Some(if state.ownership().is_creating() { Pending::Create } else { Pending::Update }));
        } else {
            // Nothing was written, so the prior inputs still hold. The new controls take effect, since they need no
            // write.
            for name in Controls::block().fields.iter().map(|field| field.name) {
                state.value.set(name, planned.value.get(name).clone());
            }
        }
        state
    }
}

/// Whether `planned` has the same inputs as `prior`, apart from the controls, and predicts no change to an output.
fn changes_only_controls(prior: &State, planned: &State) -> bool {
    let keeps_outputs = prior.resource_type.outputs().fields.iter().all(|field| {
        let planned = planned.value.get(field.name);
        !planned.is_known() || field.same(planned, prior.value.get(field.name))
    });
    keeps_outputs && planned.has_inputs_of(prior)
}

/// Compares the immutable inputs with the live object. The diff compared them only with the state, which may have been
/// out of date.
fn check_immutables<R: Definition, B: Backend<R>>(current: &Value, after: &Value) -> Result<()> {
    let Some(change) = checks::immutable_changes::<R, B>(current, after).into_iter().next() else { return Ok(()) };
    let detail = format!("is {} on the object, and cannot change in place.", change.from.to_json());
    Err(change.refusal(detail).with_remedy(Remedy::MatchOrReplace))
}
