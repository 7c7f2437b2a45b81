//! The check fails on a typo, however the name reaches the read.

use super::{SOURCES, source, unknown_conditions, unknown_paths};

/// Code that reads a name at `NAME`, the name as upstream spells it, and a misspelling.
const CASES: &[(&str, &str, &str)] = &[
    (r#"fn f() { if rare { cluster.text("NAME"); } }"#, "status.kubeconfig.name", "status.kubeConfig.name"),
    (r#"fn f() { cluster.number("NAME"); }"#, "status.controlPlaneEndpoint.port", "stauts.controlPlaneEndpoint.port"),
    (
        r#"const PATH: &str = "NAME"; fn f() { cluster.at(PATH); }"#,
        "spec.platform.azure.vnetID",
        "spec.platform.azure.vnetId",
    ),
    (r#"const UNUSED: [&str; 1] = ["NAME"];"#, "spec.pausedUntil", "spec.paused"),
    (r#"fn f() { cluster.items("spec.services").iter().any(|entry| find(entry, "NAME") == x); }"#, "service", "servce"),
    (r#"fn f() { history.iter().map(|entry| entry.get("NAME")); }"#, "completionTime", "completedTime"),
    (r#"fn f() { history.iter().map(|entry| &entry["NAME"]); }"#, "verified", "verifed"),
    (
        r#"fn f() { member(entry, "NAME"); } fn member(json: J, name: N) { find(json, name); }"#,
        "startedTime",
        "started_time",
    ),
    (r#"fn f() { let text = |path| pod.text(path); ["NAME"].map(text); }"#, "kind", "knd"),
    (r#"fn f() { for part in ["NAME"] { pool.at(&format!("spec.{part}.max")); } }"#, "autoScaling", "autoscalng"),
    (r#"fn f() { json!({ "a": { "b": [cluster.text("NAME")] } }); }"#, "apiVersion", "apiversion"),
    (r#"fn f() { json.pointer("NAME"); }"#, "/spec/release/image", "/spec/releases/image"),
    (r#"fn f() { cluster.is("NAME"); }"#, "Available", "Availble"),
    (r#"fn f() { cluster.conditions().any(|it| it.name() == "NAME"); }"#, "Degraded", "Degrading"),
    (
        r#"const CHECKS: T = [("NAME", "Advice.")];
           fn f() { let failed = |name| cluster.current(name); CHECKS.iter().filter_map(|(name, advice)| failed(name)); }"#,
        "ValidConfiguration",
        "ValidHostedClusterConfiguration",
    ),
    // A condition that only another kind has.
    (r#"fn f() { cluster.condition("NAME"); }"#, "Progressing", "UpdatingVersion"),
];

/// The files in which something is unknown, when each of `codes` is added to the provider as a file with its number.
fn numbers_of_refused(codes: impl Iterator<Item = String>) -> Vec<usize> {
    let mut sources = SOURCES.clone();
    for (number, code) in codes.enumerate() {
        sources
            .insert(format!("resources/hosted/planted/{number}"), format!("const KIND: Kind = HOSTED_CLUSTER; {code}"));
    }
    let reads = source::reads(&sources);
    let unknown = [unknown_paths(&reads, false), unknown_conditions(&reads)].concat();
    let planted = unknown.iter().filter_map(|name| name.file.strip_prefix("resources/hosted/planted/"));
    let mut numbers = Vec::from_iter(planted.map(|number| number.parse().unwrap()));
    numbers.sort_unstable();
    numbers
}

#[test]
#[ignore = "needs upstream/crds, upstream/recordings"]
fn each_misspelling_is_refused_and_each_right_spelling_passes() {
    let right = CASES.iter().map(|(code, right, _)| code.replace("NAME", right));
    let wrong = CASES.iter().map(|(code, _, wrong)| code.replace("NAME", wrong));
    assert_eq!(numbers_of_refused(right.chain(wrong)), Vec::from_iter(CASES.len()..2 * CASES.len()));
}
