//! Names that a cluster derives from its own, and that another cluster may derive too. Two clusters of one name in two
//! namespaces get the same DNS names, and each would overwrite the other's records.

use serde_json::Value as Json;
use tfplugin::{Diagnostics, Result};

use super::HostedCluster;
use crate::kubernetes::{Cluster, Key};
use crate::lifecycle::{Context, KubeResource};
use crate::resources::hosted::{HOSTED_CLUSTER, control_plane_namespace};
use crate::values::find;

/// Refuses a new cluster that would share a name with one that exists, or with one that this run also creates. Clusters
/// that the provider may not list are not seen.
pub async fn check(cluster: &HostedCluster, management: Cluster, cx: &Context<'_>) -> Result<Diagnostics> {
    let key = cluster.key();
    let names = derived_names(&key, &cluster.render());
    let others = management.survey(&HOSTED_CLUSTER.all()).await?.unwrap_or_default();
    let existing = others.iter().filter(|other| other.key != key).find_map(|other| {
        let theirs = derived_names(&other.key, other.json());
        Some((names.iter().find(|name| theirs.contains(name))?.clone(), other.key.to_string()))
    });
    let connection = cx.azure()?.connection;
    let clash = existing.or_else(|| connection.reserve(&names, &key.to_string()));
    let refusal = clash.map(|(name, rival)| {
        let detail = format!(
            "{key} would share {name} with {rival}. Choose another name or domain, or apply once the other is gone."
        );
        cx.obstacle("Two clusters would share a name", detail).at(HostedCluster::NAME)
    });
    Ok(refusal.into())
}

/// Each as a message names it: `the host api-demo.hcp.example.com`.
fn derived_names(key: &Key, cluster: &Json) -> Vec<String> {
    let prefix = find(cluster, "spec.dns.baseDomainPrefix").as_str().unwrap_or(&key.name);
    let domain = find(cluster, "spec.dns.baseDomain").as_str().map(|base| format!("{prefix}.{base}"));
    let domain = domain.map(|domain| format!("the domain {}", domain.trim_start_matches('.')));
    let services = find(cluster, "spec.services").as_array().into_iter().flatten();
    let hosts = services.flat_map(|service| {
        ["route", "loadBalancer"].map(|way| find(service, &format!("servicePublishingStrategy.{way}.hostname")))
    });
    let hosts = hosts.filter_map(Json::as_str).map(|host| format!("the host {host}"));
    let namespace = format!("the control plane's namespace {}", control_plane_namespace(key));
    domain.into_iter().chain(hosts).chain([namespace]).map(|name| name.to_lowercase()).collect()
}
