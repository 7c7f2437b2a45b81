//! Which releases may follow one another.

use engine::kubernetes::Object;
use engine::values::ReleaseImage;
use schema::{Diagnostic, Draft, ErrorKind};
use semver::Version;

use super::{Rollout, Status};

/// How many minor versions a pool may trail its control plane.
const MAX_SKEW: u64 = 3;

/// Counts minor versions across majors. HyperShift puts 5.0 level with 4.23.
fn minor_rank(version: &Version) -> u64 {
    version.major.saturating_mul(23).saturating_add(version.minor)
}

/// Refuses a move of the control plane that OpenShift does not support. `allow_unsupported` permits a skipped minor
/// version or an earlier patch, which the operator does carry out. The move is judged from the version that runs, not
/// from the one in the spec, so that a release that the operator refused can be taken back.
pub fn check_move(running: Option<&str>, wanted: Option<Version>, allow_unsupported: bool) -> Option<Diagnostic> {
    let (running, wanted): (Version, _) = (running?.parse().ok()?, wanted?);
    let regardless = "To do it regardless, set `allow_unsupported_upgrade = true`.";
    if is_later_minor(&running, &wanted) {
        let detail = format!(
            "{running} is running, and OpenShift cannot be downgraded to another minor version, such as {wanted}."
        );
        Some(Diagnostic::error("Unsupported downgrade", detail).of_kind(ErrorKind::Invalid))
    } else if allow_unsupported {
        None
    } else if wanted < running {
        let detail = format!(
            "{running} is running, and OpenShift does not support a downgrade to {wanted}. If the cluster was upgraded \
             from outside, configure the release that it runs. {regardless}"
        );
        Some(Diagnostic::error("Unsupported downgrade", detail).of_kind(ErrorKind::Invalid))
    } else if minor_rank(&wanted).saturating_sub(minor_rank(&running)) > 1 {
        let detail = format!(
            "{running} is running, and an upgrade to {wanted} would skip a minor version, which OpenShift does not \
             support. Upgrade by one minor version at a time. {regardless}"
        );
        Some(Diagnostic::error("Unsupported upgrade", detail).of_kind(ErrorKind::Invalid))
    } else {
        None
    }
}

/// [`check_move`] for a live HostedCluster, which may have been upgraded since the plan. Its history also knows the
/// version of a digest that it has run before.
pub fn check_live_move(cluster: &Object, wanted: &ReleaseImage, allow_unsupported: bool) -> Option<Diagnostic> {
    let running = Draft::from(&Status::from(cluster)).get(Status::VERSION).flatten();
    let version = wanted.version().or_else(|| Rollout::version_of_image(cluster, wanted));
    check_move(running.as_deref(), version, allow_unsupported)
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

pub fn is_later_minor(version: &Version, than: &Version) -> bool {
    minor_rank(version) > minor_rank(than)
}

/// Whether a pool's nodes are rolled when its release changes. They are not for another image of the same version.
pub fn rolls_nodes(from: &ReleaseImage, to: &ReleaseImage) -> bool {
    from != to && from.version().zip(to.version()).is_none_or(|(from, to)| from != to)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_control_plane_moves_forward_by_at_most_one_minor_version() {
        for (running, wanted, is_supported, can_be_allowed) in [
            ("4.18.9", "4.18.9", true, true),
            ("4.18.9", "4.18.10", true, true),
            ("4.18.9", "4.19.0", true, true),
            ("4.22.0", "5.0.0", true, true),
            ("4.20.0-rc.1", "4.20.0", true, true),
            ("4.18.9", "4.18.2", false, true),
            ("4.18.9", "4.20.0", false, true),
            ("4.22.0", "5.1.0", false, true),
            ("4.19.0", "4.18.28", false, false),
        ] {
            let passes = [false, true].map(|allow| check_move(Some(running), wanted.parse().ok(), allow).is_none());
            assert_eq!(passes, [is_supported, can_be_allowed], "{running} to {wanted}");
        }
    }

    #[test]
    fn skew_is_judged_by_minor_version() {
        let v = |text: &str| text.parse::<Version>().unwrap();
        assert!(check_not_ahead(&v("4.18.3"), &v("4.18.2")).is_err());
        assert!(check_not_far_behind(&v("4.20.0"), &v("5.0.0")).is_ok());
        assert!(check_not_far_behind(&v("4.15.9"), &v("4.19.0")).is_err());
    }
}
