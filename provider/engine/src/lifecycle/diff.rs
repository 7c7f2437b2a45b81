//! Comparing a configuration with a state.

use std::collections::BTreeSet;

use schema::{Block, Draft, Result, Value};

use super::adopt::{adopt, drop_changes_already_made, warn_of_kept_keys};
use super::inputs::{Change, Existing, Unconfigured, drop_overridden, fill_unknowns, propose};
use super::{Bookkeeping, Pending, State, checks, observe};
use crate::{Backend, Context, Definition, ResourceType};

/// How a configuration differs from a state.
pub struct Diff {
    /// The state that the change starts from, with any relabelled blocks under their new labels. `None` for a create.
    pub prior: Option<State>,
    /// The state to aim for. A `computed` input that the apply has yet to choose is unknown. The outputs are those of
    /// `prior`, overwritten by `predicted_outputs`.
    pub next: State,
    /// The outputs that follow from the inputs alone. An output is unknown if it depends on an unknown input.
    pub predicted_outputs: Value,
    /// The names of the inputs whose meaning changes or is unknown, and `drift` if there is drift to repair. Write-only
    /// inputs are not included: see `secrets`.
    pub changed: BTreeSet<&'static str>,
    /// The immutable inputs that change, or that are unknown and so may change.
    pub immutable_changes: Vec<Change>,
    /// Whether `next` differs from `prior` at all, even if only in spelling, as `8Gi` does from `8192Mi`.
    pub changes_state: bool,
    /// How the write-only inputs compare with their Secrets. A failure to read the Secrets is kept here, and does not
    /// fail the diff, because a replacement can go ahead without them.
    pub secrets: Result<SecretChanges>,
    pub(super) config: Value,
    /// The inputs that the change starts from, inherited and adopted settings included.
    pub(super) before: Value,
    /// The inputs that the change aims for, inherited settings and write-only inputs included.
    pub(super) after: Value,
}

/// The Secrets that a write would overwrite, because they hold something other than their write-only input.
#[derive(Clone, Debug)]
pub enum SecretChanges {
    /// The Secrets, each named as in `Secret clusters/hc1-pull-secret`.
    Known(Vec<String>),
    /// The comparison cannot be made yet, because an input or the provider's configuration is unknown.
    Unknown,
}

impl SecretChanges {
    pub const NONE: Self = Self::Known(Vec::new());

    pub fn names(&self) -> &[String] {
        if let Self::Known(names) = self { names } else { &[] }
    }

    pub fn may_be_any(&self) -> bool {
        matches!(self, Self::Unknown) || !self.names().is_empty()
    }
}

pub fn of_create<R: Definition>(schema: &Block, config: &Value) -> Diff {
    let nothing = Existing { stated: &Value::Null, effective: &Value::Null, unconfigured: &Unconfigured::default() };
    let mut next = State::new(ResourceType::of::<R>(), propose(schema, config, nothing).0);
    let predicted_outputs = predict::<R>(&mut next, None, config);
    next.record(Bookkeeping::SECRETS_REVISION, &Some(1));
    Diff {
        after: next.draft::<R>(config).into(),
        prior: None,
        next,
        predicted_outputs,
        changed: schema.inputs().map(|field| field.name).collect(),
        immutable_changes: Vec::new(),
        changes_state: true,
        secrets: Ok(SecretChanges::NONE),
        config: config.clone(),
        before: Value::Null,
    }
}

pub async fn of_update<R: Definition, B: Backend<R>>(
    schema: &Block,
    stored: &State,
    config: &Value,
    cx: &Context,
) -> Result<Diff> {
    let prior = stored.restated(config);
    cx.report(warn_of_kept_keys(stored, &prior));
    let Proposal { mut next, mut before, may_inherit } =
        propose_update::<R, B>(schema, stored, &prior, config, cx).await?;
    let predicted_outputs = predict::<R>(&mut next, Some(&prior), config);
    let after = next.draft::<R>(config);
    let mut immutable_changes = checks::immutable_changes::<R, B>(&before, after.value());
    drop_changes_already_made::<R, B>(&mut immutable_changes, &mut before, &prior, cx).await;

    // An input that is unknown may turn out to be null, and its setting would then stay inherited. This comes after the
    // comparisons, in which the inherited settings must not look as if they were removed.
    if may_inherit && !config.is_known() {
        next.mark_unknown(Bookkeeping::INHERITED);
    }

    let changed_inputs = schema
        .inputs()
        .filter(|field| !field.is_write_only() && !field.same(before.get(field.name), after.value().get(field.name)));
    let changed = changed_inputs.map(|field| field.name).chain(prior.has_drift().then_some(Bookkeeping::DRIFT.name()));
    let (old, new) = (&prior.value, &next.value);
    let changes_meaning = schema.fields.iter().any(|field| !field.same(old.get(field.name), new.get(field.name)));
    let changes_spelling = schema.inputs().any(|field| old.get(field.name) != new.get(field.name));
    Ok(Diff {
        changed: changed.collect(),
        immutable_changes,
        changes_state: changes_meaning || changes_spelling,
        secrets: compare_secrets::<R, B>(&prior, &after, cx).await,
        prior: Some(prior),
        next,
        predicted_outputs,
        config: config.clone(),
        before,
        after: after.into(),
    })
}

