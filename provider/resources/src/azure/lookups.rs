//! Looks up the Azure objects that a resource builds on, or that an import needs.

use engine::Context;
use engine::azure::kind::group;
use engine::azure::{Key, Object};
use engine::kubernetes::INFRASTRUCTURE;
use engine::values::{ArmId, Cidr, ResourceGroupName};
use schema::{Diagnostic, Draft, ErrorKind, FieldRef, Path, Result, Schema, Text, Typed};

/// The error for an object that the user named in `attribute`, if the object does not exist.
pub async fn missing(key: &Key, attribute: impl Into<Path>, cx: &Context) -> Result<Option<Diagnostic>> {
    let absent = cx.azure()?.get(key).await?.is_none();
    Ok(absent.then(|| {
        cx.error_at_apply("Not found in Azure", format!("The {key} does not exist."))
            .at(attribute)
            .of_kind(ErrorKind::Conflict)
    }))
}

/// The resource group of the management cluster. If there is none, the error asks the user to set `attribute`.
pub async fn management_group(attribute: impl Into<Path>, cx: &Context) -> Result<ResourceGroupName> {
    let infrastructure = cx.kubernetes()?.get(&INFRASTRUCTURE.named("cluster")).await?;
    let name = infrastructure.as_ref().and_then(|found| found.text("status.platformStatus.azure.resourceGroupName"));
    name.and_then(|name| ResourceGroupName::parse(name).ok()).ok_or_else(|| {
        let detail =
            "must be set, since the Infrastructure object of the provider's cluster names no Azure resource group.";
        Diagnostic::error("The management cluster is not on Azure", detail).of_kind(ErrorKind::Invalid).at(attribute)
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

/// An input that the import needs in order to find its object. It is an error if the input is missing.
pub fn given<R: Schema, T: Typed>(inputs: &Draft<R>, field: FieldRef<R, T>) -> Result<T> {
    field.decode(inputs.value())
}

/// Fetches an object that the import needs. It is an error if the object does not exist.
pub async fn existing(key: &Key, cx: &Context) -> Result<Object> {
    cx.azure()?.get(key).await?.ok_or_else(|| cannot_import(format!("The {key} does not exist.")))
}

pub fn cannot_import(detail: impl Into<String>) -> Diagnostic {
    Diagnostic::error("Cannot import", detail).of_kind(ErrorKind::Conflict)
}

/// The ranges of a subnet, or of a network's address space.
pub fn ranges(object: &Object, path: &str) -> Vec<Cidr> {
    let several = object.at(path).get("addressPrefixes").and_then(|list| list.as_array()).into_iter().flatten();
    let all = object.at(path).get("addressPrefix").into_iter().chain(several);
    all.filter_map(|range| Cidr::parse(range.as_str()?).ok()).collect()
}
