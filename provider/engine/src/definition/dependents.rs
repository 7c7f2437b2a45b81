//! Refusing to delete a resource while objects such as hosted clusters depend on it. The dependents may belong to other
//! states, so a front end's own ordering of deletes cannot protect them.

use std::time::Duration;

use schema::{Diagnostic, Diagnostics, ErrorKind, Result};

use super::Blocker;
use crate::Context;
use crate::kubernetes::{Kind, Object, Query, Snapshot};
use crate::messages::listing;

const CANNOT_TELL: &str = "Cannot tell whether the resource is in use";
/// How long a plan waits before it warns of a dependent. Deletes are planned concurrently, so the dependent's own
/// delete may be planned a moment later.
const HEAD_START: Duration = Duration::from_secs(1);

/// Says what an object needs the resource for, as in `its etcd volumes`. `None` if the object does not need the
/// resource.
type Need<'a> = Box<dyn Fn(&Object, &Snapshot) -> Option<&'static str> + Send + Sync + 'a>;

/// The objects of one kind that would break without a resource. The plan of the resource's delete names them, and the
/// delete refuses while any is left.
pub struct Dependents<'a> {
    kind: Kind,
    need: Need<'a>,
    /// The other objects that `need` reads.
    evidence: Vec<Query>,
    is_second_guard: bool,
    pub(crate) survive_recreation: bool,
}

impl<'a> Dependents<'a> {
    pub fn new(kind: Kind, need: impl Fn(&Object, &Snapshot) -> Option<&'static str> + Send + Sync + 'a) -> Self {
        Self { kind, need: Box::new(need), evidence: Vec::new(), is_second_guard: false, survive_recreation: false }
    }

    /// Has these objects fetched too, for the snapshot that `need` is given.
    #[must_use]
    pub fn reading(mut self, evidence: impl IntoIterator<Item = Query>) -> Self {
        self.evidence.extend(evidence);
        self
    }

    /// Skips this check for a user who may not list the kind, instead of refusing. Use it only if another check of the
    /// resource sees everything that is running.
    #[must_use]
    pub fn as_second_guard(self) -> Self {
        Self { is_second_guard: true, ..self }
    }

    /// Skips this check in a replacement under the same name, because the dependents survive a short gap. For example,
    /// volumes outlive their StorageClass.
    #[must_use]
    pub fn surviving_recreation(self) -> Self {
        Self { survive_recreation: true, ..self }
    }

    /// Returns an error if there are dependents. For a delete, it first waits for the dependents that are being deleted
    /// themselves.
    pub async fn refuse(&self, deleting: bool, cx: &Context) -> Result<Diagnostics> {
        let candidates = match self.is_second_guard {
            true => cx.kubernetes()?.list_for_check(&self.kind.all()).await?.unwrap_or_default(),
            false => possible_dependents(self.kind, cx).await?,
        };
        let need_nothing = |object| self.evidence.is_empty() && (self.need)(object, &Snapshot::default()).is_none();
        if candidates.iter().all(need_nothing) {
            return Ok(Diagnostics::default());
        }
        let queries = self.evidence.iter().cloned().chain([self.kind.all()]).collect();
        let blockers = |live: &Snapshot| live.all(self.kind).filter_map(|object| self.blocker(object, live)).collect();
        cx.refuse_if_blocked(deleting, queries, blockers).await
    }

    /// The warning for the plan of a destroy. It leaves out the dependents that the same plan destroys.
    pub(crate) async fn warning(&self, subject: &str, is_forced: bool, cx: &Context) -> Result<Option<Diagnostic>> {
        let (cluster, deletes) = (cx.kubernetes()?, &cx.session().planned_deletes);
        let mut dependents = cluster.list_for_check(&self.kind.all()).await?.unwrap_or_default();
        dependents.retain(|object| !object.is_terminating() && !deletes.include(object));
        if dependents.is_empty() {
            return Ok(None);
        }
        let evidence = cluster.snapshot_for_check(self.evidence.clone()).await?.visible;
        dependents.retain(|object| (self.need)(object, &evidence).is_some());
        deletes.wait_for(&dependents, HEAD_START).await;
        dependents.retain(|object| !deletes.include(object));

        let blockers = dependents.iter().filter_map(|object| self.blocker(object, &evidence));
        let list = listing(&format!("Destroying {subject} would break:"), blockers.map(|blocker| blocker.description));
        let outcome = match is_forced {
            true => "`force_destroy` is on, so the apply will go ahead.",
            false => "The apply will refuse to destroy it, unless they are gone by then.",
        };
        Ok(list.map(|list| Diagnostic::warning("The resource is in use", format!("{list}\n\n{outcome}"))))
    }

    fn blocker(&self, object: &Object, live: &Snapshot) -> Option<Blocker> {
        let description = format!("{}, which needs it for {}", object.key, (self.need)(object, live)?);
        Some(Blocker { description, terminating: object.is_terminating() })
    }
}

/// Lists every object of `kind`, for a check that nothing uses a resource.
///
/// If the user may not list the kind, the apply fails and the plan warns, since an empty answer would pass the check
/// wrongly. If no cluster is configured there is nowhere to look, so it warns and returns nothing.
pub async fn possible_dependents(kind: Kind, cx: &Context) -> Result<Vec<Object>> {
    let Ok(cluster) = cx.kubernetes() else {
        let detail =
            format!("The provider has no `kubernetes` block, so it goes ahead without looking for {}.", kind.plural);
        cx.report(Diagnostic::warning(CANNOT_TELL, detail));
        return Ok(Vec::new());
    };
    if let Some(objects) = cluster.list_for_check(&kind.all()).await? {
        return Ok(objects);
    }
    // The server answers 403 even for a kind that does not exist. Without the CRD, there can be no dependents.
    if !cluster.serves(kind).await? {
        return Ok(Vec::new());
    }
    let detail = format!(
        "That needs the right to list and watch {}.{} in all namespaces. Grant it, or apply `force_destroy = true` to \
         go ahead without looking.",
        kind.plural,
        kind.group().unwrap_or_default()
    );
    let refusal = cx.error_at_apply(CANNOT_TELL, detail).of_kind(ErrorKind::Denied);
    if !cx.is_planning() {
        return Err(refusal);
    }
    cx.report(refusal);
    Ok(Vec::new())
}
