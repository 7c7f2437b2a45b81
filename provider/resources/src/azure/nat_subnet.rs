//! `hcp_azure_nat_subnet`.

use async_trait::async_trait;
use engine::arm::{AzureResource, Live, Part};
use engine::azure::kind::{SUBNET, VIRTUAL_NETWORK};
use engine::azure::{Key, Object};
use engine::values::{ArmId, Cidr, Guid, NetworkName};
use engine::{Context, Definition, Dependents, InUse, Reading, Type};
use ipnet::IpNet;
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Result, Schema, Text};
use serde_json::json;

use super::lookups::{existing, given, group_named, management_group, missing, ranges};
use super::users::names;
use crate::hosted::needs;

const CHOSEN_PREFIX_LENGTH: u8 = 24;

/// A subnet in the management cluster's network, from which Private Link takes its NAT addresses.
#[derive(Clone, Debug, Schema)]
pub struct NatSubnet {
    /// The subnet's name.
    #[schema(identity)]
    name: NetworkName,
    /// The management cluster's virtual network. By default, the only network in that cluster's resource group.
    #[schema(identity, computed, check = |id| VIRTUAL_NETWORK.expect_any(id))]
    vnet_id: Option<ArmId>,
    /// The subnet's range. By default, the network's first free /24.
    #[schema(immutable, computed)]
    address_prefix: Option<Cidr>,
}

impl NatSubnet {
    /// The names and ranges of the other subnets of `network`.
    fn neighbours(&self, network: &Object) -> Vec<(String, Cidr)> {
        let others =
            network.items("properties.subnets").filter(|subnet| !subnet.name().eq_ignore_ascii_case(&self.name));
        others
            .flat_map(|other| ranges(&other, "properties").into_iter().map(move |r| (other.name().to_owned(), r)))
            .collect()
    }

    fn free_range(&self, network: &Object) -> Option<Cidr> {
        let taken = self.neighbours(network);
        let spaces =
            ranges(network, "properties.addressSpace").into_iter().filter(|space| matches!(**space, IpNet::V4(_)));
        let mut candidates = spaces.flat_map(|space| space.subnets(CHOSEN_PREFIX_LENGTH)).flatten().map(Cidr::from);
        candidates.find(|candidate| !taken.iter().any(|(_, range)| range.overlaps(candidate)))
    }

    fn misfit(&self, range: &Cidr, network: &Object) -> Option<String> {
        let spaces = ranges(network, "properties.addressSpace");
        if !spaces.iter().any(|space| space.contains(&**range)) {
            let spaces: Vec<_> = spaces.iter().map(Cidr::to_string).collect();
            return Some(format!(
                "{range} is outside the network {}, which has {}.",
                network.name(),
                spaces.join(", ")
            ));
        }
        let (name, other) = self.neighbours(network).into_iter().find(|(_, other)| other.overlaps(range))?;
        Some(format!("{range} overlaps {other}, of the subnet {name}."))
    }
}

async fn management_network(cx: &Context) -> Result<ArmId> {
    let group = group_named(&management_group(NatSubnet::VNET_ID, cx).await?, cx).await?;
    match cx.azure()?.list(&VIRTUAL_NETWORK, &group.id).await?.unwrap_or_default().as_slice() {
        [only] if let Some(name) = only.parse::<NetworkName>("name") => Ok(VIRTUAL_NETWORK.under(&group.id, name).id),
        all => {
            let detail = format!("must be set, since the management cluster's {group} has {} networks.", all.len());
            Err(Diagnostic::error("Cannot tell which network to use", detail)
                .of_kind(ErrorKind::Invalid)
                .at(NatSubnet::VNET_ID))
        }
    }
}

#[async_trait]
impl Definition for NatSubnet {
    const TYPE: Type<Self> = Type { in_use: Some(&Users), is_serial: true, ..Type::named("hcp_azure_nat_subnet") };
    type Outputs = ();

