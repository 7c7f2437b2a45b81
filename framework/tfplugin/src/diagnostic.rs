//! Errors and warnings for the user.

use std::fmt;

use crate::Path;

/// Whether a diagnostic fails the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The run fails.
    Error,
    /// The run goes on.
    Warning,
}

/// One error or warning, as the CLI prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it fails the run.
    pub severity: Severity,
    /// A headline of a few words.
    pub summary: String,
    /// The cause, and what to do.
    pub detail: String,
    /// The attribute that the CLI points at; empty for the whole block.
    pub path: Path,
}

impl Diagnostic {
    /// An error about the whole block.
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { severity: Severity::Error, summary: summary.into(), detail: detail.into(), path: Path::default() }
    }

    /// A warning about the whole block.
    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(summary, detail) }
    }

    /// An error about a value that the user wrote.
    pub fn invalid(detail: impl Into<String>) -> Self {
        Self::error("Invalid value", detail)
    }

    /// Places the diagnostic under `parent`. Calls go from the innermost attribute outwards.
    #[must_use]
    pub fn at(mut self, parent: impl Into<Path>) -> Self {
        self.path = parent.into().join(self.path);
        self
    }

    /// The detail, led by the attribute's path: the CLI can quote no source line for one that is computed or left out.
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
        self.0.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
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
