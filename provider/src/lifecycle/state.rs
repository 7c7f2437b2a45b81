//! The attributes that the lifecycle adds to every resource.

use std::time::Duration;

use tfplugin::schema::Block;
use tfplugin::{Diagnostic, Draft, FieldRef, Result, Schema, Typed, Value};

use super::decision::{Guards, Refusal};
use super::inputs::{Inherited, fill_unknowns, narrow, overlay, relabel};
use super::ownership::Pending;
use super::{Definition, Found, Ownership};
use crate::values::GoDuration;

/// How long an apply that lifts a guard waits for a resource that is not ready. The user is about to destroy it.
const WAIT_WHEN_LIFTING_A_GUARD: Duration = Duration::from_secs(5);

/// Settings that direct the lifecycle. A resource has those that apply to it.
#[derive(Debug, Schema)]
pub struct Controls {
    /// Permit a change, a `-replace` or a `taint` that destroys this resource and creates it anew.
    #[schema(local)]
    pub allow_replace: Option<bool>,
    /// Refuse to destroy or replace this resource, or to delete a part of it that holds nodes or data. Apply `false` first
    /// to lift it.
    #[schema(local)]
    pub deletion_protection: Option<bool>,
    /// Change or destroy this resource even if that breaks something that uses it. Apply it before the destroy.
    #[schema(local)]
    pub force_destroy: Option<bool>,
    /// How long each operation may take, waiting included.
    #[schema(block, local)]
    pub timeouts: Timeouts,
}

#[derive(Debug, Schema)]
pub struct Timeouts {
    /// For a create, such as `45m`.
    #[schema(local)]
    pub create: Option<GoDuration>,
    /// For an update.
    #[schema(local)]
    pub update: Option<GoDuration>,
    /// For a destroy.
    #[schema(local)]
    pub delete: Option<GoDuration>,
}

/// What the lifecycle records.
#[derive(Debug, Schema)]
pub struct Record {
    /// The ID by which it is imported.
    pub id: Option<String>,
    /// Whether the last create or update finished, its wait included.
    pub provisioned: Option<bool>,
    /// Counts the changes to write-only inputs, which a plan finds by comparing them with the cluster.
    pub secrets_revision: Option<i64>,
    /// Differences that no other attribute shows, such as a missing part. The next apply repairs them.
    pub drift: Vec<String>,
    /// Settings that are kept as they were found, because the configuration has never set them, in JSON by path.
    pub inherited: Inherited,
    /// How the provider recognises the object as this resource's own.
    pub ownership: Ownership,
}

/// A resource's whole schema.
pub fn schema<R: Definition>() -> Block {
    let mut block = Block { doc: R::block().doc, ..Block::default() };
    block.include(R::block());

    block.include(Controls::block());
    block.include_outputs(R::Outputs::block());
    block.include_outputs(Record::block());
    let unwanted = [
        (Controls::ALLOW_REPLACE.name(), R::GUARDED),
        (Controls::DELETION_PROTECTION.name(), R::PROTECTABLE),
        (Controls::FORCE_DESTROY.name(), R::CAN_BE_IN_USE),
        (Record::SECRETS_REVISION.name(), R::block().has_secrets()),
    ];
    block.fields.retain(|field| !unwanted.contains(&(field.name, false)));
    if let Some(timeouts) = block.fields.iter_mut().find(|field| field.name == Controls::TIMEOUTS.name()) {
        // A schema is built once, and lasts as long as the process.
        timeouts.doc = format!("{} Each defaults to {} minutes.", timeouts.doc, R::TIMEOUT.as_secs() / 60).leak();
    }
    block
}

/// A resource's state or plan.
#[derive(Clone, Debug)]
pub struct State(pub Value);

impl State {
    /// An entry that the CLI has stored. One whose `ownership` is damaged is refused: it could not tell its own objects
    /// from their namesakes.
    pub fn open<R: Definition>(entry: Value) -> Result<Self> {
        let state = Self(entry);
        if state.ownership() != Ownership::default() {
            return Ok(state);
        }
        let detail = format!(
            "The `ownership` of {} is missing or invalid, so nothing is changed or deleted. Restore the state from a \
             backup, or use `state rm` and import the resource again.",
            state.subject::<R>()
        );
        Err(Diagnostic::error("The state is damaged", detail))
    }

    pub fn ownership(&self) -> Ownership {
        Record::OWNERSHIP.decode(&self.0).unwrap_or_default()
    }

    pub fn pending(&self) -> Option<Pending> {
        self.ownership().pending
    }

    pub fn set_ownership(&mut self, ownership: &Ownership) {
        Record::OWNERSHIP.encode(&mut self.0, ownership);
        Record::PROVISIONED.encode(&mut self.0, &Some(ownership.pending.is_none()));
    }

    pub fn set_pending(&mut self, pending: Option<Pending>) {
        self.set_ownership(&Ownership { pending, ..self.ownership() });
    }

    pub fn inherited(&self) -> Inherited {
        Record::INHERITED.decode(&self.0).unwrap_or_default()
    }

    /// Sets a recorded attribute. An empty one is null, which keeps it out of plans.
    pub fn record<T: Typed>(&mut self, field: FieldRef<Record, T>, value: &T) {
        let value = value.encode();
        self.0.set(field.name(), if value.is_unset() { Value::Null } else { value });
    }

