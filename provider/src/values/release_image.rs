use semver::Version;

use super::text_type;

const ARCHITECTURES: [&str; 7] = ["-multi", "-x86_64", "-amd64", "-aarch64", "-arm64", "-ppc64le", "-s390x"];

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

    /// The version that the tag states, if it states one.
    pub fn version(&self) -> Option<Version> {
        let tag = self.tag()?;
        ARCHITECTURES.iter().find_map(|suffix| tag.strip_suffix(suffix)).unwrap_or(tag).parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use tfplugin::Text;

    use super::*;

    #[test]
    fn the_version_is_the_tag_without_its_architecture() {
        let version = |image| ReleaseImage::parse(image).unwrap().version().map(|version| version.to_string());
        assert_eq!(version("registry.test:5000/release:4.18.28-multi").as_deref(), Some("4.18.28"));
        assert_eq!(version("registry.test/release:4.20.0-rc.1-x86_64").as_deref(), Some("4.20.0-rc.1"));
        assert_eq!(version("registry.test/release@sha256:0123"), None);
        assert_eq!(version("registry.test/release:latest"), None);
        assert!(
            ["4.18.28", "registry.test:5000/release", "https://a/b:1"].iter().all(|t| ReleaseImage::parse(t).is_err())
        );
    }
}
