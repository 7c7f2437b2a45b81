use semver::{Prerelease, Version};

use super::text_type;

const ARCHITECTURES: [&str; 7] = ["-multi", "-x86_64", "-amd64", "-aarch64", "-arm64", "-ppc64le", "-s390x"];
/// How the pre-release part of an OpenShift or OKD version begins, as in `rc.1`, `0.nightly-…` and `okd-scos.3`.
const PRE_RELEASES: [&str; 5] = ["ec.", "fc.", "rc.", "0.", "okd-"];

text_type!(
    /// The pull specification of an OpenShift release.
    ReleaseImage,
    |text| {
        let image = text.trim();
        let well_formed = image.len() <= 253
            && image.starts_with(|c: char| c.is_ascii_alphanumeric())
            && image.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@".contains(c))
            && image.rsplit_once('/').is_some_and(|(_, name)| name.split_once(':').is_some_and(|(_, tag)| !tag.is_empty()))
            && !image.contains("//");
        let example = "expected an image with a tag or digest, such as quay.io/openshift-release-dev/ocp-release:4.18.28-multi";
        well_formed.then(|| image.to_owned()).ok_or_else(|| example.to_owned())
    }
);

impl ReleaseImage {
    /// The tag, unless a digest pins the image.
    pub fn tag(&self) -> Option<&str> {
        self.rsplit_once(':').filter(|_| !self.contains('@')).map(|(_, tag)| tag)
    }

    /// The version that the tag states, if it states one. Words that a mirror adds, as in `4.18.28-approved`, are left out.
    pub fn version(&self) -> Option<Version> {
        let mut tag = self.tag()?;
        while let Some(shorter) = ARCHITECTURES.iter().find_map(|suffix| tag.strip_suffix(suffix)) {
            tag = shorter;
        }
        let version: Version = tag.parse().ok()?;
        let is_pre_release = PRE_RELEASES.iter().any(|start| version.pre.starts_with(start));
        Some(if is_pre_release { version } else { Version { pre: Prerelease::EMPTY, ..version } })
    }

    /// Whether the tag names the version that a cluster has reported. This is surer than [`Self::version`], which must
    /// guess where the version ends and a mirror's own suffix begins.
    pub fn states(&self, reported: &Version) -> bool {
        let rest = self.tag().and_then(|tag| tag.strip_prefix(&reported.to_string()));
        let omits_pre_release = reported.pre.is_empty() && self.version().is_some_and(|own| !own.pre.is_empty());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-')) && !omits_pre_release
    }
}

#[cfg(test)]
mod tests {
    use schema::Text;

    use super::*;

    #[test]
    fn a_tag_states_a_reported_version_up_to_its_own_words() {
        for (tag, reported, is_stated) in [
            ("4.18.2", "4.18.2", true),
            ("4.18.2-multi-approved", "4.18.2", true),
            ("4.18.2-custom", "4.18.2-custom", true),
            ("4.18.28", "4.18.2", false),
            ("4.20.0-rc.10", "4.20.0-rc.1", false),
            ("4.20.0-rc.1", "4.20.0", false),
            ("4.20.0-multi", "4.20.0-rc.1", false),
        ] {
            let image = ReleaseImage::parse(&format!("registry.test/release:{tag}")).unwrap();
            assert_eq!(image.states(&reported.parse().unwrap()), is_stated, "{tag} and {reported}");
        }
    }

    #[test]
    fn the_version_is_the_tag_without_its_architecture() {
        let version = |image| ReleaseImage::parse(image).unwrap().version().map(|version| version.to_string());
        assert_eq!(version("registry.test:5000/release:4.18.28-multi").as_deref(), Some("4.18.28"));
        assert_eq!(version("registry.test/release:4.20.0-rc.1-x86_64").as_deref(), Some("4.20.0-rc.1"));
        assert_eq!(version("registry.test/release:4.20.0-ec.2-multi-s390x").as_deref(), Some("4.20.0-ec.2"));
        assert_eq!(version("registry.test/release:4.19.0-okd-scos.3").as_deref(), Some("4.19.0-okd-scos.3"));
        assert_eq!(version("registry.test/release:4.18.28-approved").as_deref(), Some("4.18.28"));
        assert_eq!(version("registry.test/release@sha256:0123"), None);
        assert_eq!(version("registry.test/release:latest"), None);
        assert!(
            ["4.18.28", "registry.test:5000/release", "https://a/b:1"].iter().all(|t| ReleaseImage::parse(t).is_err())
        );
    }
}
