use serde_json::json;

use super::*;
use crate::sample::{disk, with_unknown};

/// What a run has done before the call that is tested.
type History = fn(&Succession);

fn entry() -> State {
    disk(json!({}))
}

/// A resource that a later create has made.
fn successor(name: &str, id: &str) -> State {
    disk(json!({ "name": name, "id": id, "ownership": { "attempt": "second" } }))
}

#[test]
fn a_create_may_resume_only_what_its_own_state_holds() {
    let refreshed: History = |run| run.note_resumable(&entry(), "noted".into());
    let handed_on: History = |run| {
        run.note_resumable(&entry(), "noted".into());
        run.hand_on(entry());
    };
    let cases: [(_, History, _, _); 5] = [
        ("the state holds no such entry", |_| {}, entry(), None),
        ("a refresh found the entry unfinished", refreshed, entry(), Some("noted")),
        ("a delete has seen the object since the refresh", handed_on, entry(), Some("first")),
        ("another name is another resource", handed_on, disk(json!({ "name": "b" })), None),
        ("a name that is yet to be chosen may be the entry's", refreshed, with_unknown("name", entry()), Some("noted")),
    ];
    for (reason, history, planned, expected) in cases {
        let run = Succession::new();
        history(&run);
        assert_eq!(run.earlier_attempt(&planned).as_deref(), expected, "{reason}");
        assert_eq!(run.has_seen_state_of(&planned), expected.is_some(), "{reason}");
    }
}

#[test]
fn objects_are_handed_on_to_one_create_of_the_same_name() {
    let run = Succession::new();
    run.hand_on(entry());
    let gets_predecessor = |name| run.begin_create(&disk(json!({ "name": name }))).is_some();
    assert_eq!(["b", "a", "a"].map(gets_predecessor), [false, true, false]);
}

#[test]
fn an_entry_is_superseded_only_by_another_create_of_the_same_object() {
    let cases: [(_, History, _); 5] = [
        ("nothing was created", |_| {}, false),
        ("a new create has the same object", |run| run.note_created(&successor("a", "a")), true),
        ("the new object has another name", |run| run.note_created(&successor("b", "b")), false),
        ("the same name has led to another ID", |run| run.note_created(&successor("a", "elsewhere")), false),
        ("the entry is itself what this run created", |run| run.note_created(&entry()), false),
    ];
    for (reason, history, expected) in cases {
        let run = Succession::new();
        history(&run);
        assert_eq!(run.is_superseded(&entry()), expected, "{reason}");
    }
}

#[test]
fn an_entry_is_deposed_if_its_destroy_was_planned_during_the_apply() {
    let cases: [(_, History, _, _); 5] = [
        ("an ordinary destroy is planned by another process", |_| {}, false, false),
        ("the apply has planned it again", |_| {}, true, true),
        ("its successor has been created", |run| run.note_created(&successor("b", "b")), true, true),
        ("a process that refreshes also makes ordinary plans", Succession::note_refresh, true, false),
        ("`terraform test` destroys what it has just created", |run| run.note_created(&entry()), true, false),
    ];
    for (reason, history, is_planned_here, expected) in cases {
        let run = Succession::new();
        history(&run);
        let planned_by = if is_planned_here { &run.process } else { "another process" };
        assert_eq!(run.is_deposed(&entry(), planned_by), expected, "{reason}");
    }
}
