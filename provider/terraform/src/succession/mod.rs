//! Linking the two halves of a replacement.
//!
//! The CLI sends a replacement as a delete and a create, in either order, and tells neither call about the other. Nor
//! does it say which state a call belongs to. So the calls of one run leave notes for one another here. For example,
//! the delete of an unfinished cluster notes that it has kept the objects, and the create that follows resumes them.

mod consents;
#[cfg(test)]
mod tests;
mod ticket;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use consents::Consents;
use engine::{Bookkeeping, State};
use schema::Value;
use tokio::sync::watch;
use tokio::time::timeout;
use uuid::Uuid;

use crate::digest::digest;

/// How long the delete of a deposed entry waits for consent. In a destroy, the delete of its successor, which gives
/// that consent, may begin a moment later.
const HEAD_START: Duration = Duration::from_secs(5);

/// What one process of the provider knows of the run that it serves.
pub struct Succession {
    /// A random ID of this process. The plan and the apply of one run are served by different processes.
    pub process: String,
    notes: Mutex<Notes>,
    /// For each type of resource, the resources that have given or withheld consent to the delete of its deposed
    /// entries.
    consents: watch::Sender<BTreeMap<&'static str, Consents>>,
}

#[derive(Default)]
struct Notes {
    /// The entries that a refresh found unfinished or without their main object, each with the ID of its create.
    resumable: BTreeMap<Identity, String>,
    /// The entries whose delete kept the objects, for the create that follows to resume.
    handed_on: BTreeMap<Identity, State>,
    /// The entries whose Secrets the create that follows may overwrite, because its plan warned of that.
    rotating: BTreeSet<Identity>,
    /// The `id` of each resource that this run has created, and the ID of its create.
    created: BTreeMap<Identity, (Value, Option<String>)>,
    has_refreshed: bool,
}

/// A resource's type, and the values of the attributes that name it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Identity(&'static str, Vec<Value>);

impl Identity {
    fn of(state: &State) -> Self {
        let names = state.resource_type.inputs().identity().map(|field| field.canonical(state.value.get(field.name)));
        Self(state.resource_type.name, names.collect())
    }

    /// Finds the note on the resource that has this identity. In a planned create, an attribute may be unknown, such as
    /// a derived `infra_id`. An unknown attribute matches any value.
    fn find<'a, T>(&self, notes: &'a BTreeMap<Self, T>) -> Option<(&'a Self, &'a T)> {
        let agree = |(ours, theirs): (&Value, &Value)| ours == theirs || !ours.is_known();
        let may_be_it = |(other, _): &(&Self, &T)| other.0 == self.0 && self.1.iter().zip(&other.1).all(agree);
        notes.iter().find(may_be_it)
    }
}

impl Succession {
    pub fn new() -> Self {
        Self { process: Uuid::new_v4().to_string(), notes: Mutex::default(), consents: watch::Sender::default() }
    }

    /// Notes that this run's state holds the objects of the create `attempt`, so that a create in this run may resume
    /// them.
    pub fn note_resumable(&self, entry: &State, attempt: String) {
        self.notes().resumable.insert(Identity::of(entry), attempt);
    }

    /// Writes a ticket that passes the refresh's note on to the apply. Under `create_before_destroy`, the create has no
    /// other proof that this state holds the unfinished objects.
    pub fn prepare_create(&self, planned: &State, may_rotate: bool) {
        if let Some((_, attempt)) = Identity::of(planned).find(&self.notes().resumable) {
            ticket::issue(planned, attempt, may_rotate);
        }
    }

    /// Removes the ticket when a destroy is planned. The CLI makes an ordinary plan first, which may have written a
    /// ticket that no apply will use.
    pub fn cancel_create(&self, entry: &State) {
        ticket::revoke(entry);
    }

    /// The ID of the unfinished create that this run's own state holds under the name of `planned`, if there is one.
    pub fn earlier_attempt(&self, planned: &State) -> Option<String> {
        let (notes, identity) = (self.notes(), Identity::of(planned));
        let handed_on = identity.find(&notes.handed_on).and_then(|(_, entry)| entry.ownership().attempt);
        let noted = handed_on.or_else(|| identity.find(&notes.resumable).map(|(_, attempt)| attempt.clone()));
        noted.or_else(|| Some(ticket::read(planned)?.attempt))
    }

