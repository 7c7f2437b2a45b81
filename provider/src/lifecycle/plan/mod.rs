//! Planning a create or an update.

mod adopt;
mod guard;
mod takeover;

use std::collections::BTreeSet;
use std::marker::PhantomData;

use tfplugin::schema::Block;
use tfplugin::{Call, Diagnostics, Draft, Path, Planned, Result, Schema, Stored, Value};

use crate::lifecycle::inputs::{Immutables, Proposal, fill_unknowns, overlay, propose};
use crate::lifecycle::ownership::Pending;
use crate::lifecycle::private::Private;
use crate::lifecycle::state::{Controls, Record, State};
use crate::lifecycle::succession::name_digest;
use crate::lifecycle::update::only_lifts_a_guard;
use crate::lifecycle::{Context, Resource, Session, checks, rotation};
use guard::Origin;
pub use guard::with_way_out;

pub struct Planner<'a, R> {
    schema: &'a Block,
    config: &'a Value,
    /// For what the plan must know.
    cx: &'a Context<'a>,
    /// For checks that it can do without.
    optional: Context<'a>,
    resource: PhantomData<fn() -> R>,
}

impl<'a, R: Resource> Planner<'a, R> {
    pub fn new(schema: &'a Block, config: &'a Value, call: &'a Call<Session>, cx: &'a Context<'a>) -> Self {
        Self { schema, config, cx, optional: Context::for_plan(call, R::TYPE), resource: PhantomData }
    }

    pub async fn create(&self) -> Result<Planned> {
        let mut planned = self.fresh();
        let may_rotate = self.announce_rotation_by_resume(&planned).await;
        self.cx.succession().prepare_create::<R>(&planned, may_rotate);
        let (findings, may_resume) =
            futures::join!(self.check_online(None, &planned), self.announce_takeover(&planned));
        // An apply plans again, and stops if a known value has become unknown. So it takes over only if its plan could.
        if may_resume {
            planned.mark_unknown(Record::DRIFT);
        }
        self.enforce(findings?, Origin::Configuration)?;
        let successor = Private::Successor {
            immutables: Immutables::of(R::block(), &planned.0).fingerprint(),
            allow_replace: planned.is(Controls::ALLOW_REPLACE),
            force_destroy: planned.is(Controls::FORCE_DESTROY),
            name: name_digest::<R>(&planned),
            may_rotate,
            is_name_unknown: !self.knows_name(),
        };
        Ok(Planned { stored: successor.store(planned), requires_replace: Vec::new() })
    }

    pub async fn update(&self, stored: &State, private: Vec<u8>) -> Result<Planned> {
        let prior = &stored.restated::<R>(self.config);
        let is_missing = prior.pending() == Some(Pending::Cleanup);
        if is_missing && self.may_start_afresh(prior) {
            return Ok(self.replacement(vec![Record::ID.into()]));
        }
        let (mut planned, before) = self.propose_update(prior, &stored.0).await?;
        let foreseen = self.foresee(&mut planned);
        let is_as_applied = private == Private::applied::<R>(&planned).encode();
        let origin = if is_as_applied { Origin::Outside } else { Origin::Configuration };
        let draft = planned.draft::<R>(self.config);
        let requires_replace = self.guard(prior, &planned, &before, draft.value(), origin)?;
        let resource = R::decode(&before)?;
        if !requires_replace.is_empty() {
            self.announce_replacement(prior, &resource, &planned).await;
            return Ok(self.replacement(requires_replace));
        }
        if is_missing {
            self.announce_missing(prior);
        }
        let changed =
            |name: &str| self.schema.field(name).is_some_and(|f| !f.same(before.get(name), draft.value().get(name)));
        for field in &R::Outputs::block().fields {
            let follows_change = field.behaviour.follows.iter().any(|input| changed(input));
            planned.0.set(field.name, if follows_change { Value::Unknown } else { prior.0.get(field.name).clone() });
        }
        planned.0.extend(foreseen.clone());
        let differs =
            self.schema.fields.iter().any(|field| !field.same(prior.0.get(field.name), planned.0.get(field.name)));
        let respelled = self.schema.inputs().any(|field| prior.0.get(field.name) != planned.0.get(field.name));
        let secrets = self.compare_secrets(&draft).await?;
        if differs || respelled || secrets.may_change() {
            let mut findings = resource.review(&Draft::new(prior.0.clone()), &draft);
            let losses = resource.losses(&draft, &self.optional).await.unwrap_or_default();
            findings.add(checks::guard_losses::<R>(prior, losses));
            if !findings.has_errors() {
                findings.add(self.check_online(Some(&resource), &planned).await?);
            }
            findings.add(rotation::of_update(&prior.subject::<R>(), secrets.changed()));
            // No digest covers a write-only input, so one that differs counts as an edit to the configuration.
            self.enforce(findings, if secrets.changed().is_empty() { origin } else { Origin::Configuration })?;
            leave_open::<R>(prior, &mut planned, &secrets);
            planned.0.extend(foreseen);
        }
        Ok(Planned { stored: Stored { state: planned.0, private }, requires_replace })
    }

