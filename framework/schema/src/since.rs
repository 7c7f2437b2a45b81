//! Settings that older releases of an API do not have.

use crate::Value;

/// The first release of an API that accepts a field, or some of its values. The field's description states it, and the
/// provider's lifecycle uses it to explain an older release's refusal.
#[derive(Clone, Copy, Debug)]
pub struct Since {
    /// Completes "needs …", as in `MCE 2.9 or later`.
    pub release: &'static str,
    /// The values that it is about, as the subject of a sentence; `None` if it is about all.
    pub subject: Option<&'static str>,
    /// Whether it is about this value of the field.
    pub applies_to: fn(&Value) -> bool,
    /// The path in the API's document that older releases do not know.
    pub new_path: Option<&'static str>,
    /// Words with which older releases refuse the value, where they know its path. A full stop marks the end of a message.
    pub refusals: &'static [&'static str],
}

impl Since {
    /// Every value of the field needs `release`.
    pub const fn release(release: &'static str) -> Self {
        Self { release, subject: None, applies_to: |_| true, new_path: None, refusals: &[] }
    }

    /// Only the values that `applies_to` picks, and that `subject` describes, need the release.
    #[must_use]
    pub const fn only_for(self, subject: &'static str, applies_to: fn(&Value) -> bool) -> Self {
        Self { subject: Some(subject), applies_to, ..self }
    }

    /// Older releases do not know `path`.
    #[must_use]
    pub const fn adds(self, path: &'static str) -> Self {
        Self { new_path: Some(path), ..self }
    }

    /// Older releases refuse the value with one of these texts.
    #[must_use]
    pub const fn refused_with(self, refusals: &'static [&'static str]) -> Self {
        Self { refusals, ..self }
    }

    /// The requirement, as a sentence.
    pub fn sentence(&self) -> String {
        format!("{} needs {}.", self.subject.unwrap_or("This"), self.release)
    }
}
