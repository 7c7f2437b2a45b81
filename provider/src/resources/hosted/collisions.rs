//! Names that a cluster derives from its own, and that another cluster may derive too. The cluster `a-b` in the
//! namespace `x` and the cluster `b` in `x-a` get one namespace for their control planes, and destroying either would
//! delete it. Two Azure clusters of one name in two namespaces get the same DNS names.

use serde_json::Value as Json;
use tfplugin::{Diagnostic, Diagnostics, Result};

use super::{HOSTED_CLUSTER, NODE_POOL, control_plane_namespace};
use crate::kubernetes::{Cluster, Key};
use crate::lifecycle::Context;
use crate::values::find;

/// Refuses a new HostedCluster that would share a name with one that exists, or with one that this run also creates.
/// Clusters that the provider may not list are not seen.
pub async fn of_cluster(key: &Key, cluster: &Json, management: Cluster, cx: &Context<'_>) -> Result<Diagnostics> {
    let is_azure = find(cluster, "spec.platform.type") == "Azure";
    let mut names = if is_azure { dns_names(key, cluster) } else { Vec::new() };
    names.push(control_plane(key));
    let others = management.survey(&HOSTED_CLUSTER.all()).await?.unwrap_or_default();
    let existing = others.iter().filter(|other| other.key != *key).find_map(|other| {
        let theirs = [dns_names(&other.key, other.json()), vec![control_plane(&other.key)]].concat();
        let shared = names.iter().find(|name| theirs.contains(name)).cloned();
        Some((shared.or_else(|| nesting(key, &other.key))?, other.key.to_string()))
    });
    let clash = existing.or_else(|| cx.reserve(&names, &key.to_string()));
    Ok(clash.map(|(name, rival)| refusal(key, &name, &rival, cx)).into())
}

/// Refuses a new pool of `cluster` whose name another cluster's has, as the pool `b-c` of `a` and the pool `c` of `a-b`.
pub async fn of_pool(pool: &Key, cluster: &Key, management: Cluster, cx: &Context<'_>) -> Result<Diagnostics> {
    let siblings = NODE_POOL.all().within(pool.namespace.as_deref().unwrap_or_default());
    let pools = management.survey(&siblings).await?.unwrap_or_default();
    let holder = pools.iter().find(|other| other.key == *pool).and_then(|other| other.text("spec.clusterName"));
    let rival = holder.filter(|name| *name != cluster.name).map(|name| pool.beside(HOSTED_CLUSTER, name).to_string());
    let rival = rival.or_else(|| Some(cx.reserve(&[pool.to_string()], &cluster.to_string())?.1));
    Ok(rival.map(|rival| refusal(cluster, &pool.to_string(), &rival, cx)).into())
}

fn refusal(cluster: &Key, name: &str, rival: &str, cx: &Context<'_>) -> Diagnostic {
    let detail = format!("{cluster} would share {name} with {rival}. Choose another, or apply once the other is gone.");
    cx.obstacle("Two clusters would share a name", detail)
}

fn control_plane(cluster: &Key) -> String {
    format!("the control plane's namespace {}", control_plane_namespace(cluster))
}

/// The control plane's namespace of either cluster, if the other lives in it and so would be deleted with it.
fn nesting(one: &Key, other: &Key) -> Option<String> {
    let holds = |(outer, inner): &(&Key, &Key)| inner.namespace == Some(control_plane_namespace(outer));
    [(one, other), (other, one)].into_iter().find(holds).map(|(outer, _)| control_plane(outer))
}

/// Each as a message names it: `the host api-demo.hcp.example.com`.
fn dns_names(key: &Key, cluster: &Json) -> Vec<String> {
    let prefix = find(cluster, "spec.dns.baseDomainPrefix").as_str().unwrap_or(&key.name);
    let domain = find(cluster, "spec.dns.baseDomain").as_str().map(|base| format!("{prefix}.{base}"));
    let domain = domain.map(|domain| format!("the domain {}", domain.trim_start_matches('.')));
    let services = find(cluster, "spec.services").as_array().into_iter().flatten();
    let hosts = services.flat_map(|service| {
        ["route", "loadBalancer"].map(|way| find(service, &format!("servicePublishingStrategy.{way}.hostname")))
    });
    let hosts = hosts.filter_map(Json::as_str).map(|host| format!("the host {host}"));
    domain.into_iter().chain(hosts).map(|name| name.to_lowercase()).collect()
}