    /// The plan of something that does not exist yet.
    fn fresh(&self) -> State {
        let nothing = Proposal { stated: &Value::Null, effective: &Value::Null, unclaimed: &BTreeSet::new() };
        let mut planned = State(propose(self.schema, self.config, nothing).0);
        R::Outputs::block().fields.iter().for_each(|field| planned.0.set(field.name, Value::Unknown));
        let foreseen = self.foresee(&mut planned);
        planned.0.extend(foreseen);
        planned.mark_unknown(Record::ID);
        planned.mark_unknown(Record::PROVISIONED);
        planned.mark_unknown(Record::OWNERSHIP);
        planned.record(Record::SECRETS_REVISION, &Some(1));
        planned
    }

    fn replacement(&self, requires_replace: Vec<Path>) -> Planned {
        Planned { stored: Stored { state: self.fresh().0, private: Vec::new() }, requires_replace }
    }

    /// Fills in the `computed` inputs that the resource can foresee, and gives the outputs that it can.
    fn foresee(&self, planned: &mut State) -> Value {
        let mut draft = Draft::<R>::new(planned.effective(R::block()));
        let outputs = Value::from(R::foresee(&mut draft));
        let open = planned.0.clone();
        planned.resolve_inputs(R::block(), draft.value());
        // What the configuration itself leaves unknown is not the resource's to choose.
        let chosen = planned.0.clone();
        fill_unknowns(self.config, &mut planned.0, &open);
        match outputs {
            // Nor can outputs be foreseen from such a choice.
            Value::Map(outputs) if chosen != planned.0 => {
                outputs.into_keys().map(|name| (name, Value::Unknown)).collect()
            }
            Value::Unknown => {
                R::Outputs::block().fields.iter().map(|field| (field.name.into(), Value::Unknown)).collect()
            }
            outputs => outputs,
        }
    }

    /// Whether the configuration's attributes that name the resource are known, or left out.
    fn knows_name(&self) -> bool {
        R::block().identity().all(|field| self.config.get(field.name).is_known())
    }

    /// The inputs, if all that the user gave is known. `computed` ones that apply will choose are `None`.
    fn known(&self, planned: &State) -> Option<R> {
        let usable = self.config.is_known() && self.cx.is_configured();
        usable.then(|| R::decode(&planned.draft::<R>(self.config).value().without_unknowns()).ok()).flatten()
    }

