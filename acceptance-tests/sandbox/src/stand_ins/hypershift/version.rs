//! A cluster's two version histories: the control plane's, and the whole cluster's, which needs workers.

use std::time::Duration;

use serde_json::{Value, json};

use super::release::{Version, pinned};
use super::{Era, core_configs, note, pools_of, report, step};
use crate::{Context, Failure, Object, Step, now};

const HISTORY: &str = "/status/version/history";

/// The release that the cluster runs or is moving to.
pub fn desired(hosted: &Value) -> Option<Version> {
    Version::parse(hosted.text("/status/version/desired/version"))
}

pub fn last_completed(hosted: &Value) -> Option<Version> {
    Version::parse(hosted.items(HISTORY).iter().find(|entry| entry["state"] == "Completed")?.text("/version"))
}

/// The release above whose minor version no pool may be: the last whose rollout has ended, even if it was abandoned.
pub fn last_ended(hosted: &Value) -> Option<Version> {
    Version::parse(hosted.items(HISTORY).iter().find(|entry| !entry["completionTime"].is_null())?.text("/version"))
}

/// Whether the cluster has yet to take up the release in its spec, by tag or by digest.
fn is_behind_spec(hosted: &Value) -> bool {
    let (wanted, desired) = (hosted.text("/spec/release/image"), hosted.text("/status/version/desired/image"));
    desired != wanted && pinned(wanted).as_deref() != Some(desired)
}

/// `Progressing` is true until the rollout begins, not until it ends.
pub fn note_progress(hosted: &mut Value) {
    if is_behind_spec(hosted) {
        let message = "HostedCluster is deploying, upgrading, or reconfiguring";
        hosted.set_condition("Progressing", "True", "Progressing", message);
    } else {
        note(hosted, "Progressing", false, "");
    }
}

/// Moves both histories toward `wanted`.
pub fn advance(context: &Context, hosted: &mut Value, wanted: Version, has_components: bool) {
    let tagged = hosted.text("/spec/release/image").to_owned();
    let is_current_era = Era::of(context, hosted) == Era::Current;
    let is_upgrade = !hosted.items(HISTORY).is_empty() && is_behind_spec(hosted);
    let is_rolled = !is_upgrade || context.slow_step(step::UPGRADE, Duration::from_millis(300)) == Step::Go;
    if is_current_era || (is_rolled && has_components) {
        core_configs::write(context, hosted);
    }
    if !is_rolled {
        return;
    }
    let resolved = json!({"image": pinned(&tagged), "version": wanted.to_string()});
    let control_plane_is_done = !is_current_era || advance_control_plane(context, hosted, &resolved);

    // The tag gives way to the digest once the guest reports.
    let reported = has_components || !hosted.text("/status/version/history/0/version").is_empty();
    let release = if reported { resolved } else { json!({"image": tagged, "version": ""}) };
    let has_workers = pools_of(context, hosted).iter().any(|pool| pool.number("/status/replicas") > 0);
    let updates = available_updates(hosted, wanted);
    let status = &mut hosted["status"]["version"];
    let is_partial = begin(status, release, json!({"completionTime": null, "verified": false}));
    // This generation is the guest's ClusterVersion's, and has nothing to do with the HostedCluster's.
    status["observedGeneration"] = json!(status.items("/history").len());
    status["availableUpdates"] = updates;

    let pending = |message: &str| Some(Failure::new("ClusterOperatorsNotAvailable", message));
    let obstacle = match is_partial.then(|| context.step(step::ROLLOUT)) {
        None => None,
        Some(Step::Fail(failure)) => Some(failure),
        Some(_) if !has_workers => pending("Cluster operators console, dns, ingress are not available"),
        Some(Step::Go) if control_plane_is_done => {
            complete(status);
            None
        }
        Some(_) => pending("Some cluster operators are still updating"),
    };
    let succeeding = report(hosted, "ClusterVersionSucceeding", obstacle.as_ref());
    note(hosted, "ClusterVersionProgressing", !succeeding, &format!("Working towards {wanted}"));
    note(hosted, "ClusterVersionAvailable", last_completed(hosted).is_some(), "Done applying the release");
    report(hosted, "ClusterVersionUpgradeable", None);
    note_progress(hosted);
}

/// Without a channel there are none. Every make-believe channel offers the next patch.
fn available_updates(hosted: &Value, running: Version) -> Value {
    let next = Version { patch: running.patch + 1, ..running };
    let image = pinned(&format!("quay.io/openshift-release-dev/ocp-release:{next}-multi"));
    json!((!hosted.text("/spec/channel").is_empty()).then(|| [json!({"version": next.to_string(), "image": image})]))
}

/// Says whether the control plane has completed `release`.
fn advance_control_plane(context: &Context, hosted: &mut Value, release: &Value) -> bool {
    let (generation, is_available) = (hosted.generation(), hosted.is_true("Available"));
    let status = &mut hosted["status"]["controlPlaneVersion"];
    status["observedGeneration"] = json!(generation);
    if begin(status, release.clone(), json!({})) && is_available && context.step(step::CONTROL_PLANE) == Step::Go {
        complete(status);
    }
    status.text("/history/0/state") == "Completed"
}

/// Puts `release` on top of a history, as a new entry if its image is another. Says whether the top is unfinished.
fn begin(status: &mut Value, release: Value, mut new_entry: Value) -> bool {
    let mut history = status.items("/history").to_vec();
    // An entry without a version only holds the place, until the guest reports.
    if history.first().is_none_or(|top| top["image"] != release["image"] && top["version"] != "") {
        if let Some(abandoned) = history.first_mut().filter(|entry| entry["completionTime"].is_null()) {
            abandoned["completionTime"] = json!(now());
        }
        new_entry.merge(&json!({"state": "Partial", "startedTime": now()}));
        history.insert(0, new_entry);
    }
    history[0].merge(&release);
    status["history"] = history.into();
    status["desired"] = release;
    status.text("/history/0/state") == "Partial"
}

fn complete(status: &mut Value) {
    status["history"][0].merge(&json!({"state": "Completed", "completionTime": now()}));
}
