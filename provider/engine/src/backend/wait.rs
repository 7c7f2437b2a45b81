//! Resources that make nothing, and only wait for a cluster to reach some point.

use async_trait::async_trait;
use schema::{Draft, Result};

use super::{Backend, Reading, Write};
use crate::kubernetes::{Query, Snapshot};
use crate::{Context, Definition, Found, Ownership, Readiness};

/// A resource whose create and update are a wait, and whose delete does nothing.
#[async_trait]
pub trait WaitResource: Definition {
    /// The value of the attribute `id`.
    fn id(&self) -> String;

    /// The objects that every observation reads. Without any, the cluster is contacted only by [`Self::wait`].
    fn related(&self) -> Vec<Query> {
        Vec::new()
    }

    /// What is not as it should be, such as a host that has not joined. Any drift makes the next apply wait again.
    fn drift(&self, _live: &Snapshot) -> Vec<String> {
        Vec::new()
    }

    fn outputs(&self, _live: &Snapshot) -> Draft<Self::Outputs> {
        Draft::default()
    }

    /// Waits until the cluster has reached the point, and keeps `live` up to date. `is_first` is true in a create, and
    /// false when an update waits again.
    async fn wait(&self, live: &mut Snapshot, is_first: bool, cx: &Context) -> Result<()>;
}

/// The backend of every [`WaitResource`].
pub struct Wait;

#[async_trait]
impl<R: WaitResource> Backend<R> for Wait {
    type Live = Snapshot;

    fn id(resource: &R, _: &Snapshot) -> String {
        resource.id()
    }

    async fn target(resource: &R, cx: &Context) -> Result<Option<String>> {
        if resource.related().is_empty() { Ok(None) } else { cx.cluster_target().await }
    }

    async fn observe(resource: &R, ownership: &Ownership, cx: &Context) -> Result<Snapshot> {
        let related = resource.related();
        if related.is_empty() {
            return Ok(Snapshot::default());
        }
        let cluster = cx.kubernetes()?;
        // The first wait may begin before the cluster's API server has started.
        if ownership.is_creating() {
            cluster.connection.expect_late_start();
        }
        Ok(cluster.snapshot(&related).await?)
    }

    fn find(_: &R, _: &Snapshot) -> Found {
        Found::Unowned
    }

    fn read(resource: &R, live: &Snapshot, reading: &mut Reading<R>) {
        reading.drift.extend(resource.drift(live));
    }

    fn outputs(resource: &R, live: &Snapshot) -> Draft<R::Outputs> {
        resource.outputs(live)
    }

    async fn readiness(resource: &R, live: &Snapshot, _: &Context) -> Result<Readiness> {
        Ok(resource.drift(live).into_iter().map(Readiness::Pending).collect())
    }

    async fn write(_: &R, _: Write<'_, R, Snapshot>, _: &Context) -> Result<()> {
        Ok(())
    }

    async fn finish(resource: &R, live: &mut Snapshot, ownership: &Ownership, cx: &Context) -> Result<()> {
        resource.wait(live, ownership.is_creating(), cx).await
    }

    async fn delete(_: &R, _: Snapshot, _: &Ownership, _: &Context) -> Result<()> {
        Ok(())
    }
}