    /// Whether this process has itself seen the entry that `planned` replaces, and so does not rely on a ticket.
    pub fn has_seen_state_of(&self, planned: &State) -> bool {
        let (notes, identity) = (self.notes(), Identity::of(planned));
        identity.find(&notes.handed_on).is_some() || identity.find(&notes.resumable).is_some()
    }

    pub fn permit_rotation(&self, entry: &State) {
        self.notes().rotating.insert(Identity::of(entry));
    }

    /// Whether the plan warned that creating `planned` may overwrite a Secret of the objects that it resumes.
    pub fn permits_rotation(&self, planned: &State) -> bool {
        let is_noted = self.notes().rotating.contains(&Identity::of(planned));
        is_noted || ticket::read(planned).is_some_and(|ticket| ticket.may_rotate)
    }

    pub fn hand_on(&self, entry: State) {
        self.notes().handed_on.insert(Identity::of(&entry), entry);
    }

    /// Removes the ticket and the note for a create that is about to begin. Returns the entry whose objects a delete
    /// has handed on to this create, if there is one.
    pub fn begin_create(&self, planned: &State) -> Option<State> {
        ticket::revoke(planned);
        let mut notes = self.notes();
        let identity = Identity::of(planned).find(&notes.handed_on)?.0.clone();
        notes.handed_on.remove(&identity)
    }

    pub fn note_created(&self, entry: &State) {
        let made = (entry.value.get(Bookkeeping::ID.name()).clone(), entry.ownership().attempt);
        self.notes().created.insert(Identity::of(entry), made);
    }

    pub fn note_refresh(&self) {
        self.notes().has_refreshed = true;
    }

    /// Whether this run has created another resource with the same name and ID as `entry`. That resource now has the
    /// entry's objects, so deleting the entry must not delete them.
    pub fn is_superseded(&self, entry: &State) -> bool {
        let identity = Identity::of(entry);
        let took_its_place = |(id, attempt): &(Value, Option<String>)| {
            id == entry.value.get(Bookkeeping::ID.name()) && *attempt != entry.ownership().attempt
        };
        !identity.1.is_empty() && self.notes().created.get(&identity).is_some_and(took_its_place)
    }

    /// Whether `entry` is a deposed entry. `planned_by` is the process that planned its destroy.
    ///
    /// The CLI plans the delete of a deposed entry again during the apply, so `planned_by` is then this process. The
    /// same is true under `terraform test`, where one process plans and applies everything. But there, this process has
    /// also refreshed or created the entry.
    pub fn is_deposed(&self, entry: &State, planned_by: &str) -> bool {
        let (notes, attempt) = (self.notes(), entry.ownership().attempt);
        planned_by == self.process && !notes.has_refreshed && !notes.created.values().any(|(_, made)| *made == attempt)
    }

    /// Notes whether `entry` consents to the delete of a deposed entry that it may have replaced.
    pub fn note_consent(&self, entry: &State, is_given: bool) {
        self.consents.send_modify(|all| {
            let Consents { given, withheld } = all.entry(entry.resource_type.name).or_default();
            if is_given { given } else { withheld }.insert(entry.subject());
        });
    }

    /// Returns the consents for the type of `deposed`. It waits until they permit the delete, or for [`HEAD_START`] at
    /// most.
    pub async fn consents(&self, deposed: &State, successors: &BTreeSet<String>) -> Consents {
        let (type_name, mut consents) = (deposed.resource_type.name, self.consents.subscribe());
        let permit = |all: &BTreeMap<_, Consents>| all.get(type_name).is_some_and(|it| it.permit(successors));
        let _ = timeout(HEAD_START, consents.wait_for(permit)).await;
        consents.borrow().get(type_name).cloned().unwrap_or_default()
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A digest that is equal for two entries of a type if, and only if, they name the same object.
pub fn name_digest(entry: &State) -> String {
    digest(&Value::List(Identity::of(entry).1))
}
