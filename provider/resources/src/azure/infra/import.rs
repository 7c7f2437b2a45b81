//! Imports existing infrastructure. It starts from the cluster's private zone, and works out the inputs from the
//! objects around it.

use engine::Context;
use engine::azure::Object;
use engine::azure::kind::{PRIVATE_ZONE, PUBLIC_IP, PUBLIC_ZONE, SUBNET, ZONE_LINK, group};
use engine::values::{ArmId, DnsLabel, DomainName};
use schema::{Draft, Result, Text};

use super::Infrastructure as Inputs;
use super::layout::Layout;
use crate::azure::lookups::{cannot_import, existing, given, group_of, ranges};

pub fn parse_id(id: &ArmId) -> Option<Draft<Inputs>> {
    let (name, base_domain) = PRIVATE_ZONE.recognise(id).and(id.name().split_once('.'))?;
    let mut inputs = Draft::default();
    inputs.set(Inputs::NAME, DnsLabel::parse(name).ok()?);
    inputs.set(Inputs::BASE_DOMAIN, DomainName::parse(base_domain).ok()?);
    inputs.set(Inputs::RESOURCE_GROUP_NAME, Some(group_of(id)?));
    Some(inputs)
}

pub async fn discover(inputs: &mut Draft<Inputs>, cx: &Context) -> Result<()> {
    let azure = cx.azure()?;
    let subscription = azure.subscription().await?;
    let (name, base_domain) = (given(inputs, Inputs::NAME)?, given(inputs, Inputs::BASE_DOMAIN)?);
    let resource_group = match given(inputs, Inputs::RESOURCE_GROUP_NAME)? {
        Some(resource_group) => group(&subscription, resource_group),
        None => group(&subscription, format!("{name}-{}", given(inputs, Inputs::INFRA_ID)?)),
    };
    let zone = PRIVATE_ZONE.under(&resource_group.id, format!("{name}.{base_domain}"));

    let links = azure.list(&ZONE_LINK, &zone.id).await?;
    let links = links.ok_or_else(|| cannot_import(format!("The {zone} does not exist.")))?;
    let addresses = azure.list(&PUBLIC_IP, &resource_group.id).await?.unwrap_or_default();
    let found = link_and_address(&name, &links, &addresses);
    let lost =
        || cannot_import(format!("The {zone} has no link {name}-<infra ID> beside a public IP address <infra ID>."));
    let (link, address) = found.ok_or_else(lost)?;
    let network: ArmId = link.parse("properties.virtualNetwork.id").ok_or_else(lost)?;
    inputs.set_raw(Inputs::INFRA_ID, address.name());
    inputs.set_raw(Inputs::LOCATION, address.at("location"));
    // Without `resource_group_name`, the zone's group is named like the link, and the network is in a group of its own.
    let has_default_groups =
        resource_group == group(&subscription, link.name()) && network.ancestor(4) != resource_group.id;
    if has_default_groups {
        inputs.set(Inputs::RESOURCE_GROUP_NAME, None);
    }

    let zones = azure.list(&PUBLIC_ZONE, &ArmId::of_subscription(&subscription)).await?.unwrap_or_default();
    let public = zones.iter().find(|zone| zone.name().eq_ignore_ascii_case(&base_domain));
    let public = public.and_then(|zone| group_of(&zone.parse("id")?));
    let public = public.ok_or_else(|| cannot_import(format!("The subscription has no DNS zone {base_domain}.")))?;
    inputs.set(Inputs::DNS_ZONE_RESOURCE_GROUP_NAME, public);

    let so_far = inputs.complete()?;
    let usual = Layout::of(&so_far, &subscription);
    let subnet = if network == usual.network.id {
        let subnet = existing(&usual.subnet, cx).await?;
        let spaces = ranges(&existing(&usual.network, cx).await?, "properties.addressSpace");
        if let Some(prefix) = ranges(&subnet, "properties").first()
            && let Some(space) = spaces.iter().find(|space| space.contains(&**prefix))
        {
            inputs.set(Inputs::ADDRESS_SPACE, *space);
            inputs.set(Inputs::SUBNET_PREFIX, *prefix);
        }
        subnet
    } else {
        // Azure does not record which subnet holds the nodes, so prefer a subnet with a security group. If the
        // configuration names another subnet, no object changes.
        let subnets = azure.list(&SUBNET, &network).await?.unwrap_or_default();
        let likeliest = subnets.into_iter().min_by_key(|subnet| subnet.at("properties.networkSecurityGroup").is_null());
        let likeliest = likeliest.ok_or_else(|| cannot_import(format!("{network} has no subnet.")))?;
        inputs.set(Inputs::SUBNET_ID, likeliest.parse("id"));
        inputs.set(Inputs::VNET_ID, Some(network));
        likeliest
    };
    if azure.get(&usual.security_group).await?.is_none() {
        inputs.set(Inputs::NETWORK_SECURITY_GROUP_ID, subnet.parse("properties.networkSecurityGroup.id"));
    }
    Ok(())
}

/// Finds the zone's link and the public IP address that belong together: the address is named `<infra ID>`, and the
/// link `<name>-<infra ID>`.
fn link_and_address<'a>(name: &str, links: &'a [Object], addresses: &'a [Object]) -> Option<(&'a Object, &'a Object)> {
    let mut pairs = links.iter().flat_map(|link| addresses.iter().map(move |address| (link, address)));
    pairs.find(|(link, address)| link.name() == format!("{name}-{}", address.name()))
}
