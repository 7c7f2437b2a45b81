//! What a front end stores of a resource between calls.

use std::time::Duration;

use schema::{Diagnostic, Draft, ErrorKind, FieldRef, Remedy, Result, Schema, Typed, Value};

use super::attributes::Timeouts;
use super::decision::decide_from_state;
use super::inputs::{Inherited, fill_unknowns, narrow, narrow_map, overlay, relabel};
use super::{Bookkeeping, Controls, Decision, Found, Guards, Intent, Ownership, Pending, Refusal};
use crate::{Definition, Protection, ResourceType};

/// Every attribute of a resource but its write-only inputs. In a state that is only planned, some may be unknown.
#[derive(Clone)]
pub struct State {
    pub resource_type: &'static ResourceType,
    pub value: Value,
}

/// How long each operation may take.
pub struct TimeLimits {
    pub create: Duration,
    pub update: Duration,
    pub delete: Duration,
}

impl State {
    pub fn new(resource_type: &'static ResourceType, value: Value) -> Self {
        Self { resource_type, value }
    }

    /// Opens a stored state. A state whose `ownership` is missing or invalid is refused, because it could not tell its
    /// own objects from other objects of the same name.
    pub fn open(resource_type: &'static ResourceType, stored: Value) -> Result<Self> {
        let state = Self::new(resource_type, stored);
        if state.ownership() != Ownership::default() {
            return Ok(state);
        }
        let detail =
            format!("The `ownership` of {} is missing or invalid, so nothing is changed or deleted.", state.subject());
        Err(Diagnostic::error("The state is damaged", detail)
            .of_kind(ErrorKind::NeedsAttention)
            .with_remedy(Remedy::RepairState))
    }

    /// Names the resource in the log and in errors, as in `hcp_hosted_cluster clusters/hc1`.
    pub fn subject(&self) -> String {
        let type_name = self.resource_type.name;
        self.name().map_or_else(|| type_name.to_owned(), |name| format!("{type_name} {name}"))
    }

    /// The value of `id`, or of `name` while there is no ID yet.
    pub fn name(&self) -> Option<&str> {
        [Bookkeeping::ID.name(), "name"].iter().find_map(|name| self.value.get(name).as_str())
    }

    // The engine's bookkeeping.

    pub fn ownership(&self) -> Ownership {
        Bookkeeping::OWNERSHIP.decode(&self.value).unwrap_or_default()
    }

    pub fn pending(&self) -> Option<Pending> {
        self.ownership().pending
    }

    pub fn has_drift(&self) -> bool {
        !self.value.get(Bookkeeping::DRIFT.name()).is_unset()
    }

    /// Whether the next apply has work to do even if the configuration is unchanged.
    pub fn needs_repair(&self) -> bool {
        self.pending().is_some() || self.has_drift()
    }

    pub fn mark_unknown<T: Typed>(&mut self, field: FieldRef<Bookkeeping, T>) {
        self.value.set(field.name(), Value::Unknown);
    }

    pub(super) fn inherited(&self) -> Inherited {
        Bookkeeping::INHERITED.decode(&self.value).unwrap_or_default()
    }

    pub(super) fn set_ownership(&mut self, ownership: &Ownership) {
        Bookkeeping::OWNERSHIP.encode(&mut self.value, ownership);
        Bookkeeping::PROVISIONED.encode(&mut self.value, &Some(ownership.pending.is_none()));
    }

    pub(super) fn set_pending(&mut self, pending: Option<Pending>) {
        self.set_ownership(&Ownership { pending, ..self.ownership() });
    }

    /// Sets an attribute of the bookkeeping. An empty list or map is stored as null, so that it does not clutter plans.
    pub(super) fn record<T: Typed>(&mut self, field: FieldRef<Bookkeeping, T>, value: &T) {
        let value = value.encode();
        self.value.set(field.name(), if value.is_unset() { Value::Null } else { value });
    }

    /// Copies the outputs that `values` has into this state, and also its `id` and `secrets_revision`.
    pub(super) fn take_outputs(&mut self, values: &Value) {
        let is_output = |name: &str| {
            self.resource_type.outputs().field(name).is_some()
                || [Bookkeeping::ID.name(), Bookkeeping::SECRETS_REVISION.name()].contains(&name)
        };
        let outputs = values.entries().filter(|(name, _)| is_output(name));
        let outputs = outputs.map(|(name, value)| (name.clone(), value.clone())).collect();
        self.value.extend(outputs);
    }

    // Guards and timeouts.

    /// Whether a control is known to be `true`.
    pub fn is(&self, control: FieldRef<Controls, Option<bool>>) -> bool {
        control.decode(&self.value) == Ok(Some(true))
    }

