//! Why a decision refuses, and what the user can do about it.

use tfplugin::Diagnostic;

use crate::lifecycle::Found;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// A create found a finished object of its name.
    Exists,
    /// A create found an unfinished object that another state holds.
    Held,
    /// A create found an unfinished object whose own create is still running.
    Running,
    /// A create found the parts of an earlier object of its name.
    OthersParts,
    Terminating,
    /// The object has gone, or become somebody else's, since the plan.
    Vanished,
    /// The object was missing when its replacement was planned, and has been restored since.
    Returned,
    /// Only parts are left, and making the main object anew is not permitted.
    MainMissing,
    Protected,
    Replacement,
}

impl Refusal {
    /// `resource_type` and `id` name the resource, as an import does.
    pub fn explain(self, resource_type: &str, id: &str, found: &Found) -> Diagnostic {
        let subject = format!("{resource_type} {id}");
        let import = format!("import it as {resource_type} with the ID {id:?}");
        let (summary, detail) = match self {
            Self::Exists => {
                ("The object already exists", format!("{id} exists, and is not in this state. To manage it, {import}."))
            }
            Self::Held => (
                "The object already exists",
                format!(
                    "{id} exists, and a state holds its unfinished create. Finish or destroy it from that state, or \
                     choose another name. If that state is this one, `untaint` the resource and apply again. If that \
                     state is lost, {import}."
                ),
            ),
            Self::Running => (
                "The object already exists",
                format!("Another run is creating {id} at this moment. Choose another name, or let that run finish."),
            ),
            Self::OthersParts => (
                "Parts of an earlier object exist",
                format!(
                    "{id} does not exist, but objects that were made for it do, and another state may hold them. If a \
                     restore is under way, let it finish, and then {import}. Otherwise destroy them from their state, \
                     or delete them: they have the annotation terraform-provider-hcp/owner, or on Azure the tag \
                     terraform_hcp_owner."
                ),
            ),
            Self::Terminating => {
                let progress = if let Found::Object(marks) = found { marks.terminating.as_deref() } else { None };
                return Self::terminating(progress.unwrap_or(id));
            }
            Self::Vanished => {
                ("The object is gone", format!("{subject} was deleted or replaced since the plan. Plan again."))
            }
            Self::Returned => (
                "The object is back",
                format!("{subject} was missing at the plan, and exists again, so nothing was deleted. Plan again."),
            ),
            Self::MainMissing => (
                "The object is missing",
                format!(
                    "{subject} is missing, and the objects that were made for it, such as its keys, are kept. Restore it \
                     from a backup, and this state takes it up again. To start afresh instead, which deletes those \
                     objects, apply `deletion_protection = false` if that is on, and then `allow_replace = true`. \
                     If that is set already, use `-replace`."
                ),
            ),
            Self::Protected => (
                "Deletion protection is on",
                format!("{subject} cannot be destroyed or replaced. Apply `deletion_protection = false` first."),
            ),
            Self::Replacement => (
                "Replacement is not allowed",
                format!(
                    "Replacing {subject} would destroy it and all that it holds, so nothing was deleted. If that is \
                     intended, set `allow_replace = true`. Otherwise leave out `-replace`, or `untaint` the resource, \
                     or restore the immutable settings with which its create began."
                ),
            ),
        };
        Diagnostic::error(summary, detail)
    }

    /// The error of a create that was taken for dead.
    pub fn taken_over(object: impl std::fmt::Display) -> Diagnostic {
        let detail = format!("Another run took over the create of {object} while this one worked, and now owns it.");
        Diagnostic::error("The object is no longer ours", detail)
    }

    /// `progress` says which object is being deleted, and what holds that up.
    pub fn terminating(progress: &str) -> Diagnostic {
        Diagnostic::error("The object is being deleted", format!("{progress}\n\nApply again once it is gone."))
    }
}
