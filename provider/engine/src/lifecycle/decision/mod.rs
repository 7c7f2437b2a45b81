//! The one place that decides what may happen to a resource's objects.
//!
//! [`decide`] is a pure function of what the state holds, what was found, the guards and the intent. The refresh, the
//! plan, the create, the update and the delete each ask it, and do as it says.

mod refusal;
#[cfg(test)]
mod tests;

pub use refusal::Refusal;

use super::ownership::{Found, Leftover, Marks, Ownership, Pending, Progress};

/// Everything that a decision depends on, besides the intent.
#[derive(Clone, Copy, Debug)]
pub struct Situation<'a> {
    /// What the state holds. For a create, that is only the create's own ID.
    pub entry: &'a Ownership,
    pub found: &'a Found,
    /// Whether `found` comes from another cluster or subscription than the state names, which the user has allowed.
    pub moved: bool,
    pub guards: Guards,
}

/// The settings that protect a resource, or lift its protection.
#[derive(Clone, Copy, Debug, Default)]
pub struct Guards {
    /// The resource holds data or grants access, and `allow_replace` is not set.
    pub forbid_replace: bool,
    pub deletion_protection: bool,
    pub force_destroy: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent<'a> {
    /// A refresh.
    Read,
    /// `succeeds` is the ID of an earlier create that this run's own state is known to hold.
    Create {
        succeeds: Option<&'a str>,
    },
    /// A create has ended unfinished. `refused` says that no request of it is still under way.
    GiveUp {
        refused: bool,
    },
    /// `loses_parts` says that the change deletes something precious, such as a pool with nodes.
    Update {
        loses_parts: bool,
    },
    Delete(Cause),
}

/// Why a resource is to be deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A destroy, or the removal of the resource's block.
    Destroy,
    /// A replacement that deletes first, and whose create will have the same immutable settings.
    Retry,
    /// Any other replacement.
    Replacement,
    /// A replacement that creates first, and whose create has taken these very objects.
    Superseded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The objects are the entry's. It stays in the state, and an update may write them.
    Keep,
    /// The entry stays in the state for the sake of its parts, and waits for its main object to come back.
    KeepLeftovers,
    /// The entry leaves the state, and nothing is touched: nothing is left that it must answer for.
    Forget,
    /// The entry leaves the state, and nothing is touched: the object of its name is somebody else's.
    Disown,
    /// Make the objects. Any parts that are there already are taken over once the main object is ours.
    Create,
    /// Write to an object that is nobody's to create.
    Adjust,
    /// Go on with the objects of an earlier create.
    Resume,
    /// The same, but only if the run that began that create is no longer alive.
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

/// What the entry has to do with what was found.
#[derive(Clone, Copy)]
enum Relation<'a> {
    Gone,
    Foreign,
    Leftovers,
    /// An object that is nobody's counts as the entry's, and has no marks.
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
        // The request that makes the main object may yet take effect.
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
    let (is_precious, is_going_anyway) = match relation {
        _ if cause == Cause::Superseded => return Decision::Forget,
        Relation::Gone => return Decision::Forget,
        Relation::Foreign => return Decision::Disown,
        // Replacing an unfinished create by an equal one is only its continuation.
        Relation::Ours(marks) if cause == Cause::Retry && entry.is_creating() && !is_terminating(marks) => {
            return Decision::HandOn;
        }
        Relation::Ours(marks) => (true, is_terminating(marks)),
        Relation::Leftovers => (!entry.never_had_main(), false),
    };
    // A retry's plan promised to resume the object, or to clear away what was left of it. That no longer holds.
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

/// [`decide`], for a plan: it takes the objects to be as the last refresh found them.
pub fn decide_from_state(entry: &Ownership, guards: Guards, intent: Intent) -> Decision {
    let found = match entry.pending {
        Some(Pending::Cleanup) => Found::Leftovers(vec![Leftover::Incidental]),
        _ => Found::Unowned,
    };
    decide(Situation { entry, found: &found, moved: false, guards }, intent)
}
