//! Linking the two halves of a replacement.
//!
//! The CLI sends a replacement as a delete and a create, in either order, and tells neither about the other. Nor does
//! it say which state a call belongs to. So the calls of one run leave notes for one another here.

mod ticket;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tfplugin::Value;
use tokio::sync::watch;
use tokio::time::timeout;
use uuid::Uuid;

use super::Definition;
use super::decision::Consents;
use super::inputs::digest;
use super::state::{Record, State};
use crate::kubernetes::Object;
use crate::values::find;

/// In one destroy, the delete of a resource may begin a moment after that of its deposed predecessor.
const HEAD_START: Duration = Duration::from_secs(5);

/// What one process of the provider knows of the run that it serves.
pub struct Succession {
    /// Tells this process from the others of the run: the plan and the apply each have their own.
    pub process: String,
    notes: Mutex<Notes>,
    /// For each type of resource, who in this run allows its deposed entries to be deleted.
    consents: watch::Sender<BTreeMap<&'static str, Consents>>,
    /// The UIDs of the main objects whose destroy this process has planned.
    doomed: watch::Sender<BTreeSet<String>>,
}

#[derive(Default)]
struct Notes {
    /// The entries that a refresh found unfinished or without their main object, and the ID of the create of each.
    unsettled: BTreeMap<Identity, String>,
    /// The entries that a delete has left to the create that follows.
    handed_on: BTreeMap<Identity, State>,
    /// The entries whose Secrets the create that follows may rewrite.
    rotating: BTreeSet<Identity>,
    /// The `id` of each resource that this run has created, and the ID of its create.
    created: BTreeMap<Identity, (Value, Option<String>)>,
    has_refreshed: bool,
}

/// A resource's type, and the values of the attributes that name it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Identity(&'static str, Vec<Value>);

impl Identity {
    fn of<R: Definition>(state: &State) -> Self {
        Self(R::TYPE, R::block().identity().map(|field| field.canonical(state.0.get(field.name))).collect())
    }

    /// The note on the resource that this one, of a planned create, names. An attribute that the apply has yet to
    /// choose, such as a derived `infra_id`, matches any value.
    fn find<'a, T>(&self, notes: &'a BTreeMap<Self, T>) -> Option<(&'a Self, &'a T)> {
        let agree = |(ours, theirs): (&Value, &Value)| ours == theirs || !ours.is_known();
        let may_be_it = |(other, _): &(&Self, &T)| other.0 == self.0 && self.1.iter().zip(&other.1).all(agree);
        notes.iter().find(may_be_it)
    }
}

impl Succession {
    pub fn new() -> Self {
        Self {
            process: Uuid::new_v4().to_string(),
            notes: Mutex::default(),
            consents: watch::Sender::default(),
            doomed: watch::Sender::default(),
        }
    }

    /// Notes that this run's state holds the objects of the create `attempt`, which a create may have to go on with.
    pub fn note_unsettled<R: Definition>(&self, entry: &State, attempt: String) {
        self.notes().unsettled.insert(Identity::of::<R>(entry), attempt);
    }

    /// Passes what the refresh noted on to the apply, where a create that comes before its delete has no other proof.
    pub fn prepare_create<R: Definition>(&self, planned: &State, may_rotate: bool) {
        if let Some((_, attempt)) = Identity::of::<R>(planned).find(&self.notes().unsettled) {
            ticket::issue::<R>(planned, attempt, may_rotate);
        }
    }

    /// The CLI makes an ordinary plan before that of a destroy, and no apply will follow the ordinary one.
    pub fn cancel_create<R: Definition>(&self, entry: &State) {
        ticket::revoke::<R>(entry);
    }

    /// The ID of the earlier create that `planned` succeeds in this run's own state.
    pub fn earlier_attempt<R: Definition>(&self, planned: &State) -> Option<String> {
        let (notes, identity) = (self.notes(), Identity::of::<R>(planned));
        let handed_on = identity.find(&notes.handed_on).and_then(|(_, entry)| entry.ownership().attempt);
        let noted = handed_on.or_else(|| identity.find(&notes.unsettled).map(|(_, attempt)| attempt.clone()));
        noted.or_else(|| Some(ticket::read::<R>(planned)?.attempt))
    }

    pub fn permit_rotation<R: Definition>(&self, entry: &State) {
        self.notes().rotating.insert(Identity::of::<R>(entry));
    }

