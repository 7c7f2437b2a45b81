//! The stand-ins are given the specs of a recording, and must come to the status that the real operators came to.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use acceptance_tests::*;
use sandbox::Kind;
use sandbox::stand_ins::hypershift::{Era, step};

use super::recording::{self, Event};

/// The conditions by which the provider ends a wait.
const CONDITIONS: [&str; 11] = [
    "Available",
    "Progressing",
    "ReconciliationActive",
    "ReconciliationSucceeded",
    "SupportedHostedCluster",
    "SupportedVersionSkew",
    "ValidArchPlatform",
    "ValidConfiguration",
    "ValidMachineConfig",
    "ValidReleaseImage",
    "UpdatingVersion",
];
/// The fields that users changed in these recordings, as far as the outlines depend on them.
const CHANGED_FIELDS: [&str; 4] = ["release", "replicas", "sshKey", "imageContentSources"];
/// The names by which the recordings refer to Secrets that do not exist.
const MISSING_SECRETS: [&str; 2] = ["absent", "nokey"];

/// What must agree. Times, digests and the wording of messages need not.
fn outline(object: &Value) -> Value {
    let conditions = CONDITIONS.iter().filter_map(|name| {
        let condition = object.condition(name)?;
        let reason = if condition["status"] == "False" { condition.text("/reason") } else { "" };
        let is_current = condition["observedGeneration"] == object.generation();
        Some(format!("{name}={} {reason} current={is_current}", condition.text("/status")))
    });
    let history = object.items("/status/version/history").iter().map(|entry| {
        let (is_digest, has_ended) = (entry.text("/image").contains('@'), !entry["completionTime"].is_null());
        format!("{} {} digest={is_digest} ended={has_ended}", entry.text("/version"), entry.text("/state"))
    });
    json!({
        "conditions": Vec::from_iter(conditions),
        "history": Vec::from_iter(history),
        "nodes": object.number("/status/replicas"),
        "has_password": object["status"]["kubeadminPassword"].is_object(),
        "owners": Vec::from_iter(object.items("/metadata/ownerReferences").iter().map(|owner| &owner["kind"])),
    })
}

/// Writes what the user wrote, up to each of `checkpoints`: lines at which the real operators had come to rest.
fn follow(test: &Test, name: &str, checkpoints: &[usize]) {
    let mut recorded: BTreeMap<Kind, Value> = BTreeMap::new();
    for line in recording::read(name).into_iter().take(*checkpoints.last().unwrap()) {
        if let Event::Added { object } | Event::Modified { object } = line.event {
            let kind = Kind::of(&object).unwrap();
            write(test, kind, recorded.get(&kind), &object);
            recorded.insert(kind, object);
        }
        if checkpoints.contains(&line.number) {
            for (kind, real) in &recorded {
                await_agreement(outline, || test.get(*kind, real.name()), real, &format!("{name}:{}", line.number));
            }
        }
    }
}

fn write(test: &Test, kind: Kind, before: Option<&Value>, object: &Value) {
    let spec = &object["spec"];
    let Some(before) = before else {
        let secrets = ["/pullSecret/name", "/secretEncryption/aescbc/activeKey/name"].map(|path| spec.text(path));
        for secret in secrets.into_iter().filter(|name| !name.is_empty() && !MISSING_SECRETS.contains(name)) {
            test.create(SECRET, secret, json!({}));
        }
        // The older recordings have defaults of their own CRDs, which the sandbox's need not have.
        let mut spec = spec.clone();
        spec.merge(&json!({"autoscaling": null, "capabilities": null}));
        test.create(kind, object.name(), json!({"spec": spec}));
        return;
    };
    for field in CHANGED_FIELDS.into_iter().filter(|field| before["spec"][field] != spec[field]) {
        test.patch(kind, object.name(), json!({"spec": {field: spec[field]}}));
    }
}

/// Waits until the stand-in's object has the outline of the real one. A failure shows the difference.
pub fn await_agreement(outline: fn(&Value) -> Value, played: impl Fn() -> Value, real: &Value, place: &str) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while outline(&played()) != outline(real) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(outline(&played()), outline(real), "the stand-in's {} differs from that of {place}", real["kind"]);
}

fn in_era(era: Era) -> Test {
    let test = Test::new(Cli::Terraform);
    era.apply_to(test.sandbox(), &test.namespace);
    test
}

#[test]
#[ignore = "needs upstream/recordings"]
fn the_current_operator_is_played_as_recorded() {
    for (name, checkpoints) in [
        ("main/no-nodes-minor-upgrade", &[31, 38, 47, 52, 59, 70][..]),
        ("main/no-nodes-patch-upgrade", &[33, 57, 66]),
        ("main/missing-ssh-secret-update", &[30, 36]),
        ("main/retag", &[32, 44]),
        ("main/kubevirt-failures", &[40, 47, 53]),
    ] {
        follow(&in_era(Era::Current), name, checkpoints);
    }
}

#[test]
#[ignore = "needs upstream/recordings"]
fn the_older_operators_are_played_as_recorded() {
    for (name, checkpoints) in [
        ("4.18/lifecycle", &[40, 49, 78][..]),
        ("4.18/upgrade-with-mirrors", &[39, 59, 74]),
        ("main/legacy-bad-release", &[7]),
        ("main/legacy-missing-pull-secret", &[7]),
    ] {
        follow(&in_era(Era::Older), name, checkpoints);
    }
}

#[test]
#[ignore = "needs upstream/recordings"]
fn an_older_control_plane_is_played_as_available_before_its_password_exists() {
    let test = in_era(Era::Older);
    test.script(HOSTED_CLUSTER, "solo").hold(step::COMPONENTS);
    follow(&test, "4.18/no-pools", &[18]);
}
