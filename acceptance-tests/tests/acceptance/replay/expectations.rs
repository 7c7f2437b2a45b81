//! Every recording, against the table of how its waits must end.

use super::recording;
use super::waits::{Course, replay};

const TABLE: &str = include_str!("expectations.txt");

/// How a step went, in the table's words, and the message of any failure.
fn summary(course: Course) -> (String, String) {
    match course {
        Course { failure: Some((line, message)), .. } => (format!("fails at {line}"), message),
        Course { ready: Some(line), weathered, .. } if weathered.is_empty() => {
            (format!("ready at {line}"), String::new())
        }
        Course { ready: Some(line), weathered, .. } => (format!("recovers at {line}"), weathered.concat()),
        Course { weathered, .. } if !weathered.is_empty() => ("wavers".to_owned(), weathered.concat()),
        Course { first_wait: Some(line), .. } => (format!("first wait ends at {line}"), String::new()),
        Course { .. } => ("waits".to_owned(), String::new()),
    }
}

#[test]
#[ignore = "needs upstream/recordings"]
fn every_recorded_wait_ends_where_and_how_it_should() {
    let rows = TABLE.lines().filter(|line| !line.is_empty() && !line.trim_start().starts_with('#'));
    let mut expected = rows.map(|row| row.trim().split_once(" | ").unwrap_or((row.trim(), "")));
    let mut mismatches = Vec::new();
    for name in recording::names() {
        assert_eq!(expected.next(), Some((&*name, "")), "the table must have every recording, in order");
        for (step, course) in replay(&recording::read(&name)) {
            let ((outcome, message), (row, words)) = (summary(course), expected.next().unwrap_or_default());
            if row != format!("{step}: {outcome}") || !message.contains(words) {
                mismatches.push(format!("{name}: expected `{row} | {words}`, found `{step}: {outcome} | {message}`"));
            }
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
    assert_eq!(expected.next(), None, "the table has a row that no recording has");
}