    async fn fill_defaults(&mut self, cx: &Context) -> Result<()> {
        let id = match self.vnet_id.take() {
            Some(id) => id,
            None => management_network(cx).await?,
        };
        let key = VIRTUAL_NETWORK.at(self.vnet_id.insert(id));
        // The preflight reports a network that is missing.
        if let (None, Some(network)) = (self.address_prefix, cx.azure()?.get(&key).await?) {
            let detail = format!("must be set, since the {key} has no free /{CHOSEN_PREFIX_LENGTH}.");
            let full = || {
                Diagnostic::error("The network is full", detail).of_kind(ErrorKind::Conflict).at(Self::ADDRESS_PREFIX)
            };
            self.address_prefix = Some(self.free_range(&network).ok_or_else(full)?);
        }
        Ok(())
    }

    async fn preflight(&self, _: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let Some(key) = self.vnet_id.as_ref().map(|id| VIRTUAL_NETWORK.at(id)) else {
            return Ok(Diagnostics::default());
        };
        let Some(network) = cx.azure()?.get(&key).await? else {
            return Ok(missing(&key, Self::VNET_ID, cx).await?.into());
        };
        let misfit = self.address_prefix.and_then(|range| self.misfit(&range, &network));
        Ok(misfit
            .map(|why| {
                cx.error_at_apply("The range does not fit", why).of_kind(ErrorKind::Invalid).at(Self::ADDRESS_PREFIX)
            })
            .into())
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<NatSubnet> for Users {
    async fn dependents<'a>(&self, subnet: &'a NatSubnet, cx: &Context) -> Result<Option<Dependents<'a>>> {
        let id = subnet.main(&cx.azure()?.subscription().await?).id;
        let uses_it = move |cluster: &_| names(cluster, "spec.platform.azure.private.privateLink.natSubnetID", &id);
        Ok(Some(needs::clusters("its Private Link service", uses_it)))
    }
}

#[async_trait]
impl AzureResource for NatSubnet {
    const ID_FORM: &'static str = "Microsoft.Network/virtualNetworks/<network>/subnets/<name>";
    type Companion = ();

    fn main(&self, subscription: &Guid) -> Key {
        SUBNET.under(self.vnet_id.as_ref().unwrap_or(&ArmId::of_subscription(subscription)), &self.name)
    }

    fn parts(&self, live: &Live) -> Vec<Part> {
        let key = self.main(&live.arm.account.subscription);
        let range = self.address_prefix.as_ref().map(Cidr::to_string);
        let properties = json!({ "addressPrefix": range, "privateLinkServiceNetworkPolicies": "Disabled" });
        vec![
            Part::referenced(VIRTUAL_NETWORK.at(&key.parent())),
            Part::new(key, json!({ "properties": properties }))
                .keeping(&["properties.privateLinkServiceNetworkPolicies"]),
        ]
    }

    fn read(&self, live: &Live, reading: &mut Reading<Self>) {
        if let Some(subnet) = live.arm.get(&self.main(&live.arm.account.subscription)) {
            reading.inputs.set(Self::ADDRESS_PREFIX, ranges(subnet, "properties").first().copied());
        }
    }

    fn parse_id(id: &ArmId) -> Option<Draft<Self>> {
        let mut inputs = Draft::default();
        inputs.set(Self::VNET_ID, Some(VIRTUAL_NETWORK.recognise(&SUBNET.recognise(id)?.parent())?.id));
        inputs.set(Self::NAME, NetworkName::parse(id.name()).ok()?);
        Some(inputs)
    }

    async fn discover(inputs: &mut Draft<Self>, cx: &Context) -> Result<()> {
        let network = match given(inputs, Self::VNET_ID)? {
            Some(network) => network,
            None => management_network(cx).await?,
        };
        existing(&SUBNET.under(&network, given(inputs, Self::NAME)?), cx).await?;
        inputs.set(Self::VNET_ID, Some(network));
        Ok(())
    }
}
