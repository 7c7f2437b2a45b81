use std::fmt;
use std::time::Duration;

use jiff::SignedDuration;
use schema::Text;

/// A length of time, spelled as Go and so Kubernetes spell it: `1h30m0s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GoDuration(pub Duration);

impl Text for GoDuration {
    fn parse(text: &str) -> Result<Self, String> {
        let signed = match text.trim() {
            "0" => SignedDuration::ZERO,
            text => text.parse().map_err(|_| "expected a duration such as 90s, 30m or 1h30m")?,
        };
        let nanoseconds = i64::try_from(signed.as_nanos()).map_err(|_| "it is too long")?;
        Ok(Self(Duration::from_nanos(nanoseconds.try_into().map_err(|_| "it is negative")?)))
    }
}

impl fmt::Display for GoDuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seconds, nanoseconds) = (self.0.as_secs(), self.0.subsec_nanos());
        if seconds >= 3600 {
            write!(f, "{}h", seconds / 3600)?;
        }
        if seconds >= 60 {
            write!(f, "{}m", seconds / 60 % 60)?;
        }
        write!(f, "{}{}s", seconds % 60, format!(".{nanoseconds:09}").trim_end_matches('0').trim_end_matches('.'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use properties::spelling;

    #[test]
    fn equal_durations_have_the_spelling_of_go() {
        for (text, canonical) in
            [("90m", "1h30m0s"), ("1.5h", "1h30m0s"), ("90s", "1m30s"), ("0", "0s"), ("1500ms", "1.5s")]
        {
            assert_eq!(spelling::<GoDuration>(text).as_deref(), Ok(canonical));
        }
        assert!(["30", "-1s", "soon"].iter().all(|text| spelling::<GoDuration>(text).is_err()));
    }
}
