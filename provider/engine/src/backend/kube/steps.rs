//! An update that must pass through other versions of the resource on its way.

use schema::Result;

use super::KubeResource;
use super::wait::wait;
use super::write_version::write_version;
use crate::kubernetes::Snapshot;
use crate::{Context, Ownership};

/// An update in progress, as [`KubeResource::before_update`] sees it.
pub struct Steps<'a, R> {
    /// The version that the API holds.
    current: R,
    /// The version to write last, if [`Self::end_at`] has replaced the version that the user asked for.
    substitute: Option<R>,
    live: &'a mut Snapshot,
    ownership: &'a Ownership,
}

impl<R: KubeResource> Steps<'_, R> {
    /// The version that the API holds now.
    pub fn current(&self) -> &R {
        &self.current
    }

    pub fn live(&self) -> &Snapshot {
        self.live
    }

    /// Writes `version`, and waits until it is ready.
    pub async fn pass_through(&mut self, version: R, cx: &Context) -> Result<()> {
        write_version(&version, Some(&self.current), self.live, self.ownership, cx).await?;
        wait(&version, self.live, self.ownership, cx).await?;
        self.current = version;
        Ok(())
    }

    /// Makes the update end at `version` instead of the wanted version. Use it when the operator would refuse the
    /// wanted version however long the update waited.
    pub fn end_at(&mut self, version: R) {
        self.substitute = Some(version);
    }
}

/// Takes the cluster from `current` to `next`, by way of any steps that `next` asks for.
pub async fn update<R: KubeResource>(
    next: &R,
    current: &R,
    live: &mut Snapshot,
    ownership: &Ownership,
    cx: &Context,
) -> Result<()> {
    let mut steps = Steps { current: current.clone(), substitute: None, live, ownership };
    next.before_update(&mut steps, cx).await?;
    write_version(steps.substitute.as_ref().unwrap_or(next), Some(&steps.current), steps.live, ownership, cx).await
}
