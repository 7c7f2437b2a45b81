//! What an Azure resource has outside ARM, such as an application in Entra ID and a Secret with its password.

use async_trait::async_trait;
use schema::Result;

use super::Inventory;
use crate::{Context, Ownership};

/// The objects that a resource of type `R` has in other APIs, as they were last seen.
#[async_trait]
pub trait Companion<R: Sync>: Sized + Send + Sync {
    /// Whether any of the objects is in the provider's Kubernetes cluster. That cluster is then part of the resource's
    /// [target](crate::Backend::target).
    const IS_IN_CLUSTER: bool;

    async fn fetch(resource: &R, arm: &Inventory, cx: &Context) -> Result<Self>;

    /// Whether any of the objects exists and is ours.
    fn exists(&self) -> bool;

    /// See [`crate::Backend::changed_secrets`].
    async fn changed_secrets(_resource: &R, _cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Creates or updates the objects as `resource` wants them. It runs after the ARM parts have been written. ARM
    /// parts that depend on the companion, such as a role assignment to its principal, are written afterwards.
    async fn write(&mut self, resource: &R, arm: &Inventory, ownership: &Ownership, cx: &Context) -> Result<()>;

    /// Deletes the objects that are ours. It runs before the ARM parts are deleted.
    async fn delete(&self, cx: &Context) -> Result<()>;
}

/// The companion of a resource that is wholly in ARM.
#[async_trait]
impl<R: Sync> Companion<R> for () {
    const IS_IN_CLUSTER: bool = false;

    async fn fetch(_: &R, _: &Inventory, _: &Context) -> Result<()> {
        Ok(())
    }

    fn exists(&self) -> bool {
        false
    }

    async fn write(&mut self, _: &R, _: &Inventory, _: &Ownership, _: &Context) -> Result<()> {
        Ok(())
    }

    async fn delete(&self, _: &Context) -> Result<()> {
        Ok(())
    }
}
