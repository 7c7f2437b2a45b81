//! The one place that decides what may happen to a resource's objects.
//!
//! [`decide`] is a pure function of what the state holds, what was found, the guards and the intent. The refresh, the
//! plan, the create, the update and the delete each ask it, and do as it says. An *entry* is one resource's record in
//! the caller's state.

mod refusal;
#[cfg(test)]
mod tests;

pub use refusal::Refusal;

use super::{Found, Leftover, Marks, Ownership, Pending, Progress};

/// Everything that a decision depends on, besides the intent.
#[derive(Clone, Copy, Debug)]
pub struct Situation<'a> {
    /// What the entry knows of its objects. A create has no entry yet, so this holds only the create's own ID.
    pub entry: &'a Ownership,
    pub found: &'a Found,
    /// Whether `found` is in another cluster or subscription than the entry was written against. That happens only
    /// under `allow_cluster_change`.
    pub moved: bool,
    pub guards: Guards,
}

/// The settings that protect a resource, or lift its protection.
#[derive(Clone, Copy, Debug, Default)]
pub struct Guards {
    /// Set if the resource holds data or grants access, and `allow_replace` is not on.
    pub forbid_replace: bool,
    pub deletion_protection: bool,
    pub force_destroy: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent<'a> {
    /// A refresh.
    Read,
    /// `succeeds` is the ID of an earlier create that the caller's own state holds. The new create may resume it.
    Create {
        succeeds: Option<&'a str>,
    },
    /// A create has ended unfinished, and is tidying up. `refused` is true if the API answered with an error. It is
    /// false after a timeout or an interrupt, when a request may still take effect.
    GiveUp {
        refused: bool,
    },
    /// `loses_parts` says that the change deletes something that cannot be brought back, such as a pool with nodes.
    Update {
        loses_parts: bool,
    },
    Delete(Cause),
}

/// Why a resource is to be deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The user wants the resource gone, and nothing takes its place.
    Destroy,
    /// A replacement that deletes first, and then creates the resource with the same immutable settings. This is how a
    /// front end retries a create that failed.
    Retry,
    /// Any other replacement.
    Replacement,
    /// A replacement that created first. The new resource has taken over these very objects, so they must stay.
    Superseded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The objects belong to the entry. The entry stays in the state, and an update may write the objects.
    Keep,
    /// The main object is missing, but parts such as keys remain. The entry stays in the state, so that the parts are
    /// not orphaned and a restore of the main object is recognised.
    KeepLeftovers,
    /// The entry leaves the state, and nothing is touched, because none of its objects is left.
    Forget,
    /// The entry leaves the state, and nothing is touched, because the object that has its name is somebody else's.
    Disown,
    /// Make the objects. Parts that exist already are taken over, but only once the main object has been made.
    Create,
    /// Patch an object that the provider never creates or deletes, such as the cluster's IngressController.
    Adjust,
    /// Go on with the objects of an earlier, unfinished create.
    Resume,
    /// Like [`Self::Resume`], but first make sure that the run which began the earlier create is no longer alive.
    ResumeIfAbandoned,
    /// Mark the unfinished object as held by this state, so that no other state resumes it.
    Hold,
    /// Delete nothing, and leave the objects to the create that follows.
    HandOn,
    Delete,
    /// Delete, unless something still uses the resource.
    DeleteIfUnused,
    Refuse(Refusal),
}

/// How what was found relates to the entry.
#[derive(Clone, Copy)]
enum Relation<'a> {
    Gone,
    Foreign,
    Leftovers,
    /// The main object is the entry's, and has these marks. [`Found::Unowned`] counts as ours too, and has no marks.
    Ours(Option<&'a Marks>),
}

pub fn decide(situation: Situation, intent: Intent) -> Decision {
    let relation = relation(situation);
    match intent {
        Intent::Read => match relation {
            Relation::Gone => Decision::Forget,
            Relation::Foreign => Decision::Disown,
            Relation::Leftovers => Decision::KeepLeftovers,
            Relation::Ours(_) => Decision::Keep,
        },
        Intent::Create { succeeds } => create(situation.found, succeeds),
        Intent::GiveUp { refused } => give_up(relation, refused),
        Intent::Update { loses_parts } => update(relation, situation.guards, loses_parts),
        Intent::Delete(cause) => delete(relation, situation, cause),
    }
}