    pub fn mark_unknown<T: Typed>(&mut self, field: FieldRef<Record, T>) {
        self.0.set(field.name(), Value::Unknown);
    }

    /// Whether the next apply has work to do even if the configuration is unchanged.
    pub fn is_unsettled(&self) -> bool {
        self.pending().is_some() || !self.0.get(Record::DRIFT.name()).is_unset()
    }

    /// Whether a control is known to be `true`.
    pub fn is(&self, control: FieldRef<Controls, Option<bool>>) -> bool {
        control.decode(&self.0) == Ok(Some(true))
    }

    /// Whether replacing it needs `allow_replace`.
    pub fn is_guarded<R: Definition>(&self) -> bool {
        R::GUARDED && self.inputs::<R>().ok().is_none_or(|resource| resource.is_precious())
    }

    pub fn guards<R: Definition>(&self) -> Guards {
        Guards {
            forbid_replace: self.is_guarded::<R>() && !self.is(Controls::ALLOW_REPLACE),
            deletion_protection: self.is(Controls::DELETION_PROTECTION),
            force_destroy: self.is(Controls::FORCE_DESTROY),
        }
    }

    /// Whether this plan turns off a guard that stands in the way of destroying `prior`.
    pub fn lifts_guard_of(&self, prior: &Self) -> bool {
        let lifts_protection = prior.is(Controls::DELETION_PROTECTION) && !self.is(Controls::DELETION_PROTECTION);
        let adds_force = !prior.is(Controls::FORCE_DESTROY) && self.is(Controls::FORCE_DESTROY);
        lifts_protection || adds_force
    }

    pub fn timeout<R: Definition>(
        &self,
        action: FieldRef<Timeouts, Option<GoDuration>>,
        lifts_guard: bool,
    ) -> Duration {
        let configured = action.decode(self.0.get(Controls::TIMEOUTS.name())).ok().flatten();
        let limit = configured.map_or(R::TIMEOUT, |limit| limit.0);
        if lifts_guard { limit.min(WAIT_WHEN_LIFTING_A_GUARD) } else { limit }
    }

    /// Whether both have the same inputs, the controls aside.
    pub fn has_inputs_of(&self, other: &Self, block: &Block) -> bool {
        let (ours, theirs) = (self.effective(block), other.effective(block));
        block.inputs().all(|field| field.same(ours.get(field.name), theirs.get(field.name)))
    }

    /// The inputs, with the inherited ones that the attributes cannot hold.
    pub fn effective(&self, block: &Block) -> Value {
        overlay(block, &self.0, &self.inherited())
    }

    pub fn inputs<R: Definition>(&self) -> Result<R> {
        R::decode(&self.effective(R::block()))
    }

    /// This entry as `config` sees it: with its blocks under their new labels, and of an imported document only the
    /// keys that are configured, so that the others are not taken to be removed.
    pub fn restated<R: Definition>(&self, config: &Value) -> Self {
        let (mut state, mut inherited) = (self.clone(), self.inherited());
        let moves = R::relabellings(&Draft::new(self.0.clone()), &Draft::new(config.clone()));
        relabel(&mut state.0, &mut inherited, &moves);
        for name in R::block().inputs().filter(|field| field.behaviour.by_key).map(|field| field.name) {
            let is_unclaimed = self.pending() == Some(Pending::Import) || inherited.contains_key(name);
            if is_unclaimed && let Some(claimed) = narrow(self.0.get(name), config.get(name)) {
                state.0.set(name, claimed);
                inherited.remove(name);
            }
        }
        state.record(Record::INHERITED, &inherited);
        state
    }

    /// The inputs of a plan, with the write-only ones from the configuration.
    pub fn draft<R: Definition>(&self, config: &Value) -> Draft<R> {
        let mut inputs = self.effective(R::block());
        R::block().copy_secrets(config, &mut inputs);
        Draft::new(inputs)
    }

    /// Gives every attribute that the plan left unknown its value in `values`, which is null if it has none.
    pub fn resolve(&mut self, values: &Value) {
        fill_unknowns(&self.0.clone(), &mut self.0, values);
    }

    /// Whether some `computed` inputs have yet to be chosen.
    pub fn has_open_inputs(&self, block: &Block) -> bool {
        block.inputs().any(|field| !self.0.get(field.name).is_known())
    }

    /// Gives every input that the plan left unknown its value in `chosen`.
    pub fn resolve_inputs(&mut self, block: &Block, chosen: &Value) {
        for name in block.inputs().map(|field| field.name) {
            fill_unknowns(&self.0.get(name).clone(), self.0.entry(name), chosen.get(name));
        }
    }

    /// Names the resource in the log and in errors: `hcp_hosted_cluster clusters/hc1`.
    pub fn subject<R: Definition>(&self) -> String {
        self.name().map_or_else(|| R::TYPE.to_owned(), |name| format!("{} {name}", R::TYPE))
    }

    pub fn refusal<R: Definition>(&self, refusal: Refusal, found: &Found) -> Diagnostic {
        refusal.explain(R::TYPE, self.name().unwrap_or_default(), found)
    }

    fn name(&self) -> Option<&str> {
        [Record::ID.name(), "name"].iter().find_map(|name| self.0.get(name).as_str())
    }
}
