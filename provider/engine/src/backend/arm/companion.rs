//! What an Azure resource has outside ARM, such as an application in Entra ID and a Secret with its password.

use async_trait::async_trait;
use schema::Result;

use super::Inventory;
use crate::{Context, Ownership};

/// The objects that a resource of type `R` has in other APIs, as they were last seen.
#[async_trait]
pub trait Companion<R: Sync>: Sized + Send + Sync {
    /// Whether some are in the provider's Kubernetes cluster. The state is then bound to that cluster too.
    const IS_IN_CLUSTER: bool;

    async fn fetch(resource: &R, arm: &Inventory, cx: &Context) -> Result<Self>;

    /// Whether any of them exists and is ours.
    fn exists(&self) -> bool;

    /// See [`crate::Backend::changed_secrets`].
    async fn changed_secrets(_resource: &R, _cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Makes them as `resource` wants them. It runs once the ARM parts exist, except for those parts that depend on the
    /// companion, such as a grant to its principal.
    async fn write(&mut self, resource: &R, arm: &Inventory, ownership: &Ownership, cx: &Context) -> Result<()>;

    /// Deletes those that are ours. It runs before the ARM parts are deleted.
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
