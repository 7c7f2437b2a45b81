//! The warnings that an apply will overwrite a Secret. A plan cannot show a write-only input, so the warning names the
//! Secret instead. The apply overwrites a Secret only if its plan warned of that.

use engine::messages::listing;
use schema::Diagnostic;

/// The warning for a create that resumes existing objects. `None` if no Secret has `changed`.
pub fn of_resume(subject: &str, changed: &[String]) -> Option<Diagnostic> {
    let heading = format!("A write-only input of {subject} differs from what its Secret holds. The apply rewrites:");
    Some(Diagnostic::warning("This change rewrites a Secret", listing(&heading, changed)?))
}

/// The warning for an update.
///
/// The apply of a saved plan plans again. If only the second plan finds a changed Secret, the CLI stops with an error
/// that blames the provider. The provider cannot tell the two plans apart, so the warning explains that error in both.
pub fn of_update(subject: &str, changed: &[String]) -> Option<Diagnostic> {
    let mut warning = of_resume(subject, changed)?;
    warning.detail += "\n\nIf you are applying a saved plan that did not say so, the input has changed since. The CLI \
                       then reports an \"inconsistent final plan\" for `secrets_revision`, and nothing is written.";
    Some(warning)
}
