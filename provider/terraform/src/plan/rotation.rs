//! A Secret is rewritten only if the plan said so. No plan can show a write-only input, so a warning names the Secret.

use engine::messages::listing;
use schema::Diagnostic;

/// The warning of the plan of a create that goes on with existing objects; `None` if no Secret has `changed`.
pub fn of_resume(subject: &str, changed: &[String]) -> Option<Diagnostic> {
    let heading = format!("A write-only input of {subject} differs from what its Secret holds. The apply rewrites:");
    Some(Diagnostic::warning("This change rewrites a Secret", listing(&heading, changed)?))
}

/// The same for an update. The apply of a saved plan plans again. If only that second plan finds a difference, the CLI
/// stops, and blames the provider, which cannot tell the two plans apart. So this warning serves both.
pub fn of_update(subject: &str, changed: &[String]) -> Option<Diagnostic> {
    let mut warning = of_resume(subject, changed)?;
    warning.detail += "\n\nIf you are applying a saved plan that did not say so, the input has changed since. The CLI \
                       then reports an \"inconsistent final plan\" for `secrets_revision`, and nothing is written.";
    Some(warning)
}