fn relation(Situation { entry, found, moved, .. }: Situation<'_>) -> Relation<'_> {
    match found {
        Found::Unowned => Relation::Ours(None),
        Found::Object(marks) if entry.owns(marks, moved) => Relation::Ours(Some(marks)),
        Found::Object(_) => Relation::Foreign,
        Found::Leftovers(parts) if parts.iter().any(|part| entry.owns_leftover(part)) => Relation::Leftovers,
        Found::Leftovers(_) | Found::Nothing => Relation::Gone,
    }
}

fn create(found: &Found, succeeds: Option<&str>) -> Decision {
    let served_another_object = |part: &Leftover| matches!(part, Leftover::MadeBy(id) if Some(&**id) != succeeds);
    match found {
        Found::Leftovers(parts) if parts.iter().any(served_another_object) => Decision::Refuse(Refusal::OthersParts),
        Found::Nothing | Found::Leftovers(_) => Decision::Create,
        Found::Unowned => Decision::Adjust,
        Found::Object(marks) if marks.terminating.is_some() => Decision::Refuse(Refusal::Terminating),
        Found::Object(marks) => match marks.progress {
            Progress::Finished => Decision::Refuse(Refusal::Exists),
            _ if succeeds.is_some() && succeeds == marks.attempt.as_deref() => Decision::Resume,
            Progress::Held => Decision::Refuse(Refusal::Held),
            Progress::Unfinished => Decision::ResumeIfAbandoned,
        },
    }
}

fn give_up(relation: Relation, refused: bool) -> Decision {
    match relation {
        Relation::Ours(Some(_)) => Decision::Hold,
        Relation::Ours(None) => Decision::Keep,
        Relation::Foreign => Decision::Disown,
        // After a timeout or an interrupt, the request that makes the main object may still take effect.
        Relation::Gone | Relation::Leftovers if !refused => Decision::Keep,
        Relation::Gone => Decision::Forget,
        Relation::Leftovers => Decision::Delete,
    }
}

fn update(relation: Relation, guards: Guards, loses_parts: bool) -> Decision {
    match relation {
        Relation::Gone | Relation::Foreign => Decision::Refuse(Refusal::Vanished),
        Relation::Leftovers => Decision::Refuse(Refusal::MainMissing),
        Relation::Ours(marks) if is_terminating(marks) => Decision::Refuse(Refusal::Terminating),
        Relation::Ours(_) if loses_parts && guards.deletion_protection => Decision::Refuse(Refusal::Protected),
        Relation::Ours(_) => Decision::Keep,
    }
}

fn delete(relation: Relation, Situation { entry, guards, .. }: Situation, cause: Cause) -> Decision {
    // `is_precious` is false only for the parts of a create that never made its main object: nothing can have used those.
    let (is_precious, is_going_anyway) = match relation {
        _ if cause == Cause::Superseded => return Decision::Forget,
        Relation::Gone => return Decision::Forget,
        Relation::Foreign => return Decision::Disown,
        // To delete an unfinished object and make an equal one would only lose its progress, so the next create resumes
        // it.
        Relation::Ours(marks) if cause == Cause::Retry && entry.is_creating() && !is_terminating(marks) => {
            return Decision::HandOn;
        }
        Relation::Ours(marks) => (true, is_terminating(marks)),
        Relation::Leftovers => (!entry.never_had_main(), false),
    };
    // Refuse a retry whose plan is out of date. Either the plan was to clear away leftovers and the main object has
    // been restored since, or the plan was to resume the main object and that object has gone since.
    let outdated_plan = match (relation, entry.pending) {
        (Relation::Ours(Some(_)), Some(Pending::Cleanup)) => Some(Refusal::Returned),
        (Relation::Leftovers, Some(Pending::Create)) if is_precious => Some(Refusal::Vanished),
        _ => None,
    };
    if let Some(refusal) = outdated_plan.filter(|_| cause == Cause::Retry) {
        Decision::Refuse(refusal)
    } else if is_precious && guards.deletion_protection {
        Decision::Refuse(Refusal::Protected)
    } else if is_precious && guards.forbid_replace && cause != Cause::Destroy {
        Decision::Refuse(Refusal::Replacement)
    } else if is_going_anyway || guards.force_destroy {
        Decision::Delete
    } else {
        Decision::DeleteIfUnused
    }
}

fn is_terminating(marks: Option<&Marks>) -> bool {
    marks.is_some_and(|marks| marks.terminating.is_some())
}

/// [`decide`] without asking the API, for a plan. It assumes that the objects are as the last refresh found them.
pub fn decide_from_state(entry: &Ownership, guards: Guards, intent: Intent) -> Decision {
    let found = match entry.pending {
        Some(Pending::Cleanup) => Found::Leftovers(vec![Leftover::Incidental]),
        _ => Found::Unowned,
    };
    decide(Situation { entry, found: &found, moved: false, guards }, intent)
}
