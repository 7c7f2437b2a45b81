//! A cluster's version history: whether it has reached a release, and how far its pools may go meanwhile.
//!
//! The history holds digests where the spec has a tag, and the old entry stays on top for minutes after an upgrade is
//! asked for. So an update first takes a [`Baseline`], by which the wait tells the new entry from the old.

use std::fmt;

use engine::kubernetes::Object;
use engine::marks;
use engine::values::{ReleaseImage, find};
use semver::Version;
use serde_json::Value as Json;

const HISTORY: &str = "status.version.history";
/// The generation that the control plane's own history reports on. It is the HostedControlPlane's, not the cluster's.
const CONTROL_PLANE_GENERATION: &str = "status.controlPlaneVersion.observedGeneration";

/// One entry of a cluster's version history.
#[derive(Clone, Copy)]
pub struct Rollout<'a>(&'a Json);

impl<'a> Rollout<'a> {
    /// The whole cluster's newest rollout, which completes only once there are nodes.
    pub fn newest(cluster: &'a Object) -> Option<Self> {
        cluster.items(HISTORY).first().map(Self)
    }

    /// The control plane's own newest rollout, which only recent releases report.
    pub fn of_control_plane(cluster: &'a Object) -> Option<Self> {
        cluster.items("status.controlPlaneVersion.history").first().map(Self)
    }

    /// The whole cluster's rollout of `release`, once it has begun. `baseline` is given if an update asked for it.
    pub fn of_release(cluster: &'a Object, release: &ReleaseImage, baseline: Option<&Baseline>) -> Option<Self> {
        let newest = Self::newest(cluster)?;
        // Until the new release is in the spec, even an up-to-date status is about the old release.
        let is_asked_for = cluster.text("spec.release.image") == Some(release);
        let is_answered = baseline.is_none_or(|baseline| is_asked_for && baseline.is_outdated(cluster, newest));
        let has_begun = newest.has_image(release) || (newest.may_be_of(release) && is_answered);
        has_begun.then_some(newest)
    }

    /// The newest release that pools may run until the cluster has completed `release`. `None` if there is no such
    /// limit: the cluster has completed `release`, or has never run another.
    pub fn pool_ceiling(cluster: &'a Object, release: &ReleaseImage, baseline: Option<&Baseline>) -> Option<Self> {
        let own = Self::of_release(cluster, release, baseline);
        if own.is_some_and(|rollout| rollout.is_completed()) {
            return None;
        }
        // The operator counts an abandoned rollout too, such as the first of a cluster that has never had nodes.
        let mut earlier = cluster.items(HISTORY).iter().skip(own.iter().len()).map(Self);
        earlier.find(|rollout| rollout.version().is_some())
    }

    /// Whether a pool must wait until the cluster has completed `release` before it moves to `target`. `self` is the
    /// [`Self::pool_ceiling`]. A move to that version or an earlier one never waits.
    pub fn holds_back(&self, target: &ReleaseImage, release: &ReleaseImage) -> bool {
        match target.version().zip(self.version()) {
            Some((target, ceiling)) => target > ceiling,
            None => target == release && !self.has_image(target),
        }
    }

    /// Whether the cluster has completed any release, which it does only once nodes have joined it.
    pub fn has_ever_completed(cluster: &'a Object) -> bool {
        cluster.items(HISTORY).iter().any(|entry| Self(entry).is_completed())
    }

    /// The version of `image`, if the cluster has ever rolled that out.
    pub fn version_of_image(cluster: &'a Object, image: &str) -> Option<Version> {
        cluster.items(HISTORY).iter().map(Self).find(|rollout| rollout.has_image(image))?.version()
    }

    pub fn is_completed(&self) -> bool {
        self.text("state") == "Completed"
    }

    pub fn image(&self) -> &'a str {
        self.text("image")
    }

    /// `None` until the cluster itself has reported.
    pub fn version(&self) -> Option<Version> {
        self.text("version").parse().ok()
    }

    /// Whether its image is `image`, perhaps in another repository.
    pub fn has_image(&self, image: &str) -> bool {
        let digest = |image| str::split_once(image, '@').map(|(_, digest)| digest);
        self.image() == image || digest(image).is_some_and(|wanted| Some(wanted) == digest(self.image()))
    }

    /// Whether it has the version that `release` states in its tag.
    pub fn has_version_of(&self, release: &ReleaseImage) -> bool {
        self.version().is_some_and(|version| release.states(&version))
    }

    /// Whether this may be a rollout of `release`: the versions agree, or one of them is not known.
    fn may_be_of(&self, release: &ReleaseImage) -> bool {
        release.version().is_none() || self.version().is_none() || self.has_version_of(release)
    }

    fn text(&self, member: &str) -> &'a str {
        find(self.0, member).as_str().unwrap_or_default()
    }
}

/// The top of a cluster's history just before its release was changed. It is kept, as text, in the update's note.
#[derive(Debug, PartialEq, Eq)]
pub struct Baseline {
    started: String,
    version: String,
    /// This and the generation are missing from the notes of release 0.1.0.
    image: Option<String>,
    control_plane_generation: Option<i64>,
}

