//! Names that a cluster derives from its own, and that another cluster may derive too. The cluster `a-b` in the
//! namespace `x` and the cluster `b` in `x-a` get one namespace for their control planes, and destroying either would
//! delete it. Two clusters of one name in two namespaces get the same DNS names.

use engine::Context;
use engine::kubernetes::{Cluster, INGRESS_CONTROLLER, Key, Object};
use engine::values::put;
use schema::{Diagnostic, Diagnostics, ErrorKind, Result};
use serde_json::{Value as Json, json};

use super::{HOSTED_CLUSTER, NODE_POOL, control_plane_namespace, needs};

const SHARED: &str = "Two clusters would share a name";

/// Refuses a new HostedCluster that would share a name with one that exists, or with one that this run also creates.
/// `body` is the new object without its name. Clusters that the provider may not list are not seen.
pub async fn of_cluster(key: &Key, body: &Json, management: Cluster, cx: &Context) -> Result<Diagnostics> {
    let mut json = body.clone();
    put(&mut json, "metadata", json!({ "name": key.name, "namespace": key.namespace }));
    let cluster = Object::new(HOSTED_CLUSTER, json);
    let (mut names, every_cluster) = (exclusive_names(&cluster), HOSTED_CLUSTER.all());
    // A wildcard route can conflict only if the management cluster has a router to serve it.
    let router = INGRESS_CONTROLLER.key("openshift-ingress-operator", "default").into();
    let (others, router) = futures::try_join!(management.list_for_check(&every_cluster), async {
        if needs::has_wildcard_route(&cluster) { management.list_for_check(&router).await } else { Ok(None) }
    })?;
    names.extend(wildcard_route(&cluster).filter(|_| router.is_some_and(|found| !found.is_empty())));
    let others: Vec<_> = others.into_iter().flatten().filter(|other| other.key != *key).collect();
    let existing = others.iter().find_map(|other| {
        let mut theirs = exclusive_names(other);
        theirs.extend(domain(other).into_iter().chain(wildcard_route(other)));
        let shared = names.iter().find(|name| theirs.contains(name)).cloned();
        Some((shared.or_else(|| nesting(key, &other.key))?, other.key.to_string()))
    });
    Ok(match existing.or_else(|| cx.reserve(&names, &key.to_string())) {
        Some((name, conflicting)) => refusal(key, &name, &conflicting, cx).into(),
        None => shared_domain(&cluster, &others).into(),
    })
}

/// This is only a warning: outside Azure the user publishes a cluster's domain, and may mean to move it to a new cluster.
fn shared_domain(cluster: &Object, others: &[Object]) -> Option<Diagnostic> {
    let (key, own) = (&cluster.key, domain(cluster)?);
    let conflicting = others.iter().find(|other| domain(other).as_ref() == Some(&own))?;
    let detail = format!("{key} would share {own} with {}. Its names can lead to only one of them.", conflicting.key);
    Some(Diagnostic::warning(SHARED, detail))
}

/// Refuses a new pool of `cluster` that has the name of another cluster's pool. For example, the pool `b-c` of the
/// cluster `a` and the pool `c` of the cluster `a-b` are both named `a-b-c`.
pub async fn of_pool(pool: &Key, cluster: &Key, management: Cluster, cx: &Context) -> Result<Diagnostics> {
    let siblings = NODE_POOL.all().within(pool.namespace.as_deref().unwrap_or_default());
    let pools = management.list_for_check(&siblings).await?.unwrap_or_default();
    let owner = pools.iter().find(|other| other.key == *pool).and_then(|other| other.text("spec.clusterName"));
    let conflicting =
        owner.filter(|name| *name != cluster.name).map(|name| pool.beside(HOSTED_CLUSTER, name).to_string());
    let conflicting = conflicting.or_else(|| Some(cx.reserve(&[pool.to_string()], &cluster.to_string())?.1));
    Ok(conflicting.map(|conflicting| refusal(cluster, &pool.to_string(), &conflicting, cx)).into())
}

fn refusal(cluster: &Key, name: &str, conflicting: &str, cx: &Context) -> Diagnostic {
    let detail =
        format!("{cluster} would share {name} with {conflicting}. Choose another, or apply once the other is gone.");
    cx.error_at_apply(SHARED, detail).of_kind(ErrorKind::Conflict)
}

fn control_plane(cluster: &Key) -> String {
    format!("the control plane's namespace {}", control_plane_namespace(cluster))
}

/// If one of two clusters is in the namespace of the other's control plane, and so would be deleted with it: that
/// namespace.
fn nesting(one: &Key, other: &Key) -> Option<String> {
    let holds = |(outer, inner): &(&Key, &Key)| inner.namespace == Some(control_plane_namespace(outer));
    [(one, other), (other, one)].into_iter().find(holds).map(|(outer, _)| control_plane(outer))
}

/// The names that the operator takes for a cluster. Each is worded for a message: `the host api-demo.hcp.example.com`.
fn exclusive_names(cluster: &Object) -> Vec<String> {
    let hosts = needs::published_hosts(cluster).map(|host| format!("the host {}", host.to_lowercase()));
    let zone = domain(cluster).filter(|_| cluster.at("spec.platform.type") == "Azure");
    zone.into_iter().chain(hosts).chain([control_plane(&cluster.key)]).collect()
}

fn domain(cluster: &Object) -> Option<String> {
    let prefix = cluster.at("spec.dns.baseDomainPrefix").as_str().unwrap_or(&cluster.key.name);
    let base = cluster.text("spec.dns.baseDomain")?;
    Some(format!("the domain {}", format!("{prefix}.{base}").trim_start_matches('.').to_lowercase()))
}

/// A KubeVirt cluster without a domain of its own gets one under that of the management cluster's applications.
fn wildcard_route(cluster: &Object) -> Option<String> {
    needs::has_wildcard_route(cluster).then(|| format!("the wildcard route for *.apps.{}", cluster.key.name))
}
