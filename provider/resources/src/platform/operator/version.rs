//! Versions of an operator, and the names of their ClusterServiceVersions (CSVs).

use engine::values::{ObjectName, text_type};
use schema::Text;
use semver::Version;

text_type!(
    /// A version such as `4.18.1`, or the whole name of a CSV.
    OperatorVersion,
    |text| {
        let text = text.trim();
        match Version::parse(text.strip_prefix('v').unwrap_or(text)) {
            Ok(version) => Ok(version.to_string()),
            Err(_) if number_in(text).is_some() && ObjectName::parse(text).is_ok() => Ok(text.to_owned()),
            Err(_) => Err("expected a whole version, such as 4.18.1, or the name of a ClusterServiceVersion".to_owned()),
        }
    }
);

impl OperatorVersion {
    /// The shortest way to name `csv`.
    pub fn of_csv(csv: &str, stem: &str) -> Option<Self> {
        Self::parse(csv.strip_prefix(&format!("{stem}.v")).unwrap_or(csv)).ok()
    }

    pub fn csv(&self, stem: &str) -> String {
        if Version::parse(self).is_ok() { format!("{stem}.v{self}") } else { self.to_string() }
    }
}

/// The version in the name of a CSV.
pub fn number_in(csv: &str) -> Option<Version> {
    let (_, number) = csv.split_once('.').filter(|(stem, _)| stem.trim_start_matches('v').parse::<u64>().is_err())?;
    Version::parse(number.strip_prefix('v').unwrap_or(number)).ok()
}

/// The major and minor number of the version in the name of a CSV.
pub fn minor_release_of(csv: &str) -> Option<(u64, u64)> {
    number_in(csv).map(|number| (number.major, number.minor))
}

/// Whether both CSVs name a version, and the first is the later.
pub fn is_later(csv: &str, other: &str) -> bool {
    number_in(csv).zip(number_in(other)).is_some_and(|(csv, other)| csv > other)
}

#[cfg(test)]
mod tests {
    use super::*;
    use properties::canonical_spelling_is_stable;

    #[test]
    fn its_canonical_spelling_is_stable() {
        canonical_spelling_is_stable::<OperatorVersion>(
            r"([a-z0-9-]{0,4}\.)?v?([0-9]{1,2}\.){1,3}[0-9](-[a-z0-9]{0,3})?\n?",
        );
    }

    #[test]
    fn a_version_names_its_csv() {
        let csv = |text| OperatorVersion::parse(text).map(|version| version.csv("stem"));
        assert_eq!(csv("v4.18.0-202501010000\n").unwrap(), "stem.v4.18.0-202501010000");
        assert_eq!(csv("other.1.2.3").unwrap(), "other.1.2.3");
        assert!(["4.18", "latest", "", "4.18.1.2", "Other.v1.2.3"].into_iter().all(|text| csv(text).is_err()));
        assert!(is_later("stem.v4.10.0", "stem.v4.9.0"));
    }
}