impl Baseline {
    /// The baseline for a change of release. `None` if the change takes back a release that the cluster never began to
    /// roll out: the newest entry is then the right one already.
    pub fn for_change(cluster: &Object, from: &ReleaseImage, to: &ReleaseImage) -> Option<Self> {
        let newest = Rollout::newest(cluster)?;
        let is_taken_back = !newest.may_be_of(from) && newest.has_version_of(to);
        (!is_taken_back).then(|| Self {
            started: newest.text("startedTime").to_owned(),
            version: newest.text("version").to_owned(),
            image: Some(newest.image().to_owned()),
            control_plane_generation: cluster.number(CONTROL_PLANE_GENERATION),
        })
    }

    /// The baseline of the cluster's unfinished update.
    pub fn noted(cluster: &Object) -> Option<Self> {
        Self::parse(marks::update_note(cluster)?)
    }

    pub fn parse(note: &str) -> Option<Self> {
        let mut words = note.split(' ').map(str::to_owned);
        Some(Self {
            started: words.next()?,
            version: words.next()?,
            image: words.next(),
            control_plane_generation: words.next().and_then(|number| number.parse().ok()),
        })
    }

    /// Whether the operator has acted on the change of release since this baseline: by adding an entry to the history,
    /// or by finding that none is needed.
    fn is_outdated(&self, cluster: &Object, newest: Rollout) -> bool {
        let is_same_entry = newest.text("startedTime") == self.started
            && newest.text("version") == self.version
            && self.image.as_ref().is_none_or(|image| image == newest.image());
        !is_same_entry || self.names_the_running_image(cluster, newest)
    }

    /// Whether the new release is only another tag of the running image, which adds no entry to the history. Either the
    /// HyperShift operator or the control plane's may be the one to show that.
    fn names_the_running_image(&self, cluster: &Object, newest: Rollout) -> bool {
        let progressing = cluster.current("Progressing");
        let has_nothing_to_roll_out = progressing.is_some_and(|it| it.is_false() && it.reason() == "AsExpected");
        let generations = self.control_plane_generation.zip(cluster.number(CONTROL_PLANE_GENERATION));
        let control_plane_stays = generations.is_some_and(|(before, now)| now > before)
            && Rollout::of_control_plane(cluster).is_some_and(|own| own.has_image(newest.image()));
        has_nothing_to_roll_out || control_plane_stays
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let generation = self.control_plane_generation.map(|number| number.to_string());
        write!(f, "{} {}", self.started, self.version)?;
        self.image.iter().chain(&generation).try_for_each(|word| write!(f, " {word}"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use schema::Text;
    use serde_json::json;

    use super::*;
    use crate::hosted::HOSTED_CLUSTER;

    fn cluster(name: &str, history: &[(&str, &str)]) -> Object {
        let entry = |(version, state): &(&str, &str)| {
            let image = format!("r.test/ocp@sha256:{}", version.replace('.', ""));
            json!({ "image": image, "version": version, "state": state, "startedTime": "then" })
        };
        let history: Vec<_> = history.iter().map(entry).collect();
        Object::new(
            HOSTED_CLUSTER,
            json!({ "spec": { "release": { "image": release(name) } }, "status": { "version": { "history": history } } }),
        )
    }

    fn release(name: &str) -> ReleaseImage {
        ReleaseImage::parse(&format!("mirror.test/ocp{name}")).unwrap()
    }

    #[test]
    fn the_entry_from_before_an_upgrade_does_not_answer_it() {
        for (name, note, is_answered, why) in [
            (":4.18.1-multi", "", true, "without an update, the version is enough"),
            (":4.18.2", "", false, "the version is another"),
            (":4.18.1-multi", "then 4.18.1", false, "one version may have several images"),
            ("@sha256:4181", "then 4.18.1", true, "the digest is the same"),
            (":stable", "then 4.18.1", false, "the entry was there before"),
            (":stable", "earlier 4.18.0", true, "the entry is new"),
            (":stable", "then 4.18.1 r.test/ocp@sha256:ff", true, "the entry is new, within the same second"),
        ] {
            let cluster = cluster(name, &[("4.18.1", "Completed")]);
            let rollout = Rollout::of_release(&cluster, &release(name), Baseline::parse(note).as_ref());
            assert_eq!(rollout.is_some(), is_answered, "{why}");
        }
    }

    #[test]
    fn pools_stay_behind_a_release_until_it_is_completed() {
        for (history, ceiling, why) in [
            (&[("4.19.5", "Completed"), ("4.18.1", "Completed")][..], None, "the upgrade is complete"),
            (&[("4.19.5", "Partial"), ("4.18.1", "Completed")], Some("4.18.1"), "the upgrade is under way"),
            (&[("4.18.1", "Completed")], Some("4.18.1"), "the upgrade has not begun"),
            (&[("4.18.1", "Partial")], Some("4.18.1"), "the cluster has never had nodes"),
            (&[("4.19.5", "Partial")], None, "this is the installation"),
            (&[("", "Partial")], None, "the cluster has not reported yet"),
        ] {
            let cluster = cluster(":4.19.5", history);
            let found = Rollout::pool_ceiling(&cluster, &release(":4.19.5"), None);
            assert_eq!(found.map(|rollout| rollout.text("version")), ceiling, "{why}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_baseline_survives_being_a_note(note in "[ a-z0-9.:@]{0,24}") {
            let baseline = Baseline::parse(&note);
            prop_assert_eq!(baseline.as_ref().and_then(|it| Baseline::parse(&it.to_string())), baseline);
        }
    }
}
