//! A table of the cases that matter, and then rules that must hold for every combination of arguments.

use super::Cause::{Destroy, Replacement, Retry, Superseded};
use super::Decision::*;
use super::*;

const OPEN: Guards = Guards { forbid_replace: false, deletion_protection: false, force_destroy: false };
const GUARDED: Guards = Guards { forbid_replace: true, ..OPEN };
const PROTECTED: Guards = Guards { deletion_protection: true, ..OPEN };
const FORCED: Guards = Guards { force_destroy: true, ..OPEN };
const NEW: Intent = Intent::Create { succeeds: None };
const CHANGE: Intent = Intent::Update { loses_parts: false };

fn id(text: &str) -> Option<String> {
    Some(text.to_owned())
}

/// An entry whose create, `ours`, made the object `uid1`.
fn made(pending: Option<Pending>) -> Ownership {
    Ownership { attempt: id("ours"), uid: id("uid1"), home: id("cluster"), pending, ..Ownership::default() }
}

fn imported(pending: Option<Pending>) -> Ownership {
    Ownership { attempt: None, lasting_id: id("cluster1"), ..made(pending) }
}

/// A create that has not made its main object.
fn starting() -> Ownership {
    Ownership { uid: None, ..made(Some(Pending::Create)) }
}

fn marks(attempt: &str, uid: &str, progress: Progress) -> Marks {
    Marks { attempt: id(attempt), uid: id(uid), progress, ..Marks::default() }
}

fn object(attempt: &str, uid: &str, progress: Progress) -> Found {
    Found::Object(marks(attempt, uid, progress))
}

fn left(part: Leftover) -> Found {
    Found::Leftovers(vec![part])
}

