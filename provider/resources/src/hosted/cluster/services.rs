//! How the control plane is published by default, as `hcp create cluster` chooses it.

use engine::kubernetes::Object;
use engine::values::{DomainName, find};
use schema::Text;
use serde_json::{Value as Json, json};

use super::HostedCluster;
use super::azure::{Access, Publishing};

/// `spec.services`, before the `publishing` block is applied.
pub fn defaults(cluster: &HostedCluster) -> Json {
    let entry = |service, strategy| json!({ "service": service, "servicePublishingStrategy": strategy });
    if let Some(agent) = &cluster.agent {
        let node_port =
            |service| entry(service, json!({ "type": "NodePort", "nodePort": { "address": agent.api_address } }));
        return ["APIServer", "Ignition", "Konnectivity", "OAuthServer", "OIDC"].map(node_port).into();
    }
    let azure = cluster.azure.as_ref();
    let access = azure.map_or(Access::Public, |azure| azure.endpoint_access);
    let strategy = |publishing: Publishing, prefix: &str, named: bool| {
        let member = if publishing == Publishing::Route { "route" } else { "loadBalancer" };
        match cluster.external_dns_domain.as_ref().filter(|_| named && azure.is_some()) {
            Some(domain) => {
                json!({ "type": publishing.to_string(), member: { "hostname": format!("{prefix}-{}.{domain}", cluster.name) } })
            }
            None => json!({ "type": publishing.to_string() }),
        }
    };
    let routed = cluster.external_dns_domain.is_some() || access == Access::Private;
    json!([
        entry("APIServer", strategy(if routed { Publishing::Route } else { Publishing::LoadBalancer }, "api", true)),
        entry("Ignition", strategy(Publishing::Route, "ignition", access == Access::Public)),
        entry("Konnectivity", strategy(Publishing::Route, "konnectivity", access == Access::Public)),
        entry("OAuthServer", strategy(azure.map_or(Publishing::Route, |azure| azure.oauth_publishing), "oauth", true)),
    ])
}

/// How a live cluster publishes one service.
pub fn strategy<'a>(cluster: &'a Object, service: &str) -> &'a Json {
    let entry = cluster.items("spec.services").iter().find(|entry| find(entry, "service") == service);
    entry.map_or(&Json::Null, |entry| find(entry, "servicePublishingStrategy"))
}

/// Reads `external_dns_domain` from the host name of the API server's Route. A Route without a host name does not show
/// the domain, so the configured one stands.
pub fn external_dns_domain(cluster: &Object, configured: Option<&DomainName>) -> Option<DomainName> {
    let api = Some(strategy(cluster, "APIServer")).filter(|api| find(api, "type") == "Route")?;
    match find(api, "route.hostname").as_str() {
        Some(host) => DomainName::parse(host.strip_prefix(&format!("api-{}.", cluster.key.name))?).ok(),
        None => configured.cloned(),
    }
}