    /// The planned state without its outputs, and the inputs that it starts from. `stated` is the entry as the CLI has it.
    async fn propose_update(&self, prior: &State, stated: &Value) -> Result<(State, Value)> {
        let mut before = prior.effective(R::block());
        let mut unclaimed: BTreeSet<_> = prior.inherited().into_keys().collect();
        unclaimed.extend((prior.pending() == Some(Pending::Import)).then(String::new));
        let plan = |effective: &Value, unclaimed: &BTreeSet<String>| {
            propose(self.schema, self.config, Proposal { stated, effective, unclaimed })
        };
        let mut proposed = plan(&before, &unclaimed);
        if prior.ownership().is_imported() && self.adopt(prior, &proposed.0, &mut before, &mut unclaimed).await? {
            proposed = plan(&before, &unclaimed);
        }
        let mut planned = prior.clone();
        planned.0.extend(proposed.0);
        planned.record(Record::INHERITED, &proposed.1);
        if !unclaimed.is_empty() && !self.config.is_known() {
            // Whatever is unknown may turn out to be null, and so to stay inherited.
            planned.mark_unknown(Record::INHERITED);
            before = overlay(R::block(), &before, &proposed.1);
        }
        planned.record(Record::DRIFT, &Vec::new());
        planned.set_pending(None);
        Ok((planned, before))
    }

    /// Warns of the Secrets that a create rewrites if it goes on with this state's unfinished objects, and says whether
    /// it may rewrite any.
    async fn announce_rotation_by_resume(&self, planned: &State) -> bool {
        if self.cx.succession().earlier_attempt::<R>(planned).is_none() {
            return false;
        }
        let Some(resource) = self.known(planned) else { return true };
        self.announce_rotation(&resource, planned).await
    }

    /// Says whether it has warned.
    async fn announce_rotation(&self, resource: &R, planned: &State) -> bool {
        let changed = resource.changed_secrets(&self.optional).await.unwrap_or_default();
        self.cx.report(rotation::of_resume(&planned.subject::<R>(), &changed));
        !changed.is_empty()
    }

    async fn compare_secrets(&self, draft: &Draft<R>) -> Result<Secrets> {
        match draft.complete() {
            _ if !R::block().has_secrets() => Ok(Secrets::Changed(Vec::new())),
            Ok(resource) if self.cx.is_configured() => Ok(Secrets::Changed(resource.changed_secrets(self.cx).await?)),
            _ => Ok(Secrets::Unknown),
        }
    }

    async fn check_online(&self, prior: Option<&R>, planned: &State) -> Result<Diagnostics> {
        let Some(next) = self.known(planned) else {
            let probed = R::probe(&planned.draft(self.config), &self.optional).await;
            return Ok(probed.unwrap_or_default());
        };
        checks::online(prior, &next, planned, &self.optional).await
    }
}

/// How the write-only inputs compare with the Secrets that they were written to.
enum Secrets {
    Changed(Vec<String>),
    Unknown,
}

impl Secrets {
    fn changed(&self) -> &[String] {
        if let Self::Changed(changed) = self { changed } else { &[] }
    }

    fn may_change(&self) -> bool {
        matches!(self, Self::Unknown) || !self.changed().is_empty()
    }
}

/// Marks as unknown what any update may set.
fn leave_open<R: Resource>(prior: &State, planned: &mut State, secrets: &Secrets) {
    let followers_may_change = if R::REPAIR_KEEPS_OUTPUTS { prior.pending().is_some() } else { prior.is_unsettled() };
    for field in &R::Outputs::block().fields {
        let unset = prior.0.get(field.name).is_null();
        if (unset && (field.behaviour.late || prior.is_unsettled()))
            || (followers_may_change && !field.behaviour.follows.is_empty())
        {
            planned.0.set(field.name, Value::Unknown);
        }
    }
    // Whatever is looked up by ID must wait until the create has finished.
    if prior.ownership().is_creating() {
        planned.mark_unknown(Record::ID);
    }
    if secrets.may_change() {
        planned.mark_unknown(Record::SECRETS_REVISION);
    }
    // Such an apply succeeds even if the resource stays unfinished.
    if only_lifts_a_guard::<R>(prior, planned) {
        planned.mark_unknown(Record::OWNERSHIP);
        planned.mark_unknown(Record::PROVISIONED);
        planned.mark_unknown(Record::DRIFT);
    }
}
