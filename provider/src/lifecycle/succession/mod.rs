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
use super::inputs::digest;
use super::state::State;
use crate::kubernetes::Object;
use crate::values::find;

/// In one destroy, the delete of a resource may begin a moment after that of its deposed predecessor.
const HEAD_START: Duration = Duration::from_secs(5);

/// What one process of the provider knows of the run that it serves.
pub struct Succession {
    /// Tells this process from the others of the run: the plan and the apply each have their own.
    pub process: String,
    notes: Mutex<Notes>,
    /// The types of resource whose deposed entries this run may delete.
    permitted: watch::Sender<BTreeSet<&'static str>>,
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
    created: BTreeSet<Identity>,
}

/// A resource's type, and the values of the attributes that name it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Identity(&'static str, Vec<Value>);

impl Identity {
    fn of<R: Definition>(state: &State) -> Self {
        Self(R::TYPE, R::block().identity().map(|field| field.canonical(state.0.get(field.name))).collect())
    }
}

impl Succession {
    pub fn new() -> Self {
        Self {
            process: Uuid::new_v4().to_string(),
            notes: Mutex::default(),
            permitted: watch::Sender::default(),
            doomed: watch::Sender::default(),
        }
    }

    /// Notes that this run's state holds the objects of the create `attempt`, which a create may have to go on with.
    pub fn note_unsettled<R: Definition>(&self, entry: &State, attempt: String) {
        self.notes().unsettled.insert(Identity::of::<R>(entry), attempt);
    }

    /// Passes what the refresh noted on to the apply, where a create that comes before its delete has no other proof.
    pub fn prepare_create<R: Definition>(&self, planned: &State, may_rotate: bool) {
        if let Some(attempt) = self.notes().unsettled.get(&Identity::of::<R>(planned)) {
            ticket::issue::<R>(planned, attempt, may_rotate);
        }
    }

    /// The ID of the earlier create that `planned` succeeds in this run's own state.
    pub fn earlier_attempt<R: Definition>(&self, planned: &State) -> Option<String> {
        let (notes, identity) = (self.notes(), Identity::of::<R>(planned));
        let handed_on = notes.handed_on.get(&identity).and_then(|entry| entry.ownership().attempt);
        let noted = handed_on.or_else(|| notes.unsettled.get(&identity).cloned());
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
        self.notes().handed_on.remove(&Identity::of::<R>(planned))
    }

    pub fn note_created<R: Definition>(&self, entry: &State) {
        self.notes().created.insert(Identity::of::<R>(entry));
    }

    /// Whether this run has created a resource of the same name, which then has the entry's objects.
    pub fn is_superseded<R: Definition>(&self, entry: &State) -> bool {
        let identity = Identity::of::<R>(entry);
        !identity.1.is_empty() && self.notes().created.contains(&identity)
    }

    /// Notes that a resource of this type was created with `allow_replace`, was given it, or is being destroyed.
    pub fn permit_deposed<R: Definition>(&self) {
        self.permitted.send_if_modified(|types| types.insert(R::TYPE));
    }

    /// Whether a deposed entry may be deleted though it lacks `allow_replace` itself. The CLI does not say which
    /// resource has taken its place, so any resource of its type speaks for it.
    pub async fn permits_deposed<R: Definition>(&self) -> bool {
        let mut permitted = self.permitted.subscribe();
        timeout(HEAD_START, permitted.wait_for(|types| types.contains(R::TYPE))).await.is_ok()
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
