//! The `publishing` block: endpoints of the control plane that differ from the platform's defaults in [`super::services`].

use engine::KubeResource;
use engine::kubernetes::Object;
use engine::values::{DomainName, find, put};
use schema::{Choice, Diagnostic, Diagnostics, ErrorKind, Path, Schema, Text};
use serde_json::{Value as Json, json};

use super::agent::Host;
use super::azure::Access;
use super::{HostedCluster, services};

/// The name of each block, and that of its service in `spec.services`.
const SERVICES: [(&str, &str); 4] =
    [("api", "APIServer"), ("oauth", "OAuthServer"), ("konnectivity", "Konnectivity"), ("ignition", "Ignition")];

#[derive(Clone, Debug, Default, PartialEq, Schema)]
pub struct Publishing {
    /// The API server. A load balancer listens on port 6443, or on Azure on 7443. A Route needs a `hostname`.
    #[schema(block)]
    api: Endpoint,
    /// The OAuth server, where people log in. It can have a load balancer only on Azure.
    #[schema(block)]
    oauth: Endpoint,
    /// Konnectivity, the tunnel by which the control plane reaches the nodes. On Azure it must be a Route.
    #[schema(block)]
    konnectivity: Endpoint,
    /// The Ignition server, from which new nodes fetch their configuration. It cannot have a load balancer.
    #[schema(block)]
    ignition: Endpoint,
}

#[derive(Clone, Debug, Default, PartialEq, Schema)]
pub struct Endpoint {
    /// How it is reached. The default is `NodePort` for agents. Otherwise it is `Route`, except that the API server
    /// has a `LoadBalancer` unless the cluster is `Private` or has an `external_dns_domain`.
    #[schema(immutable)]
    r#type: Option<Exposure>,
    /// The DNS name of a Route or a load balancer. You, or external-dns, must publish it.
    #[schema(immutable)]
    pub hostname: Option<DomainName>,
    /// For `NodePort`: the DNS name or IP address of the management cluster's nodes.
    #[schema(immutable)]
    pub address: Option<Host>,
    /// For `NodePort`: the port. By default, the management cluster chooses one.
    #[schema(immutable, min = 1)]
    port: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
enum Exposure {
    LoadBalancer,
    NodePort,
    Route,
}

impl Endpoint {
    /// How a `spec.services` list publishes `service`.
    pub fn in_list(services: &Json, service: &str) -> Self {
        let entry = services.as_array().into_iter().flatten().find(|entry| find(entry, "service") == service);
        let strategy = entry.map_or(&Json::Null, |entry| find(entry, "servicePublishingStrategy"));
        let hostname = find(strategy, "route.hostname").as_str().or(find(strategy, "loadBalancer.hostname").as_str());
        Self {
            r#type: find(strategy, "type").as_str().and_then(|text| Exposure::parse(text).ok()),
            hostname: hostname.and_then(|text| DomainName::parse(text).ok()),
            address: find(strategy, "nodePort.address").as_str().and_then(|text| Host::parse(text).ok()),
            port: find(strategy, "nodePort.port").as_u64().and_then(|port| port.try_into().ok()).filter(|it| *it > 0),
        }
    }

    fn is_stated(&self) -> bool {
        *self != Self::default()
    }

    /// The `servicePublishingStrategy` of this endpoint, with `default`'s settings wherever it has none.
    fn render(&self, default: &Self) -> Json {
        let exposure = self.r#type.or(default.r#type).unwrap_or(Exposure::Route);
        let hostname = self.hostname.as_ref().or(default.hostname.as_ref()).map(|name| json!({ "hostname": name }));
        let address = self.address.as_ref().or(default.address.as_ref());
        let mut strategy = json!({ "type": exposure.to_string() });
        match exposure {
            Exposure::LoadBalancer => put(&mut strategy, "loadBalancer", json!(hostname)),
            Exposure::Route => put(&mut strategy, "route", json!(hostname)),
            Exposure::NodePort => put(&mut strategy, "nodePort", json!({ "address": address, "port": self.port })),
        }
        strategy
    }

    /// Leaves out the settings that equal `default`'s, unless the configuration states them.
    fn beyond(self, default: &Self, stated: &Self) -> Self {
        fn keep<T: PartialEq>(live: Option<T>, default: &Option<T>, stated: &Option<T>) -> Option<T> {
            if stated.is_some() || live != *default { live } else { None }
        }
        Self {
            r#type: keep(self.r#type, &default.r#type, &stated.r#type),
            hostname: keep(self.hostname, &default.hostname, &stated.hostname),
            address: keep(self.address, &default.address, &stated.address),
            port: self.port,
        }
    }
}

impl Publishing {
    pub fn is_stated(&self) -> bool {
        *self != Self::default()
    }

    /// In the order of [`SERVICES`].
    fn endpoints(&self) -> [&Endpoint; 4] {
        [&self.api, &self.oauth, &self.konnectivity, &self.ignition]
    }

