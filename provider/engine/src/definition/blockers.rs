//! Refusing a change or a delete under something that depends on the resource.

use std::time::Duration;

use schema::{Diagnostic, Diagnostics, ErrorKind, Remedy, Result};

use crate::kubernetes::{Object, Query, Snapshot};
use crate::messages::listing;
use crate::{Context, Readiness};

/// In one destroy, a holder's own deletion may begin a moment after this one.
const HEAD_START: Duration = Duration::from_secs(5);

/// Something that would break.
pub struct Blocker {
    /// As in `Service web/shop holds 192.0.2.7`.
    pub description: String,
    /// Whether it is on its way out.
    pub terminating: bool,
}

/// An object that stands in the way by being there.
impl From<&Object> for Blocker {
    fn from(object: &Object) -> Self {
        Self { description: object.key.to_string(), terminating: object.is_terminating() }
    }
}

/// The refusal for holders that cannot be watched, if there are any.
pub fn in_use(heading: &str, blockers: impl IntoIterator<Item = String>) -> Option<Diagnostic> {
    listing(heading, blockers).map(refusal)
}

fn refusal(list: String) -> Diagnostic {
    Diagnostic::error("The resource is in use", list).of_kind(ErrorKind::InUse).with_remedy(Remedy::RemoveUsersOrForce)
}

impl Context {
    /// Refuses, and names the holders, if `blockers` finds any among what `queries` match.
    /// For a delete, it first waits for those that are terminating, so that a whole stack goes in one destroy.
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
