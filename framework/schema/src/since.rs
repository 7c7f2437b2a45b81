//! Settings that older releases of an API do not have.

use crate::Value;

/// The first release of an API that accepts a field, or some of the field's values. The field's description states the
/// release, and the engine uses it to explain why an older release refuses the field.
#[derive(Clone, Copy, Debug)]
pub struct Since {
    /// Completes "needs …", as in `MCE 2.9 or later`.
    pub release: &'static str,
    /// The values that need the release, as the subject of a sentence. `None` if every value needs it.
    pub subject: Option<&'static str>,
    /// Whether this value of the field needs the release.
    pub applies_to: fn(&Value) -> bool,
    /// The path in the API's document that older releases do not know.
    pub new_path: Option<&'static str>,
    /// Texts from the errors with which older releases refuse the value, if they do know its path. A text that ends in
    /// a full stop must be at the end of the error.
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