    /// The block that gives `cluster` the endpoints that `live` has.
    pub fn read(cluster: &HostedCluster, live: &Object) -> Self {
        let (defaults, stated) = (services::defaults(cluster), &cluster.publishing);
        let read = |service, stated| {
            Endpoint::in_list(live.at("spec.services"), service).beyond(&Endpoint::in_list(&defaults, service), stated)
        };
        Self {
            api: read("APIServer", &stated.api),
            oauth: read("OAuthServer", &stated.oauth),
            konnectivity: read("Konnectivity", &stated.konnectivity),
            ignition: read("Ignition", &stated.ignition),
        }
    }
}

/// `spec.services`.
pub fn render(cluster: &HostedCluster) -> Json {
    let defaults = services::defaults(cluster);
    let mut list = defaults.clone();
    for ((_, service), endpoint) in SERVICES.into_iter().zip(cluster.publishing.endpoints()) {
        let entry = list.as_array_mut().into_iter().flatten().find(|entry| find(entry, "service") == service);
        if let Some(entry) = entry.filter(|_| endpoint.is_stated()) {
            let strategy = endpoint.render(&Endpoint::in_list(&defaults, service));
            *entry = json!({ "service": service, "servicePublishingStrategy": strategy });
        }
    }
    list
}

/// The name of the first block whose endpoint differs between two `spec.services` lists.
pub fn first_difference(left: &Json, right: &Json) -> Option<&'static str> {
    let differs = |(_, service): &(&str, &str)| Endpoint::in_list(left, service) != Endpoint::in_list(right, service);
    SERVICES.into_iter().find(differs).map(|(block, _)| block)
}

/// The CRD holds `spec.services` immutable, order included. So if the live list gives the same endpoints, it is kept.
pub fn keep_live_list(rendered: &mut Json, live: &Object) {
    if first_difference(find(rendered, "spec.services"), live.at("spec.services")).is_none() {
        put(rendered, "spec.services", live.at("spec.services").clone());
    }
}

/// Refuses a `publishing` block that takes over from `extra_spec` and gives other endpoints.
pub fn check_change(prior: &HostedCluster, next: &HostedCluster) -> Option<Diagnostic> {
    let is_taking_over = prior.has_services_in_extra_spec() && next.publishing.is_stated();
    let block = first_difference(find(&prior.render(), "spec.services"), &render(next)).filter(|_| is_taking_over)?;
    let detail = "differs from what `extra_spec` has set, and cannot change in place. Give the same endpoint here.";
    Some(Diagnostic::error("This change needs a replacement", detail).of_kind(ErrorKind::Guarded).at(block))
}

/// Refuses the endpoints with which the installation would stall. Outside Azure, the CRD admits them all.
pub fn check(cluster: &HostedCluster) -> Diagnostics {
    let (list, mut found) = (render(cluster), Diagnostics::default());
    let endpoints = SERVICES.map(|(block, service)| (block, Endpoint::in_list(&list, service)));
    let blocks = endpoints.iter().zip(cluster.publishing.endpoints()).filter(|(_, stated)| stated.is_stated());
    for ((block, endpoint), stated) in blocks {
        let shares_hostname = |(other, theirs): &&(&str, Endpoint)| {
            other != block && stated.hostname.is_some() && theirs.hostname == stated.hostname
        };
        let repeated = endpoints.iter().find(shares_hostname).map(|(other, _)| {
            Diagnostic::invalid(format!("is the host name of `{other}` too. Each needs its own."))
                .at(Endpoint::HOSTNAME)
        });
        found.add(check_endpoint(cluster, block, stated, endpoint).or(repeated).map(|it| it.at(Path::from(*block))));
    }
    found
}

/// `endpoint` is `stated` with the defaults filled in.
fn check_endpoint(cluster: &HostedCluster, block: &str, stated: &Endpoint, endpoint: &Endpoint) -> Option<Diagnostic> {
    let (exposure, azure) = (endpoint.r#type?, cluster.azure.as_ref());
    let works = match (block, exposure) {
        ("api", _) | (_, Exposure::Route) => true,
        ("oauth", Exposure::LoadBalancer) => azure.is_some(),
        ("ignition", Exposure::LoadBalancer) => false,
        _ => azure.is_none(),
    };
    let (is_node_port, is_api_route) = (exposure == Exposure::NodePort, block == "api" && exposure == Exposure::Route);
    let is_private = azure.is_some_and(|azure| azure.endpoint_access == Access::Private);
    let (attribute, detail) = if !works {
        ("type", format!("HyperShift cannot publish this service by a {exposure} on this platform. Use Route."))
    } else if is_node_port && stated.hostname.is_some() {
        ("hostname", "does not apply to a NodePort. Set `address`, or another `type`.".to_owned())
    } else if is_node_port && stated.address.is_none() && cluster.agent.is_none() {
        ("address", "is required for a NodePort.".to_owned())
    } else if !is_node_port && (stated.address.is_some() || stated.port.is_some()) {
        ("type", format!("is {exposure}, and `address` and `port` apply only to NodePort."))
    } else if is_api_route && endpoint.hostname.is_none() && !is_private {
        ("hostname", "is required for a Route to the API server.".to_owned())
    } else {
        return None;
    };
    Some(Diagnostic::invalid(detail).at(attribute))
}
