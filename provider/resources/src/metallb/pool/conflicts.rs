//! Addresses that a pool must not hold.

use std::net::IpAddr;

use engine::kubernetes::{Cluster, INFRASTRUCTURE, NETWORK, NODE, Object};
use engine::values::{AddressRange, find};
use engine::{Context, KubeResource};
use schema::{Diagnostic, Diagnostics, ErrorKind, Result, Text};
use serde_json::Value as Json;

use super::{Pool, ranges_of};
use crate::metallb::IP_ADDRESS_POOL;

/// On the pools that the DPF provisioner operator makes for itself.
pub const PROVISIONER_LABEL: &str = "dpfhcpprovisioner.dpu.hcp.io/name";
/// Where OVN-Kubernetes records a node's gateways, as JSON.
const GATEWAY_ANNOTATION: &str = "k8s.ovn.org/l3-gateway-config";

/// The conflicts with other pools and with the cluster's own addresses.
pub async fn check(pool: &Pool, prior: Option<&Pool>, cluster: Cluster, cx: &Context) -> Result<Diagnostics> {
    let (mut found, reserved) =
        futures::try_join!(with_other_pools(pool, &cluster, cx), with_the_cluster(pool, prior, &cluster))?;
    found.add(reserved);
    Ok(found)
}

/// Finds overlaps with other pools. MetalLB refuses an overlap too, but only at apply, and without naming the other
/// pool.
async fn with_other_pools(pool: &Pool, cluster: &Cluster, cx: &Context) -> Result<Diagnostics> {
    let pools = cluster.list_for_check(&IP_ADDRESS_POOL.all().within(&pool.namespace)).await?.unwrap_or_default();
    let key = pool.key();
    let conflicts = pools.iter().filter_map(|other| {
        if other.key == key {
            return other.label(PROVISIONER_LABEL).map(|provisioner| {
                let detail = format!(
                    "{key} belongs to the DPF provisioner {provisioner}, whose operator undoes every change to it."
                );
                Diagnostic::error("The pool is managed by an operator", detail).of_kind(ErrorKind::Conflict)
            });
        }
        let theirs: Vec<_> = ranges_of(other).collect();
        pool.addresses.iter().enumerate().find_map(|(index, range)| {
            let taken = theirs.iter().find(|taken| taken.overlaps(range))?;
            let detail = format!("{range} overlaps {taken} in {}.", other.key);
            Some(cx.error_at_apply("The addresses are in another pool", detail).at(index).at(Pool::ADDRESSES))
        })
    });
    Ok(conflicts.collect())
}

/// Finds addresses that the cluster itself uses, such as a node's, which MetalLB does not check. Only the addresses
/// that the pool gains are judged, so that a pool with an old overlap can still be changed.
async fn with_the_cluster(pool: &Pool, prior: Option<&Pool>, cluster: &Cluster) -> Result<Diagnostics> {
    let before = prior.map_or(&[][..], |prior| &prior.addresses);
    if before == pool.addresses {
        return Ok(Diagnostics::default());
    }
    let mut reserved = all_reservations(cluster).await?;
    reserved.retain(|(taken, _)| !before.iter().any(|range| range.overlaps(taken)));
    let conflicts = pool.addresses.iter().enumerate().filter_map(|(index, range)| {
        let (_, purpose) = reserved.iter().find(|(taken, _)| taken.overlaps(range))?;
        let detail = format!(
            "{range} takes in {purpose}. A Service that was given it would take its traffic. Leave it out of the pool."
        );
        Some(
            Diagnostic::error("The cluster uses these addresses", detail)
                .of_kind(ErrorKind::Conflict)
                .at(index)
                .at(Pool::ADDRESSES),
        )
    });
    Ok(conflicts.collect())
}

/// What the cluster uses the address for, if anything.
pub async fn reserved_for(address: IpAddr, cx: &Context) -> Result<Option<String>> {
    let reserved = all_reservations(&cx.kubernetes()?).await?;
    Ok(reserved.into_iter().find(|(taken, _)| taken.contains(address)).map(|(_, purpose)| purpose))
}

async fn all_reservations(cluster: &Cluster) -> Result<Vec<(AddressRange, String)>> {
    let queries = [NODE.all(), INFRASTRUCTURE.named("cluster").into(), NETWORK.named("cluster").into()];
    let live = cluster.snapshot_for_check(queries).await?.visible;
    Ok([NODE, INFRASTRUCTURE, NETWORK].into_iter().flat_map(|kind| live.all(kind)).flat_map(reservations).collect())
}

/// The addresses that a Node, the Infrastructure or the Network says are in use, each with a description.
fn reservations(object: &Object) -> Vec<(AddressRange, String)> {
    let mut found = Vec::new();
    let mut reserve = |list: &Json, member: &str, purpose: &str| {
        let texts = list.as_array().into_iter().flatten().filter_map(|item| find(item, member).as_str());
        found.extend(texts.filter_map(|text| Some((AddressRange::parse(text).ok()?, format!("{text}, {purpose}")))));
    };
    reserve(object.at("status.addresses"), "address", &format!("an address of {}", object.key));
    if let Some(gateways) = object.annotation(GATEWAY_ANNOTATION).and_then(|text| text.parse::<Json>().ok()) {
        reserve(find(&gateways, "default.next-hops"), "", &format!("the gateway of {}", object.key));
    }
    for platform in object.at("status.platformStatus").as_object().into_iter().flat_map(|status| status.values()) {
        reserve(find(platform, "apiServerInternalIPs"), "", "the virtual IP of the cluster's API");
        reserve(find(platform, "ingressIPs"), "", "the virtual IP of the cluster's ingress");
    }
    reserve(object.at("status.clusterNetwork"), "cidr", "the cluster's pod network");
    reserve(object.at("status.serviceNetwork"), "", "the cluster's service network");
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn gateways_virtual_ips_and_the_clusters_networks_are_reserved() {
        let purposes = |kind, json| Vec::from_iter(reservations(&Object::new(kind, json)).into_iter().map(|it| it.1));
        let node = json!({
            "metadata": { "name": "w1", "annotations": { GATEWAY_ANNOTATION: r#"{"default":{"next-hops":["192.0.2.1"]}}"# } },
            "status": { "addresses": [{ "address": "w1.example.test" }, { "address": "2001:db8::2" }] },
        });
        assert_eq!(purposes(NODE, node), ["2001:db8::2, an address of Node w1", "192.0.2.1, the gateway of Node w1"]);
        let status = json!({ "type": "BareMetal", "baremetal": { "ingressIPs": ["192.0.2.4"] } });
        let infrastructure = json!({ "status": { "platformStatus": status } });
        assert_eq!(purposes(INFRASTRUCTURE, infrastructure), ["192.0.2.4, the virtual IP of the cluster's ingress"]);
        let network = json!({ "status": { "clusterNetwork": [{ "cidr": "10.128.0.0/14" }] } });
        assert_eq!(purposes(NETWORK, network), ["10.128.0.0/14, the cluster's pod network"]);
    }
}