struct Proposal {
    /// The state to aim for.
    next: State,
    /// The inputs that the change starts from.
    before: Value,
    /// Whether the objects have settings that no configuration has set.
    may_inherit: bool,
}

/// `stored` is the state as the caller holds it, and `prior` is that state with its blocks under the labels of `config`.
async fn propose_update<R: Definition, B: Backend<R>>(
    schema: &Block,
    stored: &State,
    prior: &State,
    config: &Value,
    cx: &Context,
) -> Result<Proposal> {
    let mut before = prior.effective();
    let mut unconfigured = Unconfigured {
        everything: prior.pending() == Some(Pending::Import),
        paths: prior.inherited().into_keys().collect(),
    };
    let propose_from = |effective: &Value, unconfigured: &Unconfigured| {
        propose(schema, config, Existing { stated: &stored.value, effective, unconfigured })
    };
    let (mut inputs, mut inherited) = propose_from(&before, &unconfigured);
    if prior.ownership().is_imported()
        && adopt::<R, B>(prior, config, &inputs, &mut before, &mut unconfigured, cx).await?
    {
        (inputs, inherited) = propose_from(&before, &unconfigured);
    }
    drop_overridden(schema, config, &mut inputs, &mut inherited);
    let mut next = prior.clone();
    next.value.extend(inputs);
    next.record(Bookkeeping::INHERITED, &inherited);
    next.record(Bookkeeping::DRIFT, &Vec::new());
    next.set_pending(None);
    Ok(Proposal { next, before, may_inherit: !unconfigured.is_empty() })
}

/// Asks the resource what follows from its inputs alone, writes that into `next`, and returns the predicted outputs.
fn predict<R: Definition>(next: &mut State, prior: Option<&State>, config: &Value) -> Value {
    let mut inputs = Draft::<R>::new(next.effective());
    let prior_outputs = prior.map(|prior| Draft::new(prior.value.clone()));
    let outputs = Value::from(R::predict(&mut inputs, prior_outputs.as_ref()));
    let proposed = next.value.clone();
    next.resolve_inputs(inputs.value());
    // To the resource, a `computed` input that the user left out looks the same as an input that the user set to a
    // value that is not known yet: both are unknown. If the resource has chosen a value where the user's is still to
    // come, undo that choice. Every predicted output then becomes unknown, since it may rest on the choice.
    let with_all_choices = next.value.clone();
    fill_unknowns(config, &mut next.value, &proposed);
    let outputs = match outputs {
        Value::Map(outputs) if with_all_choices != next.value => {
            outputs.into_keys().map(|name| (name, Value::Unknown)).collect()
        }
        Value::Unknown => Draft::<R::Outputs>::with_unknown_fields().into(),
        outputs => outputs,
    };
    next.value.extend(outputs.clone());
    outputs
}

async fn compare_secrets<R: Definition, B: Backend<R>>(
    prior: &State,
    inputs: &Draft<R>,
    cx: &Context,
) -> Result<SecretChanges> {
    if !R::block().has_secrets() {
        return Ok(SecretChanges::NONE);
    }
    let Some(resource) = inputs.complete().ok().filter(|_| cx.is_configured()) else {
        return Ok(SecretChanges::Unknown);
    };
    let changed = B::changed_secrets(&resource, cx).await?;
    // A missing Secret counts as changed, and may be missing because the whole resource has gone.
    if !changed.is_empty() {
        observe::expect_main_object::<R, B>(&prior.inputs()?, prior, cx).await?;
    }
    Ok(SecretChanges::Known(changed))
}
