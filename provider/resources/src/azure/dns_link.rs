//! `hcp_azure_dns_link`.

use std::collections::BTreeSet;

use async_trait::async_trait;
use engine::arm::{AzureResource, Live, Part, Tagged};
use engine::azure::Key;
use engine::azure::kind::{PRIVATE_ZONE, VIRTUAL_NETWORK, ZONE_LINK, group};
use engine::values::{ArmId, DomainName, Guid, NamespacedName, NetworkName, ResourceGroupName};
use engine::{Context, Definition, Reading, Type};
use schema::{Diagnostic, Diagnostics, Draft, Result, Schema, Text};
use serde_json::json;

use super::lookups::{cannot_import, given, group_named, group_of};
use super::users::names;
use crate::hosted::{HOSTED_CLUSTER, needs};

const CLUSTER_GROUP: &str = "spec.platform.azure.resourceGroup";
const NETWORK: &str = "properties.virtualNetwork.id";

/// Lets a peered virtual network resolve the names of a private hosted cluster.
#[derive(Clone, Debug, Schema)]
pub struct DnsLink {
    /// The `id` of the hosted cluster.
    #[schema(identity)]
    hosted_cluster_id: NamespacedName,
    /// The name of the link in each zone.
    #[schema(identity)]
    name: NetworkName,
    /// The network that is to resolve the names.
    #[schema(immutable, check = |id| VIRTUAL_NETWORK.expect(id))]
    vnet_id: ArmId,
    /// The private zones to link. By default, `<cluster>.hypershift.local` and the zone of the cluster's
    /// `external_dns_domain`, which holds the API's name. If `resource_group_name` is set, the cluster is not read, and
    /// the default is `<cluster>.hypershift.local` alone.
    #[schema(immutable, computed, min = 1, max = 10)]
    zones: BTreeSet<DomainName>,
    /// The resource group that holds the zones. By default, the hosted cluster's resource group.
    #[schema(immutable, computed)]
    resource_group_name: Option<ResourceGroupName>,
    #[schema(flatten)]
    tagged: Tagged,
}

/// A link through which `network` resolves a private zone's names. The network's machines are not registered in the
/// zone.
pub fn link(key: Key, network: &ArmId) -> Part {
    let properties = json!({ "virtualNetwork": { "id": network }, "registrationEnabled": false });
    Part::new(key, json!({ "location": "global", "properties": properties }))
        .keeping(&["properties.registrationEnabled"])
}

impl DnsLink {
    fn key(&self, zone: &str, subscription: &Guid) -> Key {
        let resource_group =
            group(subscription, self.resource_group_name.as_ref().map(ToString::to_string).unwrap_or_default());
        let key = ZONE_LINK.under(&PRIVATE_ZONE.under(&resource_group.id, zone).id, &self.name);
        Key { label: format!("{} of the zone {zone}", key.label), ..key }
    }
}

/// The resource group of a hosted cluster. The cluster must be in the provider's subscription.
async fn group_of_cluster(id: &NamespacedName, cx: &Context) -> Result<ResourceGroupName> {
    let key = HOSTED_CLUSTER.key(&id.namespace, &id.name);
    let refusal = |why: String| Diagnostic::invalid(format!("{key} {why}.")).at(DnsLink::HOSTED_CLUSTER_ID);
    let cluster = cx.kubernetes()?.get(&key).await?.ok_or_else(|| refusal("does not exist".into()))?;
    let subscription = cx.azure()?.subscription().await?;
    let group =
        cluster.text(CLUSTER_GROUP).filter(|_| names(&cluster, "spec.platform.azure.subscriptionID", &subscription));
    let group = group.and_then(|name| ResourceGroupName::parse(name).ok());
    group.ok_or_else(|| refusal(format!("is not in the provider's Azure subscription, {subscription}")))
}

/// The private zone that holds the API's name, `api-<cluster>.<external DNS domain>`, if the cluster has such a name.
async fn api_zone(id: &NamespacedName, cx: &Context) -> Result<Option<DomainName>> {
    let Some(cluster) = cx.kubernetes()?.get(&HOSTED_CLUSTER.key(&id.namespace, &id.name)).await? else {
        return Ok(None);
    };
    let prefix = format!("api-{}.", id.name);
    Ok(needs::published_hosts(&cluster).find_map(|host| DomainName::parse(host.strip_prefix(&prefix)?).ok()))
}

fn local_zone(cluster: &str) -> String {
    format!("{cluster}.hypershift.local")
}

