//! The engine's remedies, in terms of the CLI's commands.

use schema::{Diagnostic, Importable, Remedy, Severity};

/// Moves a diagnostic's remedy into its text, and makes a warning of an error that is left to the apply.
pub fn word(mut diagnostic: Diagnostic) -> Diagnostic {
    if let Some(remedy) = diagnostic.remedy.take() {
        diagnostic = with_advice(diagnostic, &advice(*remedy));
    }
    if diagnostic.severity == Severity::Deferred {
        diagnostic.severity = Severity::Warning;
        diagnostic = with_advice(diagnostic, "The apply will fail here, unless it mends this first.");
    }
    diagnostic
}

/// Words a diagnostic, and adds `paragraph` at the end, after its remedy.
pub fn with_paragraph(diagnostic: Diagnostic, paragraph: &str) -> Diagnostic {
    let diagnostic = word(diagnostic);
    Diagnostic { detail: format!("{}\n\n{paragraph}", diagnostic.detail), ..diagnostic }
}

/// Appends `advice`. It goes in the same paragraph after a plain sentence, and in a new paragraph after a list or an
/// operator's message.
fn with_advice(diagnostic: Diagnostic, advice: &str) -> Diagnostic {
    let last_paragraph = diagnostic.detail.rsplit("\n\n").next().unwrap_or_default();
    let separator = if last_paragraph.ends_with('.') && !last_paragraph.contains('\n') { " " } else { "\n\n" };
    Diagnostic { detail: format!("{}{separator}{advice}", diagnostic.detail), ..diagnostic }
}

pub fn advice(remedy: Remedy) -> String {
    let import = |Importable { resource_type, id }| format!("import it as {resource_type} with the ID {id:?}");
    match remedy {
        Remedy::Import(object) => format!("To manage it, {}.", import(object)),
        Remedy::RenameOrImport(Importable { resource_type, id }) => {
            format!("Choose another name, or import {resource_type} with the ID {id:?}.")
        }
        Remedy::FinishOrImport(object) => format!(
            "Finish or destroy it from that state, or choose another name. If that state is this one, `untaint` the \
             resource and apply again. If that state is lost, {}.",
            import(object)
        ),
        Remedy::ImportOnceRestored(object) => format!(
            "If a restore is under way, let it finish, and then {}. Otherwise destroy the objects from their state, or \
             delete them.",
            import(object)
        ),
        Remedy::LookAgain => "Plan again.".into(),
        Remedy::RetryOnceGone => "Apply again once it is gone.".into(),
        Remedy::Resume => "Run the same command again to go on.".into(),
        Remedy::ResumeWithMoreTime(action) => {
            format!("{} `timeouts.{action}` allows more time.", advice(Remedy::Resume))
        }
        Remedy::LiftProtection => "Apply `deletion_protection = false` first.".into(),
        Remedy::UndoOrLiftProtection => "Undo the change, or apply `deletion_protection = false` first.".into(),
        Remedy::AllowReplace => "If that is intended, set `allow_replace = true`. Otherwise leave out `-replace`, or \
                                 `untaint` the resource, or restore the immutable settings with which its create began."
            .into(),
        Remedy::MatchOrReplace => "Configure the value that it has, or use `-replace`.".into(),
        Remedy::StartAfresh => {
            "To start afresh instead, which deletes those objects, apply `deletion_protection = false` \
                                if that is on, and then `allow_replace = true`. If that is set already, use `-replace`."
                .into()
        }
        Remedy::RemoveUsersOrForce => "Remove them first, or apply `force_destroy = true`.".into(),
        Remedy::AllowClusterChange => {
            "If the move is intended, set `allow_cluster_change = true` on the provider.".into()
        }
        Remedy::RepairState => {
            "Restore the state from a backup, or use `state rm` and import the resource again.".into()
        }
        Remedy::AwaitConfiguration => "Put that in `depends_on` here, so that this is read during the apply.".into(),
        Remedy::DeleteRegardless => "To destroy regardless, use `destroy -refresh=false`.".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_follows_the_cause_and_is_given_once() {
        let stale = |detail| Diagnostic::error("Stale", detail).with_remedy(Remedy::LookAgain);
        for (reason, diagnostic, severity, detail) in [
            ("it runs on from a sentence", stale("It is gone."), Severity::Error, "It is gone. Plan again."),
            ("it stands apart from a list", stale("Gone:\n  a."), Severity::Error, "Gone:\n  a.\n\nPlan again."),
            ("wording twice adds nothing", word(stale("It is gone.")), Severity::Error, "It is gone. Plan again."),
            (
                "a deferred error is a warning that says so",
                stale("It is gone.").deferred(),
                Severity::Warning,
                "It is gone. Plan again. The apply will fail here, unless it mends this first.",
            ),
        ] {
            let worded = word(diagnostic);
            assert_eq!((worded.severity, &*worded.detail), (severity, detail), "{reason}");
        }
    }
}
