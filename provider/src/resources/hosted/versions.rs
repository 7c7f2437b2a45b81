//! Which releases may follow one another, and whether a cluster has reached one.

use semver::Version;
use serde_json::Value as Json;
use tfplugin::Diagnostic;

use crate::kubernetes::Object;
use crate::values::{ReleaseImage, find};

/// How many minor versions a pool may trail its control plane.
const MAX_SKEW: u64 = 3;

/// Counts minor versions across majors. HyperShift puts 5.0 level with 4.23.
fn minor_rank(version: &Version) -> u64 {
    version.major.saturating_mul(23).saturating_add(version.minor)
}

/// A control plane cannot go back a minor version. What runs counts, not what was asked for, so that a release that the
/// operator refused can be taken back.
pub fn downgrade(running: Option<&str>, wanted: Option<&ReleaseImage>) -> Option<Diagnostic> {
    let (running, wanted) = (running?.parse().ok()?, wanted?.version()?);
    let detail =
        format!("{running} is running, and OpenShift cannot be downgraded to another minor version, such as {wanted}.");
    (minor_rank(&wanted) < minor_rank(&running)).then(|| Diagnostic::error("Unsupported downgrade", detail))
}

pub fn check_not_ahead(pool: &Version, control_plane: &Version) -> Result<(), String> {
    if pool > control_plane {
        return Err(format!(
            "a pool at {pool} would be newer than its control plane, at {control_plane}. Upgrade the cluster first."
        ));
    }
    Ok(())
}

pub fn check_not_far_behind(pool: &Version, control_plane: &Version) -> Result<(), String> {
    if minor_rank(control_plane).saturating_sub(minor_rank(pool)) > MAX_SKEW {
        return Err(format!(
            "a pool at {pool} would be more than {MAX_SKEW} minor versions behind its control plane, at {control_plane}."
        ));
    }
    Ok(())
}

/// One entry of a cluster's version history.
#[derive(Clone, Copy)]
pub struct Rollout<'a>(&'a Json);

impl<'a> Rollout<'a> {
    /// The whole cluster's newest rollout, which completes only once there are workers.
    pub fn newest(cluster: &'a Object) -> Option<Self> {
        cluster.items("status.version.history").first().map(Self)
    }

    /// The control plane's own, which only recent releases report.
    pub fn of_control_plane(cluster: &'a Object) -> Option<Self> {
        cluster.items("status.controlPlaneVersion.history").first().map(Self)
    }

    pub fn last_completed(cluster: &'a Object) -> Option<Self> {
        cluster.items("status.version.history").iter().map(Self).find(Self::is_completed)
    }

    pub fn is_completed(&self) -> bool {
        self.text("state") == "Completed"
    }

    pub fn image(&self) -> &'a str {
        self.text("image")
    }

    pub fn version(&self) -> Option<Version> {
        self.text("version").parse().ok()
    }

    /// What tells it from the entry that an upgrade will put on top of it.
    pub fn mark(&self) -> String {
        format!("{} {}", self.text("startedTime"), self.text("version"))
    }

    /// Whether it is the rollout of `release`. The old entry stays on top for a while after an upgrade is asked for, and
    /// the history holds digests where the spec has a tag. `superseded` is the mark of the entry from before the upgrade.
    pub fn is_of(&self, release: &ReleaseImage, superseded: Option<&str>) -> bool {
        let digest = |image: &str| image.split_once('@').map(|(_, digest)| digest.to_owned());
        match (release.version(), self.version()) {
            _ if self.image() == &**release => true,
            _ if digest(release).is_some_and(|wanted| Some(wanted) == digest(self.image())) => true,
            (Some(wanted), Some(found)) => wanted == found,
            _ => superseded.is_none_or(|mark| mark != self.mark()),
        }
    }

    fn text(&self, member: &str) -> &'a str {
        find(self.0, member).as_str().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tfplugin::Text;

    use super::*;

    #[test]
    fn skew_and_downgrades_are_judged_by_minor_version() {
        let v = |text: &str| text.parse::<Version>().unwrap();
        let is_refused = |running, tag| {
            downgrade(Some(running), ReleaseImage::parse(&format!("quay.io/ocp:{tag}")).ok().as_ref()).is_some()
        };
        assert!(!is_refused("4.18.9", "4.18.2") && !is_refused("4.22.0", "5.0.0") && is_refused("4.19.0", "4.18.28"));
        assert!(check_not_ahead(&v("4.18.3"), &v("4.18.2")).is_err());
        assert!(check_not_far_behind(&v("4.20.0"), &v("5.0.0")).is_ok());
        assert!(check_not_far_behind(&v("4.15.9"), &v("4.19.0")).is_err());
    }

    #[test]
    fn the_entry_from_before_an_upgrade_does_not_answer_it() {
        let entry = json!({ "image": "r.test/ocp@sha256:aa", "version": "4.18.1", "startedTime": "then" });
        let (rollout, mark) = (Rollout(&entry), Rollout(&entry).mark());
        let is_of = |image, superseded| rollout.is_of(&ReleaseImage::parse(image).unwrap(), superseded);
        assert!(is_of("mirror.test/ocp:4.18.1-multi", Some(&mark)) && is_of("mirror.test/ocp@sha256:aa", Some(&mark)));
        assert!(!is_of("r.test/ocp:4.18.2", None) && !is_of("r.test/ocp:stable", Some(&mark)));
        assert!(is_of("r.test/ocp:stable", Some("earlier 4.18.0")));
    }
}
