//! The simulator is driven into each recorded case, and must answer in the same shape as Azure did.

mod shape;
mod staging;

use azure_simulator::recordings::{self, Recording};
use shape::Shape;

/// The recorded cases that the provider cannot meet, by the start of their names, and why.
const LEFT_OUT: [(&str, &str); 2] = [
    ("role-definition: read", "The provider names roles by their GUIDs, and never reads one."),
    ("tags: put on an identity", "The provider only patches tags, so that those of others stay."),
];

async fn assert_answered_alike(recordings: impl Iterator<Item = &Recording>) {
    let mut differences = Vec::new();
    for recording in recordings {
        let (recorded, simulated) = Shape::pair(recording, &staging::reenact(recording).await);
        if recorded != simulated {
            differences.push(format!("{}\n      Azure: {recorded:?}\n  simulator: {simulated:?}", recording.name()));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[tokio::test]
async fn the_essential_cases_are_answered_as_azure_answers() {
    assert_answered_alike(recordings::essentials().iter()).await;
}

#[tokio::test]
#[ignore = "needs upstream/recordings/azure"]
async fn every_recorded_case_is_answered_as_azure_answered() {
    let all = recordings::upstream();
    let is_left_out = |recording: &&Recording| LEFT_OUT.iter().any(|(name, _)| recording.name().starts_with(name));
    assert_eq!(all.iter().filter(is_left_out).count(), LEFT_OUT.len());
    assert_answered_alike(all.iter().filter(|recording| !is_left_out(recording))).await;
}