    pub fn needs_permission_to_replace(&self) -> bool {
        self.resource_type.protection == Protection::Always && (self.resource_type.is_precious)(&self.effective())
    }

    pub fn guards(&self) -> Guards {
        Guards {
            forbid_replace: self.needs_permission_to_replace() && !self.is(Controls::ALLOW_REPLACE),
            deletion_protection: self.is(Controls::DELETION_PROTECTION),
            force_destroy: self.is(Controls::FORCE_DESTROY),
        }
    }

    /// What would be decided about `intent`, if the objects were still as the last observation found them.
    pub fn decide(&self, guards: Guards, intent: Intent) -> Decision {
        decide_from_state(&self.ownership(), guards, intent)
    }

    /// The error that explains a refusal of [`Self::decide`].
    pub fn refusal(&self, refusal: Refusal) -> Diagnostic {
        self.refusal_about(refusal, &Found::Nothing)
    }

    pub(super) fn refusal_about(&self, refusal: Refusal, found: &Found) -> Diagnostic {
        refusal.explain(self.resource_type.name, self.name().unwrap_or_default(), found)
    }

    pub fn timeouts(&self) -> TimeLimits {
        let [create, update, delete] = [Timeouts::CREATE, Timeouts::UPDATE, Timeouts::DELETE].map(|operation| {
            let configured = operation.decode(self.value.get(Controls::TIMEOUTS.name())).ok().flatten();
            configured.map_or(self.resource_type.timeout, |limit| limit.0)
        });
        TimeLimits { create, update, delete }
    }

    // Inputs.

    /// The attributes, with the inherited settings filled in.
    pub fn effective(&self) -> Value {
        overlay(self.resource_type.inputs(), &self.value, &self.inherited())
    }

    /// Whether both states have inputs of the same meaning. The [`Controls`] are not compared.
    pub fn has_inputs_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.effective(), other.effective());
        self.resource_type.inputs().inputs().all(|field| field.same(ours.get(field.name), theirs.get(field.name)))
    }

    /// Returns this state in the terms of `config`, so that the two can be compared attribute by attribute.
    ///
    /// Blocks move to their new labels. An imported document or map, such as `extra_spec` or `labels`, keeps only the
    /// keys that `config` sets. Otherwise every other key that the import found would count as removed by the user.
    pub fn restated(&self, config: &Value) -> Self {
        let (mut state, mut inherited) = (self.clone(), self.inherited());
        relabel(&mut state.value, &mut inherited, &(self.resource_type.relabellings)(&self.value, config));
        let is_import = self.pending() == Some(Pending::Import);
        let shared = self.resource_type.inputs().inputs().filter(|field| field.behaviour.by_key);
        for name in shared.map(|field| field.name) {
            let is_unconfigured = is_import || inherited.contains_key(name);
            let (found, configured) = (self.value.get(name), config.get(name));
            if is_unconfigured
                && let Some(claimed) = narrow(found, configured).or_else(|| narrow_map(found, configured))
            {
                state.value.set(name, claimed);
                inherited.remove(name);
            }
        }
        state.record(Bookkeeping::INHERITED, &inherited);
        state
    }

    /// Gives every unknown attribute its value in `values`, or null if it has none there.
    pub fn resolve(&mut self, values: &Value) {
        fill_unknowns(&self.value.clone(), &mut self.value, values);
    }

    pub(super) fn inputs<R: Definition>(&self) -> Result<R> {
        R::decode(&self.effective())
    }

    /// The planned inputs. A state holds no write-only inputs, so their values are taken from `config`.
    pub(super) fn draft<R: Schema>(&self, config: &Value) -> Draft<R> {
        let mut inputs = self.effective();
        R::block().copy_secrets(config, &mut inputs);
        Draft::new(inputs)
    }

    /// [`Self::draft`] as a resource, in which the `computed` inputs that have yet to be chosen are `None`.
    pub(super) fn with_choices_open<R: Schema>(&self, config: &Value) -> Result<R> {
        R::decode(&self.draft::<R>(config).value().without_unknowns())
    }

    /// Whether some `computed` inputs have yet to be chosen.
    pub(super) fn has_open_inputs(&self) -> bool {
        self.resource_type.inputs().inputs().any(|field| !self.value.get(field.name).is_known())
    }

    /// Gives every unknown input its value in `chosen`.
    pub(super) fn resolve_inputs(&mut self, chosen: &Value) {
        for name in self.resource_type.inputs().inputs().map(|field| field.name) {
            fill_unknowns(&self.value.get(name).clone(), self.value.entry(name), chosen.get(name));
        }
    }
}