#[test]
fn each_case_gets_its_decision() {
    use Progress::{Finished, Held, Unfinished};
    let (finished, tainted, bereft) = (made(None), made(Some(Pending::Create)), made(Some(Pending::Cleanup)));
    let (ours, theirs) = (object("ours", "uid1", Finished), object("theirs", "uid2", Finished));
    let (our_key, their_key) = (left(Leftover::MadeBy("ours".into())), left(Leftover::MadeBy("theirs".into())));
    let restored = Found::Object(Marks { uid: id("uid2"), lasting_id: id("cluster1"), ..Marks::default() });
    let going = Found::Object(Marks { terminating: id("finalizers"), ..marks("ours", "uid1", Held) });
    let (new, import) = (starting(), imported(None));
    let own_retry = Intent::Create { succeeds: Some("earlier") };
    let (refused, cut_off) = (Intent::GiveUp { refused: true }, Intent::GiveUp { refused: false });
    let delete = Intent::Delete;
    #[rustfmt::skip]
    let cases = [
        ("a restore keeps the attempt", &finished, object("ours", "uid2", Finished), OPEN, Intent::Read, Keep),
        ("a restore ends the wait for the main object", &bereft, object("ours", "uid2", Finished), OPEN, Intent::Read, Keep),
        ("a restore keeps an imported cluster's ID", &import, restored, OPEN, Intent::Read, Keep),
        ("a namesake is not ours", &finished, theirs.clone(), OPEN, Intent::Read, Disown),
        ("a key keeps its entry in the state", &finished, our_key.clone(), OPEN, Intent::Read, KeepLeftovers),
        ("so does a key that release 0.1.0 made", &finished, left(Leftover::Named), OPEN, Intent::Read, KeepLeftovers),
        ("a namesake's key does not", &finished, their_key.clone(), OPEN, Intent::Read, Forget),
        ("a create that was resumed loses its claim", &tainted, object("theirs", "uid1", Held), OPEN, Intent::Read, Disown),

        ("a killed run's object can be resumed", &new, object("theirs", "uid2", Unfinished), OPEN, NEW, ResumeIfAbandoned),
        ("another state's cannot", &new, object("theirs", "uid2", Held), OPEN, NEW, Refuse(Refusal::Held)),
        ("this state's can", &new, object("earlier", "uid2", Held), OPEN, own_retry, Resume),
        ("proof of one create is none of another", &new, object("theirs", "uid2", Held), OPEN, own_retry, Refuse(Refusal::Held)),
        ("a finished object needs an import", &new, theirs.clone(), OPEN, NEW, Refuse(Refusal::Exists)),
        ("a key that served a cluster is not taken", &new, their_key, OPEN, NEW, Refuse(Refusal::OthersParts)),
        ("a key that never served is", &new, left(Leftover::Provisional("theirs".into())), OPEN, NEW, Create),

        ("a refused create removes its own parts", &new, left(Leftover::Provisional("ours".into())), OPEN, refused, Delete),
        ("but not those that it found", &new, left(Leftover::Named), OPEN, refused, Forget),
        ("nor any that the winner of a race uses", &new, theirs, OPEN, refused, Disown),
        ("a request that was cut off may yet land", &new, Found::Nothing, OPEN, cut_off, Keep),
        ("an unfinished object is marked as held", &new, object("ours", "uid1", Unfinished), OPEN, cut_off, Hold),

        ("an update does not make a cluster anew", &bereft, our_key.clone(), OPEN, CHANGE, Refuse(Refusal::MainMissing)),
        ("protection covers pools", &finished, ours.clone(), PROTECTED, Intent::Update { loses_parts: true }, Refuse(Refusal::Protected)),
        ("but allows other changes", &finished, ours.clone(), PROTECTED, CHANGE, Keep),

        ("a destroy needs no allow_replace", &finished, ours.clone(), GUARDED, delete(Destroy), DeleteIfUnused),
        ("force skips the check for users", &finished, ours.clone(), FORCED, delete(Destroy), Delete),
        ("-replace needs permission", &finished, ours.clone(), GUARDED, delete(Retry), Refuse(Refusal::Replacement)),
        ("a retry deletes nothing, even if protected", &tainted, object("ours", "uid1", Held), PROTECTED, delete(Retry), HandOn),
        ("nor if the create has finished since", &tainted, ours.clone(), OPEN, delete(Retry), HandOn),
        ("a retry cannot resume what is going", &tainted, going, OPEN, delete(Retry), Delete),
        ("a renamed tainted cluster needs permission", &tainted, ours.clone(), GUARDED, delete(Replacement), Refuse(Refusal::Replacement)),
        ("a key is protected without its cluster", &bereft, our_key.clone(), PROTECTED, delete(Destroy), Refuse(Refusal::Protected)),
        ("and is not made anew unasked", &bereft, our_key.clone(), GUARDED, delete(Replacement), Refuse(Refusal::Replacement)),
        ("a plan to start afresh spares what was restored since", &bereft, object("ours", "uid2", Finished), OPEN, delete(Retry), Refuse(Refusal::Returned)),
        ("a plan to resume deletes no key if the cluster has gone since", &tainted, our_key.clone(), OPEN, delete(Retry), Refuse(Refusal::Vanished)),
        ("leftovers may be in use", &bereft, our_key, OPEN, delete(Replacement), DeleteIfUnused),
        ("parts that never served need no permission", &new, left(Leftover::Provisional("ours".into())), PROTECTED, delete(Retry), DeleteIfUnused),
        ("what the successor took stays", &finished, Found::Unowned, OPEN, delete(Superseded), Forget),
    ];
    for (reason, entry, found, guards, intent, expected) in cases {
        assert_eq!(decide(Situation { entry, found: &found, moved: false, guards }, intent), expected, "{reason}");
    }
}

#[test]
fn in_another_cluster_or_subscription_a_name_is_no_proof() {
    let azure_import = Ownership { uid: None, lasting_id: None, ..imported(None) };
    let unmarked = Found::Object(Marks { unmarked: true, ..Marks::default() });
    for (entry, found) in [(azure_import, Found::Object(Marks::default())), (made(None), unmarked)] {
        let read = |moved| decide(Situation { entry: &entry, found: &found, moved, guards: OPEN }, Intent::Read);
        assert_eq!((read(false), read(true)), (Keep, Disown));
    }
}

#[test]
fn an_azure_import_does_not_own_what_a_later_create_made_under_its_name() {
    let entry = Ownership { resumes: id("earlier"), uid: None, lasting_id: None, ..imported(None) };
    for (attempt, expected) in [(id("earlier"), Keep), (None, Keep), (id("theirs"), Disown)] {
        let found = Found::Object(Marks { attempt, ..Marks::default() });
        assert_eq!(
            decide(Situation { entry: &entry, found: &found, moved: false, guards: OPEN }, Intent::Read),
            expected
        );
    }
}

