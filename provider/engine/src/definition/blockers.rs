//! Refusing a change or a delete that would break something which uses the resource.

use std::time::Duration;

use schema::{Diagnostic, Diagnostics, ErrorKind, Remedy, Result};

use crate::kubernetes::{Object, Query, Snapshot};
use crate::messages::listing;
use crate::{Context, Readiness};

/// How long a delete waits before it refuses. When a whole stack is deleted, a blocker's own deletion may begin a
/// moment later.
const HEAD_START: Duration = Duration::from_secs(5);

/// Something that uses a resource, and so blocks its change or deletion.
pub struct Blocker {
    /// As in `Service web/shop holds 192.0.2.7`.
    pub description: String,
    /// Whether the blocker is being deleted. A delete then waits for it to go, instead of refusing.
    pub terminating: bool,
}

/// An object that blocks merely by existing, and needs no description but its name.
impl From<&Object> for Blocker {
    fn from(object: &Object) -> Self {
        Self { description: object.key.to_string(), terminating: object.is_terminating() }
    }
}

/// The error that lists `blockers` under `heading`; `None` if there are none. It is for blockers that cannot be
/// watched, as in Azure.
pub fn in_use(heading: &str, blockers: impl IntoIterator<Item = String>) -> Option<Diagnostic> {
    listing(heading, blockers).map(refusal)
}

fn refusal(list: String) -> Diagnostic {
    Diagnostic::error("The resource is in use", list).of_kind(ErrorKind::InUse).with_remedy(Remedy::RemoveUsersOrForce)
}

impl Context {
    /// Returns an error that names the blockers, if `blockers` finds any among the objects that `queries` match. For a
    /// delete, it first waits for the blockers that are being deleted, so that a whole stack can go in one run.
    pub async fn refuse_if_blocked(
        &self,
        deleting: bool,
        queries: Vec<Query>,
        blockers: impl Fn(&Snapshot) -> Vec<Blocker>,
    ) -> Result<Diagnostics> {
        let judge = |live: &Snapshot| {
            let (leaving, staying): (Vec<_>, _) = blockers(live).into_iter().partition(|h| deleting && h.terminating);
            let name =
                |heading, blockers: Vec<Blocker>| listing(heading, blockers.into_iter().map(|it| it.description));
            match name("This would break:", staying) {
                Some(list) => Readiness::Failed(list),
                None => name("Waiting for these to go:", leaving).map_or(Readiness::Ready, Readiness::Pending),
            }
        };
        if deleting {
            let still_blocked_by = self.watch(queries)?.grace_at_most(HEAD_START).lasting_failure(judge).await?;
            return Ok(still_blocked_by.map(refusal).into());
        }
        Ok(match judge(&self.kubernetes()?.snapshot(&queries).await?) {
            Readiness::Failed(detail) => refusal(detail).into(),
            _ => Diagnostics::default(),
        })
    }
}
