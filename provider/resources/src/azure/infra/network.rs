//! Checks on the nodes' network, whether the provider makes it or the user supplies it.

use engine::Context;
use engine::azure::kind::{SUBNET, VIRTUAL_NETWORK};
use engine::values::{ArmId, Cidr, Location};
use schema::{Diagnostic, Result};

use super::Infrastructure;

pub const DEFAULT_ADDRESS_SPACE: &str = "10.0.0.0/16";
pub const DEFAULT_SUBNET_PREFIX: &str = "10.0.0.0/24";
/// Azure has no smaller subnet.
const LONGEST_PREFIX: u8 = 29;

pub fn check_address_space(space: &Cidr, vnet_id: &Option<ArmId>) -> Result<(), String> {
    check_range(space, DEFAULT_ADDRESS_SPACE, vnet_id)
}

pub fn check_subnet_prefix(subnet: &Cidr, space: &Cidr, vnet_id: &Option<ArmId>) -> Result<(), String> {
    check_range(subnet, DEFAULT_SUBNET_PREFIX, vnet_id)?;
    let fits = vnet_id.is_some() || space.contains(&**subnet);
    if fits { Ok(()) } else { Err(format!("{subnet} is outside `address_space`. Set it to a range in {space}.")) }
}

fn check_range(range: &Cidr, default: &str, vnet_id: &Option<ArmId>) -> Result<(), String> {
    if vnet_id.is_some() && range.to_string() != default {
        Err("has no effect with `vnet_id`, because that network is never changed.".to_owned())
    } else if !range.addr().is_ipv4() || range.prefix_len() > LONGEST_PREFIX {
        Err(format!("must be an IPv4 range no smaller than a /{LONGEST_PREFIX}."))
    } else {
        Ok(())
    }
}

/// The error for a network of the user's that is in another region than the cluster.
pub async fn wrong_region(vnet_id: Option<&ArmId>, location: &Location, cx: &Context) -> Result<Option<Diagnostic>> {
    let Some(key) = vnet_id.map(|id| VIRTUAL_NETWORK.at(id)) else { return Ok(None) };
    let region = cx.azure()?.get(&key).await?.and_then(|network| network.parse::<Location>("location"));
    Ok(region.filter(|region| region != location).map(|region| {
        let detail =
            format!("the {key} is in {region}, and machines in {location} cannot join it. Change it, or `location`.");
        Diagnostic::invalid(detail).at(Infrastructure::VNET_ID)
    }))
}

/// The warning for a subnet of the user's that has no security group. It is no error, because the group that the
/// provider makes can be attached only after the create.
pub async fn unprotected_subnet(subnet_id: Option<&ArmId>, cx: &Context) -> Result<Option<Diagnostic>> {
    let Some(key) = subnet_id.map(|id| SUBNET.at(id)) else { return Ok(None) };
    let subnet = cx.azure()?.get(&key).await?;
    Ok(subnet.filter(|subnet| subnet.at("properties.networkSecurityGroup").is_null()).map(|_| {
        let detail = format!(
            "the {key} has no network security group, so no traffic would reach the cluster's load balancers. Attach \
             `infra.network_security_group_id` to it before the cluster is created."
        );
        Diagnostic::warning("The subnet has no security group", detail).at(Infrastructure::SUBNET_ID)
    }))
}
