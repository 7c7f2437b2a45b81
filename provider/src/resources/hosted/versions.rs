//! Which releases may follow one another.

use semver::Version;
use tfplugin::Diagnostic;

use crate::values::ReleaseImage;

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
    is_later_minor(&running, &wanted).then(|| Diagnostic::error("Unsupported downgrade", detail))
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
}