    /// Whether the plan has said that `planned` may rewrite a Secret of the create that it succeeds.
    pub fn permits_rotation<R: Definition>(&self, planned: &State) -> bool {
        let is_noted = self.notes().rotating.contains(&Identity::of::<R>(planned));
        is_noted || ticket::read::<R>(planned).is_some_and(|ticket| ticket.may_rotate)
    }

    pub fn hand_on<R: Definition>(&self, entry: State) {
        self.notes().handed_on.insert(Identity::of::<R>(&entry), entry);
    }

    /// Uses up the notes for a create, and gives the entry that the CLI has dropped to make way for it, if there is one.
    pub fn begin_create<R: Definition>(&self, planned: &State) -> Option<State> {
        ticket::revoke::<R>(planned);
        let mut notes = self.notes();
        let identity = Identity::of::<R>(planned).find(&notes.handed_on)?.0.clone();
        notes.handed_on.remove(&identity)
    }

    pub fn note_created<R: Definition>(&self, entry: &State) {
        let made = (entry.0.get(Record::ID.name()).clone(), entry.ownership().attempt);
        self.notes().created.insert(Identity::of::<R>(entry), made);
    }

    pub fn note_refresh(&self) {
        self.notes().has_refreshed = true;
    }

    /// Whether this run has created another resource of the same name and ID, which then has the entry's objects.
    pub fn is_superseded<R: Definition>(&self, entry: &State) -> bool {
        let identity = Identity::of::<R>(entry);
        let took_its_place = |(id, attempt): &(Value, Option<String>)| {
            id == entry.0.get(Record::ID.name()) && *attempt != entry.ownership().attempt
        };
        !identity.1.is_empty() && self.notes().created.get(&identity).is_some_and(took_its_place)
    }

    /// Whether the entry whose destroy the process `planned_by` has planned is a deposed one. The CLI plans the delete of
    /// those again while it applies. Only `terraform test` has one process plan and apply everything, and that process
    /// has also refreshed or created the entry.
    pub fn is_deposed(&self, entry: &State, planned_by: &str) -> bool {
        let (notes, attempt) = (self.notes(), entry.ownership().attempt);
        planned_by == self.process && !notes.has_refreshed && !notes.created.values().any(|(_, made)| *made == attempt)
    }

    /// Notes whether `entry` allows the deposed entry to go whose place it may have taken.
    pub fn note_consent<R: Definition>(&self, entry: &State, is_given: bool) {
        self.consents.send_modify(|all| {
            let Consents { given, withheld } = all.entry(R::TYPE).or_default();
            if is_given { given } else { withheld }.insert(entry.subject::<R>());
        });
    }

    /// What the resources of a type have said, once that permits the delete of a deposed entry or nothing more is due.
    pub async fn consents<R: Definition>(&self, successors: &BTreeSet<String>) -> Consents {
        let mut consents = self.consents.subscribe();
        let permit = |all: &BTreeMap<_, Consents>| all.get(R::TYPE).is_some_and(|it| it.permit(successors));
        let _ = timeout(HEAD_START, consents.wait_for(permit)).await;
        consents.borrow().get(R::TYPE).cloned().unwrap_or_default()
    }

    pub fn note_doomed(&self, entry: &State) {
        self.doomed.send_modify(|uids| uids.extend(entry.ownership().uid));
    }

    /// Whether this plan destroys the object, or an object that owns it.
    pub fn is_doomed(&self, object: &Object) -> bool {
        is_among(object, &self.doomed.borrow())
    }

    /// Returns once this plan destroys all of `objects`, or `limit` has passed.
    pub async fn wait_until_doomed(&self, objects: &[Object], limit: Duration) {
        let mut doomed = self.doomed.subscribe();
        let _ = timeout(limit, doomed.wait_for(|uids| objects.iter().all(|object| is_among(object, uids)))).await;
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_among(object: &Object, uids: &BTreeSet<String>) -> bool {
    let owners = object.items("metadata.ownerReferences").iter().filter_map(|owner| find(owner, "uid").as_str());
    owners.chain(object.uid()).any(|uid| uids.contains(uid))
}

/// A text that is the same for two entries of a type exactly if they name the same object.
pub fn name_digest<R: Definition>(entry: &State) -> String {
    digest(&Value::List(Identity::of::<R>(entry).1))
}
