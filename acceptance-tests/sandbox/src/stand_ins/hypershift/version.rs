//! A cluster's two version histories: the control plane's, and the whole cluster's, which needs workers.

use std::time::Duration;

use serde_json::{Value, json};

use super::release::{Version, pinned};
use super::{note, pools_of, report, step};
use crate::{Context, Failure, Object, Step, now};

const HISTORY: &str = "/status/version/history";

/// The release that the cluster runs or is moving to.
pub fn desired(hosted: &Value) -> Option<Version> {
    Version::parse(hosted.text("/status/version/desired/version"))
}

pub fn last_completed(hosted: &Value) -> Option<Version> {
    Version::parse(hosted.items(HISTORY).iter().find(|entry| entry["state"] == "Completed")?.text("/version"))
}

/// Moves both histories toward `wanted`.
pub fn advance(context: &Context, hosted: &mut Value, wanted: Version) {
    let tagged = hosted.text("/spec/release/image").to_owned();
    let available = hosted.is_true("Available");
    let running = Version::of_image(hosted.text("/status/version/history/0/image"));
    let is_upgrade = running.is_some_and(|running| running != wanted);
    if is_upgrade && context.slow_step(step::UPGRADE, Duration::from_millis(300)) != Step::Go {
        return note(hosted, "Progressing", true, "HostedCluster is deploying, upgrading, or reconfiguring");
    }
    note(hosted, "Progressing", false, "");

    let control_plane = json!({"image": tagged, "version": wanted.to_string()});
    let generation = hosted.generation();
    let status = &mut hosted["status"]["controlPlaneVersion"];
    status["observedGeneration"] = json!(generation);
    if begin(status, control_plane, json!({})) && available && context.step(step::CONTROL_PLANE) == Step::Go {
        complete(status);
    }
    let control_plane_is_done = status.text("/history/0/state") == "Completed";

    // The tag gives way to the digest once the guest reports.
    let reported = available || !hosted.text("/status/version/history/0/version").is_empty();
    let release = match pinned(&tagged) {
        Some(image) if reported => json!({"image": image, "version": wanted.to_string()}),
        _ => json!({"image": tagged, "version": ""}),
    };
    let has_workers = pools_of(context, hosted).iter().any(|pool| pool.number("/status/replicas") > 0);
    let status = &mut hosted["status"]["version"];
    let is_partial = begin(status, release, json!({"completionTime": null, "verified": false}));
    // This generation is the guest's ClusterVersion's, and has nothing to do with the HostedCluster's.
    status["observedGeneration"] = json!(status.items("/history").len());
    status["availableUpdates"] = Value::Null;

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
}

/// Puts `release` on top of a history, as a new entry if its version is another. Says whether the top is unfinished.
fn begin(status: &mut Value, release: Value, mut new_entry: Value) -> bool {
    let mut history = status.items("/history").to_vec();
    let version = |entry: &Value| Version::of_image(entry.text("/image"));
    if history.first().map(version) != Some(version(&release)) {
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
