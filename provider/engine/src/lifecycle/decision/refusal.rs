//! Why a decision refuses, and what the user can do about it.

use schema::{Diagnostic, ErrorKind, Importable, Remedy};

use crate::Found;

const EXISTS: &str = "The object already exists";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// A create found that a finished object has its name.
    Exists,
    /// A create found an unfinished object that another state holds.
    Held,
    /// A create found an unfinished object whose own create is still running.
    Running,
    /// A create found parts that served an earlier object of the same name, such as the etcd key of a cluster that is
    /// being restored.
    OthersParts,
    Terminating,
    /// The object has gone, or become somebody else's, since the plan.
    Vanished,
    /// The object was missing when its replacement was planned, and has been restored since.
    Returned,
    /// An update found only parts. It never makes the main object anew, since a restore may be under way.
    MainMissing,
    Protected,
    Replacement,
}

impl Refusal {
    /// The error that tells the user of this refusal. `resource_type` and `id` name the resource, as an import does.
    pub(crate) fn explain(self, resource_type: &'static str, id: &str, found: &Found) -> Diagnostic {
        let subject = format!("{resource_type} {id}");
        let importable = Importable { resource_type, id: id.to_owned() };
        let conflict = |summary, detail: String| Diagnostic::error(summary, detail).of_kind(ErrorKind::Conflict);
        let guarded = |summary, detail: String| Diagnostic::error(summary, detail).of_kind(ErrorKind::Guarded);
        match self {
            Self::Exists => conflict(EXISTS, format!("{id} exists, and is not in this state."))
                .with_remedy(Remedy::Import(importable)),
            Self::Held => conflict(EXISTS, format!("{id} exists, and a state holds its unfinished create."))
                .with_remedy(Remedy::FinishOrImport(importable)),
            Self::Running => conflict(
                EXISTS,
                format!("Another run is creating {id} at this moment. Choose another name, or let that run finish."),
            ),
            Self::OthersParts => conflict(
                "Parts of an earlier object exist",
                format!(
                    "{id} does not exist, but objects that were made for it do, and another state may hold them. They \
                     have the annotation terraform-provider-hcp/owner, or on Azure the tag terraform_hcp_owner."
                ),
            )
            .with_remedy(Remedy::ImportOnceRestored(importable)),
            Self::Terminating => {
                let progress = if let Found::Object(marks) = found { marks.terminating.as_deref() } else { None };
                Self::terminating(progress.unwrap_or(id))
            }
            Self::Vanished => conflict("The object is gone", format!("{subject} was deleted or replaced since the plan."))
                .with_remedy(Remedy::LookAgain),
            Self::Returned => conflict(
                "The object is back",
                format!("{subject} was missing at the plan, and exists again, so nothing was deleted."),
            )
            .with_remedy(Remedy::LookAgain),
            Self::MainMissing => guarded(
                "The object is missing",
                format!(
                    "{subject} is missing, and the objects that were made for it, such as its keys, are kept. Restore it \
                     from a backup, and this state takes it up again."
                ),
            )
            .with_remedy(Remedy::StartAfresh),
            Self::Protected => guarded("Deletion protection is on", format!("{subject} cannot be destroyed or replaced."))
                .with_remedy(Remedy::LiftProtection),
            Self::Replacement => guarded(
                "Replacement is not allowed",
                format!("Replacing {subject} would destroy it and all that it holds, so nothing was deleted."),
            )
            .with_remedy(Remedy::AllowReplace),
        }
    }

    /// The error for a create whose object another run has resumed, in the mistaken belief that this run was dead.
    pub(crate) fn taken_over(object: impl std::fmt::Display) -> Diagnostic {
        let detail = format!("Another run took over the create of {object} while this one worked, and now owns it.");
        Diagnostic::error("The object is no longer ours", detail).of_kind(ErrorKind::Conflict)
    }

    /// The error for an object that is being deleted. `progress` names the object, and says what holds up its deletion.
    pub(crate) fn terminating(progress: &str) -> Diagnostic {
        Diagnostic::error("The object is being deleted", progress)
            .of_kind(ErrorKind::Conflict)
            .with_remedy(Remedy::RetryOnceGone)
    }
}
