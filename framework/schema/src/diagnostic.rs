//! Errors and warnings for the user.

use std::fmt;

use crate::{Path, Remedy};

/// Whether a diagnostic fails the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The run fails.
    Error,
    /// An error that a plan has found, but that does not fail the plan, because an earlier step of the apply may remove
    /// the cause. If the cause remains, the apply fails.
    Deferred,
    /// The run goes on.
    Warning,
}

/// What sort of thing went wrong. Code that must tell errors apart looks at this, and never at their text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The user wrote a value that is not valid.
    Invalid,
    /// An object exists, is missing or belongs to somebody else, contrary to what the operation needs.
    Conflict,
    /// `deletion_protection` is on, or `allow_replace` is not.
    Guarded,
    /// Something that uses the resource would break.
    InUse,
    /// The credentials were refused or lack a right, or a policy forbids the request.
    Denied,
    /// An API did not answer.
    Unreachable,
    /// Something is broken that a person must repair, as when an operator reports a failure.
    NeedsAttention,
    /// The operation used up its time. A request of it may still take effect.
    TimedOut,
    /// The caller stopped the operation. A request of it may still take effect.
    Interrupted,
    /// Anything else, and every warning.
    Other,
}

/// One error or warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it fails the run.
    pub severity: Severity,
    /// A headline of a few words.
    pub summary: String,
    /// What sort of error it is.
    pub kind: ErrorKind,
    /// The cause, and any advice that holds in every front end.
    pub detail: String,
    /// Advice that each front end puts in its own words.
    pub remedy: Option<Box<Remedy>>,
    /// The attribute that it is about; empty for the whole block.
    pub path: Path,
}

impl Diagnostic {
    /// An error about the whole block.
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            summary: summary.into(),
            kind: ErrorKind::Other,
            detail: detail.into(),
            remedy: None,
            path: Path::default(),
        }
    }

    /// A warning about the whole block.
    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(summary, detail) }
    }

    /// An error about a value that the user wrote.
    pub fn invalid(detail: impl Into<String>) -> Self {
        Self::error("Invalid value", detail).of_kind(ErrorKind::Invalid)
    }

    /// Says what sort of error it is.
    #[must_use]
    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Says what the user can do about it.
    #[must_use]
    pub fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(Box::new(remedy)), ..self }
    }

    /// Makes an error [`Severity::Deferred`]. A warning stays as it is.
    #[must_use]
    pub fn deferred(self) -> Self {
        if self.is_error() { Self { severity: Severity::Deferred, ..self } } else { self }
    }

    /// Whether it fails the run.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Places the diagnostic under `parent`. Calls go from the innermost attribute outwards.
    #[must_use]
    pub fn at(mut self, parent: impl Into<Path>) -> Self {
        self.path = parent.into().join(self.path);
        self
    }

    /// The detail, with the attribute's path in front. The path is needed because a front end cannot point at a source
    /// line for an attribute that is computed or left out.
    pub fn message(&self) -> String {
        match self.path.steps() {
            [] => self.detail.clone(),
            _ => format!("{}: {}", self.path, self.detail),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.summary, self.message())
    }
}

impl std::error::Error for Diagnostic {}

/// Everything that a call has to say, so that the user sees all mistakes at once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Adds a diagnostic, or the outcome of a check.
    pub fn add(&mut self, more: impl Into<Diagnostics>) {
        self.0.extend(more.into());
    }

    /// Whether there is nothing to say.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether any of them fails the run.
    pub fn has_errors(&self) -> bool {
        self.0.iter().any(Diagnostic::is_error)
    }

    /// Takes out the first error.
    pub fn take_first_error(&mut self) -> Option<Diagnostic> {
        self.0.iter().position(Diagnostic::is_error).map(|index| self.0.remove(index))
    }

    /// Places all of them under `parent`.
    #[must_use]
    pub fn at(self, parent: impl Into<Path>) -> Self {
        let parent = parent.into();
        self.into_iter().map(|diagnostic| diagnostic.at(parent.clone())).collect()
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl From<Option<Diagnostic>> for Diagnostics {
    fn from(diagnostic: Option<Diagnostic>) -> Self {
        diagnostic.into_iter().collect()
    }
}

impl From<Result<(), Diagnostic>> for Diagnostics {
    fn from(outcome: Result<(), Diagnostic>) -> Self {
        outcome.err().into()
    }
}

impl From<Result<(), String>> for Diagnostics {
    fn from(outcome: Result<(), String>) -> Self {
        outcome.map_err(Diagnostic::invalid).into()
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        Self(diagnostics.into_iter().collect())
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
