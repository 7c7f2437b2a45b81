//! Finding what a resource builds on, or imports.

use engine::Context;
use engine::azure::kind::group;
use engine::azure::{Key, Object};
use engine::kubernetes::INFRASTRUCTURE;
use engine::values::{ArmId, ResourceGroupName};
use schema::{Diagnostic, Draft, FieldRef, Path, Result, Schema, Text, Typed};

/// Says so, at the attribute that names it, if something that the user brings does not exist.
pub async fn missing(key: &Key, attribute: impl Into<Path>, cx: &Context) -> Result<Option<Diagnostic>> {
    let absent = cx.azure()?.get(key).await?.is_none();
    Ok(absent.then(|| cx.error_at_apply("Not found in Azure", format!("The {key} does not exist.")).at(attribute)))
}

/// The resource group of the cluster that the provider is connected to. `attribute` is the way to do without it.
pub async fn management_group(attribute: impl Into<Path>, cx: &Context) -> Result<ResourceGroupName> {
    let infrastructure = cx.kubernetes()?.get(&INFRASTRUCTURE.named("cluster")).await?;
    let name = infrastructure.as_ref().and_then(|found| found.text("status.platformStatus.azure.resourceGroupName"));
    name.and_then(|name| ResourceGroupName::parse(name).ok()).ok_or_else(|| {
        let detail =
            "must be set, since the Infrastructure object of the provider's cluster names no Azure resource group.";
        Diagnostic::error("The management cluster is not on Azure", detail).at(attribute)
    })
}

/// The resource group that an ID lies in.
pub fn group_of(id: &ArmId) -> Option<ResourceGroupName> {
    ResourceGroupName::parse(id.resource_group()?).ok()
}

/// The key of a group in the provider's subscription.
pub async fn group_named(name: &ResourceGroupName, cx: &Context) -> Result<Key> {
    Ok(group(&cx.azure()?.subscription().await?, name))
}

/// An input without which an import cannot find its object.
pub fn given<R: Schema, T: Typed>(inputs: &Draft<R>, field: FieldRef<R, T>) -> Result<T> {
    field.decode(inputs.value())
}

/// An object without which there is nothing to import.
pub async fn existing(key: &Key, cx: &Context) -> Result<Object> {
    cx.azure()?.get(key).await?.ok_or_else(|| cannot_import(format!("The {key} does not exist.")))
}

pub fn cannot_import(detail: impl Into<String>) -> Diagnostic {
    Diagnostic::error("Cannot import", detail)
}