/// Calls `check` with every combination of entry, finding, place, guards and intent.
fn for_every_combination(check: impl Fn(Situation, Intent, Decision) -> bool) {
    let pendings = [None, Some(Pending::Create), Some(Pending::Update), Some(Pending::Cleanup)];
    let mut entries = Vec::from(pendings.map(made));
    entries.extend([None, Some(Pending::Update), Some(Pending::Import), Some(Pending::Cleanup)].map(imported));
    entries.extend([starting(), Ownership { resumes: id("earlier"), ..starting() }]);

    let mut findings = vec![Found::Nothing, Found::Unowned, left(Leftover::Named), left(Leftover::Incidental)];
    for attempt in ["ours", "earlier", "theirs"] {
        findings.extend([Leftover::MadeBy, Leftover::Provisional].map(|origin| left(origin(attempt.into()))));
        for (uid, terminating) in [("uid1", None), ("uid2", None), ("uid1", id("held")), ("uid2", id("held"))] {
            let at =
                |progress| Found::Object(Marks { terminating: terminating.clone(), ..marks(attempt, uid, progress) });
            findings.extend([Progress::Finished, Progress::Unfinished, Progress::Held].map(at));
        }
    }

    let mut intents = vec![Intent::Read, NEW, Intent::Create { succeeds: Some("earlier") }];
    intents.extend([false, true].map(|refused| Intent::GiveUp { refused }));
    intents.extend([false, true].map(|loses_parts| Intent::Update { loses_parts }));
    intents.extend([Destroy, Retry, Replacement, Superseded].map(Intent::Delete));

    for (entry, found) in entries.iter().flat_map(|entry| findings.iter().map(move |found| (entry, found))) {
        for (switches, &intent) in (0..16).flat_map(|switches| intents.iter().map(move |intent| (switches, intent))) {
            let [moved, forbid_replace, deletion_protection, force_destroy] =
                [1, 2, 4, 8].map(|bit| switches & bit != 0);
            let guards = Guards { forbid_replace, deletion_protection, force_destroy };
            let situation = Situation { entry, found, moved, guards };
            // Only a create gives up, and only before it has recorded a UID. Other combinations cannot occur.
            let is_possible = !matches!(intent, Intent::GiveUp { .. }) || (entry.is_creating() && entry.uid.is_none());
            let decision = decide(situation, intent);
            assert!(
                !is_possible || check(situation, intent, decision),
                "{decision:?} for {intent:?} in {situation:#?}"
            );
        }
    }
}

fn deletes(decision: Decision) -> bool {
    matches!(decision, Delete | DeleteIfUnused)
}

#[test]
fn only_a_delete_or_a_refused_create_deletes() {
    for_every_combination(|situation, intent, decision| match intent {
        Intent::Delete(_) => true,
        Intent::GiveUp { refused: true } => !deletes(decision) || matches!(situation.found, Found::Leftovers(_)),
        _ => !deletes(decision),
    });
}

#[test]
fn what_another_state_made_is_never_written_or_deleted() {
    for_every_combination(|Situation { found, .. }, _, decision| match found {
        Found::Object(marks) if marks.attempt == id("theirs") && marks.uid == id("uid2") => {
            matches!(decision, Forget | Disown | Refuse(_))
                || (decision == ResumeIfAbandoned && marks.progress == Progress::Unfinished)
        }
        Found::Leftovers(parts) if *parts == [Leftover::MadeBy("theirs".into())] => {
            matches!(decision, Forget | Keep | Refuse(_))
        }
        _ => true,
    });
}

#[test]
fn every_delete_of_something_that_served_obeys_every_guard() {
    for_every_combination(|Situation { entry, found, guards, .. }, intent, decision| {
        let never_served = entry.uid.is_none() && matches!(found, Found::Leftovers(_));
        let is_going = matches!(found, Found::Object(Marks { terminating: Some(_), .. }));
        let is_permitted = !guards.deletion_protection && (intent == Intent::Delete(Destroy) || !guards.forbid_replace);
        let looks_for_users = decision == DeleteIfUnused || guards.force_destroy || is_going;
        !deletes(decision) || never_served || (is_permitted && looks_for_users)
    });
}

#[test]
fn an_entry_stays_while_anything_that_it_made_exists() {
    for_every_combination(|Situation { entry, found, .. }, intent, decision| {
        let made_it = match found {
            Found::Object(marks) => marks.attempt == entry.attempt,
            Found::Leftovers(parts) => matches!(&parts[0], Leftover::MadeBy(it) if Some(it) == entry.attempt.as_ref()),
            Found::Nothing | Found::Unowned => false,
        };
        !made_it || intent == Intent::Delete(Superseded) || !matches!(decision, Forget | Disown)
    });
}

#[test]
fn only_deletion_protection_refuses_a_destroy() {
    for_every_combination(|situation, intent, decision| {
        intent != Intent::Delete(Destroy) || situation.guards.deletion_protection || !matches!(decision, Refuse(_))
    });
}
