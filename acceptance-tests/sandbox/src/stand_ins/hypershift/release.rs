//! A make-believe registry of releases. A tag that starts with a version exists, and has a digest, unless its patch
//! number is 999.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
    pub patch: u16,
}

/// The part of a digest that follows the version's twelve digits, and the one digit of the architecture.
const DIGEST_TAIL: &str = "c1f6e0b7a5d4c3e2f8a6b1d0e9f7c5a3b2d4e6f8091a7c3e5b2";

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(['.', '-', '_']).map(str::parse);
        Some(Self { major: numbers.next()?.ok()?, minor: numbers.next()?.ok()?, patch: numbers.next()?.ok()? })
    }

    /// The version of an image, named by tag or by a digest from [`pinned`].
    pub fn of_image(image: &str) -> Option<Self> {
        let Some((_, digest)) = image.split_once("@sha256:") else {
            return Self::parse(image.rsplit_once(':')?.1).filter(|version| version.patch != 999);
        };
        let digits = digest.strip_suffix(DIGEST_TAIL)?;
        let number = |start: usize| u16::from_str_radix(digits.get(start..start + 4)?, 16).ok();
        Some(Self { major: number(0)?, minor: number(4)?, patch: number(8)? })
    }

    /// Counts minor releases across majors: 5.0 is level with 4.23.
    pub(super) fn minor_rank(self) -> i32 {
        (i32::from(self.major) - 4) * 23 + i32::from(self.minor)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// The image by digest, as a cluster's histories have it. Each version has two images: one for `-x86_64`, and one for
/// all of its other tags.
pub fn pinned(image: &str) -> Option<String> {
    let Version { major, minor, patch } = Version::of_image(image)?;
    if image.contains('@') {
        return Some(image.to_owned());
    }
    let (repository, tag) = image.rsplit_once(':')?;
    let architecture = if tag.ends_with("-x86_64") { 8 } else { 9 };
    Some(format!("{repository}@sha256:{major:04x}{minor:04x}{patch:04x}{architecture}{DIGEST_TAIL}"))
}