/// For an import, finds the hosted cluster that the zones belong to. A zone that is named after a cluster is better
/// evidence than the resource group, because several clusters may share a group.
async fn cluster_behind(
    zones: &BTreeSet<DomainName>,
    resource_group: &ResourceGroupName,
    cx: &Context,
) -> Result<String> {
    let clusters = cx.kubernetes()?.list(&HOSTED_CLUSTER.all()).await?;
    let candidates = clusters.into_iter().filter(|it| it.text(CLUSTER_GROUP).is_some()).map(|cluster| {
        let has_zone = zones.iter().any(|zone| **zone == local_zone(&cluster.key.name));
        ((has_zone, names(&cluster, CLUSTER_GROUP, &resource_group.to_string())), cluster.key.id())
    });
    let best = candidates.filter(|(evidence, _)| *evidence != (false, false)).max();
    best.map(|(_, id)| id).ok_or_else(|| {
        cannot_import(format!(
            "No hosted cluster lives in {resource_group}, and no zone with this link is named after one."
        ))
    })
}

#[async_trait]
impl Definition for DnsLink {
    const TYPE: Type<Self> = Type::named("hcp_azure_dns_link");
    type Outputs = ();

    async fn fill_defaults(&mut self, cx: &Context) -> Result<()> {
        if self.zones.is_empty() {
            let zone = DomainName::parse(&local_zone(&self.hosted_cluster_id.name));
            self.zones.insert(zone.map_err(|why| Diagnostic::invalid(why).at(Self::HOSTED_CLUSTER_ID))?);
            if self.resource_group_name.is_none() {
                self.zones.extend(api_zone(&self.hosted_cluster_id, cx).await?);
            }
        }
        if self.resource_group_name.is_none() {
            self.resource_group_name = Some(group_of_cluster(&self.hosted_cluster_id, cx).await?);
        }
        Ok(())
    }

    async fn preflight(&self, prior: Option<&Self>, _: &Context) -> Result<Diagnostics> {
        Ok(self.tagged.dns_warning(prior.map(|prior| &prior.tagged), &ZONE_LINK, true).into())
    }
}

#[async_trait]
impl AzureResource for DnsLink {
    const ID_FORM: &'static str = "Microsoft.Network/privateDnsZones/<zone>/virtualNetworkLinks/<name>";
    type Companion = ();

    fn main(&self, subscription: &Guid) -> Key {
        self.key(self.zones.first().map_or("", |zone| zone), subscription)
    }

    fn parts(&self, live: &Live) -> Vec<Part> {
        self.zones.iter().map(|zone| link(self.key(zone, &live.arm.account.subscription), &self.vnet_id)).collect()
    }

    fn read(&self, live: &Live, reading: &mut Reading<Self>) {
        if let Some(main) = live.arm.get(&self.main(&live.arm.account.subscription)) {
            reading.inputs.set_raw(Self::VNET_ID, main.at(NETWORK));
        }
    }

    fn parse_id(id: &ArmId) -> Option<Draft<Self>> {
        PRIVATE_ZONE.recognise(&ZONE_LINK.recognise(id)?.parent())?;
        let mut inputs = Draft::default();
        inputs.set(Self::NAME, NetworkName::parse(id.name()).ok()?);
        inputs.set(Self::RESOURCE_GROUP_NAME, Some(group_of(id)?));
        Some(inputs)
    }

    /// Imports every link of this name in the private zones of the resource group.
    async fn discover(inputs: &mut Draft<Self>, cx: &Context) -> Result<()> {
        let by_id = given(inputs, Self::RESOURCE_GROUP_NAME)?;
        let resource_group = match by_id.clone() {
            Some(resource_group) => resource_group,
            None => group_of_cluster(&given(inputs, Self::HOSTED_CLUSTER_ID)?, cx).await?,
        };
        let (azure, name, group) = (cx.azure()?, given(inputs, Self::NAME)?, group_named(&resource_group, cx).await?);
        let mut zones = BTreeSet::new();
        for zone in azure.list(&PRIVATE_ZONE, &group.id).await?.iter().flatten().filter_map(|zone| zone.parse("name")) {
            if let Some(link) = azure.get(&ZONE_LINK.under(&PRIVATE_ZONE.under(&group.id, &zone).id, &name)).await? {
                inputs.set_raw(Self::VNET_ID, link.at(NETWORK));
                zones.insert(zone);
            }
        }
        if zones.is_empty() {
            return Err(cannot_import(format!("No private zone in {resource_group} has a link {name}.")));
        }
        if by_id.is_some() {
            inputs.set_raw(Self::HOSTED_CLUSTER_ID, cluster_behind(&zones, &resource_group, cx).await?.as_str());
        }
        inputs.set(Self::ZONES, zones);
        inputs.set(Self::RESOURCE_GROUP_NAME, Some(resource_group));
        Ok(())
    }
}
