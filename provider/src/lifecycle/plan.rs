//! Planning a create or an update.

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfplugin::schema::Block;
use tfplugin::{Call, Diagnostic, Diagnostics, Draft, Path, Planned, Result, Schema, Stored, Value};

use super::inputs::{Change, Immutables, Proposal, Scope, fill_unknowns, overlay, propose, settle, union};
use super::ownership::Pending;
use super::state::{Controls, Record, State};
use super::{Context, Resource, Session, delete, refresh};

/// The private data of a create's plan. In a replacement the CLI hands it to the delete, which has no other way to
/// tell a replacement from a destroy, or to learn what will follow.
#[derive(Debug, Serialize, Deserialize)]
pub struct Successor {
    pub immutables: BTreeMap<String, Json>,
    pub allow_replace: bool,
}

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
        let planned = self.fresh();
        if let Ok(resource) = self.known(&planned) {
            self.cx.enforce(resource.preflight(None, &self.optional).await.unwrap_or_default())?;
        }
        let successor = Successor {
            immutables: Immutables::of(R::block(), &planned.0).fingerprint(),
            allow_replace: planned.is(Controls::ALLOW_REPLACE),
        };
        let private = serde_json::to_vec(&successor).unwrap_or_default();
        Ok(Planned { stored: Stored { state: planned.0, private }, requires_replace: Vec::new() })
    }

    pub async fn update(&self, prior: &State) -> Result<Planned> {
        if prior.pending() == Some(Pending::Cleanup) {
            return Ok(self.replacement(vec![Record::ID.into()]));
        }
        let (mut planned, before) = self.propose_update(prior).await?;
        let foreseen = self.foresee(&mut planned);
        let draft = planned.draft::<R>(self.config);
        let requires_replace = self.guard(prior, &planned, &before, draft.value())?;
        if !requires_replace.is_empty() {
            return Ok(self.replacement(requires_replace));
        }
        let resource = R::decode(&before)?;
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
        if differs || respelled || self.secrets_may_differ(prior, &draft).await? {
            self.cx.enforce(resource.review(&Draft::new(prior.0.clone()), &draft))?;
            self.check_online(&resource, &planned).await?;
            leave_open::<R>(prior, &mut planned);
            planned.0.extend(foreseen);
        }
        Ok(Planned { stored: Stored { state: planned.0, private: Vec::new() }, requires_replace })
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
        for name in R::block().inputs().map(|field| field.name) {
            fill_unknowns(open.get(name), planned.0.entry(name), draft.value().get(name));
        }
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

    /// The inputs, if all that the user gave is known. `computed` ones that apply will choose are `None`.
    fn known(&self, planned: &State) -> Result<R, ()> {
        let usable = self.config.is_known() && self.cx.is_configured();
        usable.then(|| R::decode(&planned.draft::<R>(self.config).value().without_unknowns()).ok()).flatten().ok_or(())
    }

    /// The planned state without its outputs, and the inputs that it starts from.
    async fn propose_update(&self, prior: &State) -> Result<(State, Value)> {
        let mut before = prior.effective(R::block());
        let mut unclaimed: BTreeSet<_> = prior.inherited().into_keys().collect();
        unclaimed.extend((prior.pending() == Some(Pending::Import)).then(String::new));
        let plan = |effective: &Value, unclaimed: &BTreeSet<String>| {
            propose(self.schema, self.config, Proposal { stated: &prior.0, effective, unclaimed })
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

    /// An import cannot know the labels of blocks, nor every immutable input that the object is consistent with.
    /// When the configuration names one, the object is read again in its light, and the plan starts from that.
    async fn adopt(
        &self,
        prior: &State,
        planned: &Value,
        before: &mut Value,
        unclaimed: &mut BTreeSet<String>,
    ) -> Result<bool> {
        let fields = || R::block().inputs().filter(|field| !field.behaviour.local);
        let labelled = fields().filter_map(|field| Some((field.name, field.labelled_block()?)));
        let listed =
            labelled.flat_map(|(name, body)| planned.get(name).entries().map(move |(label, _)| (name, label, body)));
        let blocks: Vec<_> = listed.filter(|(name, label, _)| before.get(name).get(label).is_null()).collect();
        let immutables = fields().filter(|field| field.behaviour.immutable && !field.block).map(|field| field.name);
        let is_first_plan = prior.pending() == Some(Pending::Import);
        let newly_set = |name: &&str| is_first_plan && before.get(name).is_null() && !planned.get(name).is_null();
        let attributes: Vec<_> = immutables.filter(newly_set).collect();
        if (blocks.is_empty() && attributes.is_empty()) || !self.cx.is_configured() {
            return Ok(false);
        }
        let Ok(both) = R::decode(&union(R::block(), before, &planned.without_unknowns())) else { return Ok(false) };
        let ownership = prior.ownership();
        let seen = Value::from(refresh::read(&both, &both.observe(&ownership, self.cx).await?, &ownership).inputs);
        attributes.into_iter().for_each(|name| before.set(name, seen.get(name).clone()));
        for (name, label, body) in blocks {
            let found = seen.get(name).get(label);
            if !found.is_null() {
                before.entry(name).set(label, settle(body, &Value::Null, found, Scope::Whole).0);
                unclaimed.insert(Path::from(name).key(label).to_string());
            }
        }
        Ok(true)
    }

    /// The attributes that force a replacement, or the refusal of one.
    fn guard(&self, prior: &State, planned: &State, before: &Value, after: &Value) -> Result<Vec<Path>> {
        let changes = Immutables::of(R::block(), before).changes(&Immutables::of(R::block(), after));
        // A value that is merely unknown must not cost a cluster. The plan that apply makes will know it.
        let certain = |change: &Change| change.to.is_known() || !(R::GUARDED || change.is_in_labelled_block());
        let changes: Vec<_> = changes.into_iter().filter(certain).collect();
        let permitted = !R::GUARDED || planned.is(Controls::ALLOW_REPLACE);
        let refused = changes.iter().filter(|change| !permitted || change.is_in_labelled_block());
        self.cx.enforce(refused.map(|change| refusal(change, &prior.subject::<R>())).collect())?;
        if !changes.is_empty() {
            delete::check_protection::<R>(prior)?;
        }
        Ok(changes.into_iter().map(|change| change.path).collect())
    }

    async fn secrets_may_differ(&self, prior: &State, draft: &Draft<R>) -> Result<bool> {
        match draft.complete() {
            _ if self.schema.field(Record::SECRETS_REVISION.name()).is_none() => Ok(false),
            Ok(resource) if self.cx.is_configured() => resource.secrets_differ(&prior.ownership(), self.cx).await,
            _ => Ok(true),
        }
    }

    async fn check_online(&self, prior: &R, planned: &State) -> Result<()> {
        let Ok(next) = self.known(planned) else { return Ok(()) };
        let mut findings = Diagnostics::default();
        findings.add(next.preflight(Some(prior), &self.optional).await.unwrap_or_default());
        if !planned.is(Controls::FORCE_DESTROY) {
            findings.add(prior.ensure_unused(Some(&next), &self.optional).await.unwrap_or_default());
        }
        self.cx.enforce(findings)
    }
}

/// Marks as unknown what any update may set.
fn leave_open<R: Resource>(prior: &State, planned: &mut State) {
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
    // A write-only input may differ between plan and apply, and the CLI holds the provider to a known value.
    planned.mark_unknown(Record::SECRETS_REVISION);
}

fn refusal(change: &Change, subject: &str) -> Diagnostic {
    let advice = if change.is_in_labelled_block() {
        "Add a block with a new label and the new value, and then remove this one.".to_owned()
    } else {
        format!(
            "Replacing {subject} destroys it and all that it holds. Undo the change, or set `allow_replace = true`."
        )
    };
    let detail = format!("cannot change in place, from {} to {}. {advice}", change.from.to_json(), change.to.to_json());
    Diagnostic::error("This change needs a replacement", detail).at(change.path.clone())
}
