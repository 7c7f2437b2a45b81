//! Refusing a change or a delete under something that depends on the resource.

use std::time::Duration;

use tfplugin::{Diagnostic, Diagnostics, Result};

use super::{Context, Readiness};
use crate::kubernetes::{Query, Snapshot};

/// In one destroy, a holder's own deletion may begin a moment after this one.
const HEAD_START: Duration = Duration::from_secs(5);
const MOST_NAMED: usize = 10;

/// Something that would break.
pub struct Holder {
    /// As in `Service web/shop holds 192.0.2.7`.
    pub description: String,
    /// Whether it is on its way out.
    pub terminating: bool,
}

impl Context<'_> {
    /// Refuses, and names the holders, if `holders` finds any among what `queries` match.
    /// For a delete, it first waits for those that are terminating, so that a whole stack goes in one destroy.
    pub async fn refuse_holders(
        &self,
        deleting: bool,
        queries: Vec<Query>,
        holders: impl Fn(&Snapshot) -> Vec<Holder>,
    ) -> Result<Diagnostics> {
        let judge = |live: &Snapshot| {
            let (leaving, staying): (Vec<_>, _) = holders(live).into_iter().partition(|h| deleting && h.terminating);
            match (leaving.is_empty(), staying.is_empty()) {
                (true, true) => Readiness::Ready,
                (false, true) => Readiness::Pending(format!("Waiting for these to go:{}", name(&leaving))),
                (_, false) => Readiness::Failed(format!(
                    "This would break:{}\n\nRemove them first, or apply `force_destroy = true`.",
                    name(&staying)
                )),
            }
        };
        let refusal = |detail| Diagnostic::error("The resource is in use", detail).into();
        if deleting {
            let waited = self.watch(queries)?.grace_at_most(HEAD_START).until(judge).await;
            return waited.map(|_| Diagnostics::default()).or_else(|error| {
                if error.summary == super::wait::LASTING_FAILURE { Ok(refusal(error.detail)) } else { Err(error) }
            });
        }
        Ok(match judge(&self.kubernetes()?.snapshot(&queries).await?) {
            Readiness::Failed(detail) => refusal(detail),
            _ => Diagnostics::default(),
        })
    }
}

fn name(holders: &[Holder]) -> String {
    let named = holders.iter().take(MOST_NAMED).map(|holder| format!("\n  {}", holder.description));
    named.chain((holders.len() > MOST_NAMED).then(|| format!("\n  and {} more", holders.len() - MOST_NAMED))).collect()
}
