//! The `proxy` block: the HTTP proxy through which a cluster reaches the outside.

use engine::SecretInput;
use engine::kubernetes::{CONFIG_MAP, Object, Snapshot};
use engine::redact::holds_a_password;
use engine::values::{CertificateBundle, ObjectName, find, put};
use schema::{Draft, Schema};
use serde_json::{Value as Json, json};

use super::HostedCluster;
use super::azure::Access;
use super::publishing::Endpoint;

const CA_ENTRY: &str = "ca-bundle.crt";

#[derive(Clone, Debug, Schema)]
#[schema(at_most_one_of(trusted_ca, trusted_ca_name))]
pub struct Proxy {
    /// The URL of the proxy for HTTP. It is in the state, so it cannot hold a password.
    #[schema(at = "httpProxy", check = is_proxy_url)]
    http_proxy: Option<String>,
    /// The URL of the proxy for HTTPS. The nodes then reach their API server through it too, and each upgrade of the
    /// control plane rolls every pool, unless `no_proxy` has the API server's host name.
    #[schema(at = "httpsProxy", check = is_proxy_url)]
    https_proxy: Option<String>,
    /// The hosts, `.domains` and CIDR blocks to reach directly. The cluster's own networks, `.svc` and `.local` always
    /// are. The hosts in `publishing` are not, unless you list them.
    #[schema(at = "noProxy", check = |entries: &Vec<String>| are_single_entries(entries))]
    no_proxy: Vec<String>,
    /// CA certificates to trust for connections through the proxy, in PEM.
    trusted_ca: Option<CertificateBundle>,
    /// The name of an existing ConfigMap that holds those certificates as `ca-bundle.crt`.
    #[schema(at = "trustedCA.name")]
    trusted_ca_name: Option<ObjectName>,
}

/// The error does not quote the URL, which may hold a password.
fn is_proxy_url(url: &Option<String>) -> Result<(), String> {
    let Some(url) = url else { return Ok(()) };
    let parsed = url.parse::<http::Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    if holds_a_password(&json!(url)) {
        Err("holds a user name or a password, which would be stored in the state and in the HostedCluster.".to_owned())
    } else {
        parsed.map(drop).ok_or_else(|| "must be a URL such as http://proxy.example.com:3128.".to_owned())
    }
}

fn are_single_entries(entries: &[String]) -> Result<(), String> {
    let bad = entries.iter().find(|entry| entry.is_empty() || entry.contains([',', ' ']));
    bad.map_or(Ok(()), |entry| Err(format!("{entry:?} is not one host, domain or CIDR block. List each by itself.")))
}

impl Proxy {
    pub fn ca(&self, cluster: &HostedCluster) -> SecretInput {
        let own = CONFIG_MAP.key(&cluster.namespace, &cluster.own_name("-proxy-ca"));
        // While an update goes from a name to a value or back, both are set, and the value counts.
        let name = self.trusted_ca_name.as_ref().filter(|_| self.trusted_ca.is_none());
        SecretInput::config_map(own, CA_ENTRY, self.trusted_ca.as_deref()).or_named(name).optional()
    }

    /// Completes a rendered cluster. The API has `no_proxy` as one text, with commas.
    pub fn render(&self, cluster: &HostedCluster, object: &mut Json) {
        if !self.no_proxy.is_empty() {
            put(object, "spec.configuration.proxy.noProxy", self.no_proxy.join(",").into());
        }
        if let Some(name) = self.ca(cluster).name() {
            put(object, "spec.configuration.proxy.trustedCA.name", name.into());
        }
    }

    /// Corrects a block that has been read by its `at` paths.
    pub fn read(mut seen: Draft<Self>, prior: Option<&HostedCluster>, main: &Object, live: &Snapshot) -> Draft<Self> {
        let entries = main.text("spec.configuration.proxy.noProxy").unwrap_or_default().split(',').map(str::trim);
        let entries: Vec<_> = entries.filter(|entry| !entry.is_empty()).collect();
        seen.set_raw(Self::NO_PROXY, &json!((!entries.is_empty()).then_some(entries)));
        for url in [Self::HTTP_PROXY, Self::HTTPS_PROXY] {
            if seen.get(url).is_some_and(|url| is_proxy_url(&url).is_err()) {
                seen.set(url, None);
            }
        }
        if let Some(prior) = prior.filter(|prior| prior.proxy.trusted_ca.is_some()) {
            let ca = prior.proxy.ca(prior);
            let is_in_use = main.text("spec.configuration.proxy.trustedCA.name").is_some_and(|it| ca.is_own_name(it));
            seen.set_raw(Self::TRUSTED_CA, &json!(ca.stored(CA_ENTRY, live).filter(|_| is_in_use)));
            ca.read_name(&mut seen, Self::TRUSTED_CA_NAME);
        }
        seen
    }
}

/// Whether the nodes reach their API server through the proxy. They then run an image of the control plane's release,
/// and so are rolled whenever that changes. `rendered` is the cluster's object, since `extra_spec` may set the proxy.
pub fn is_between_nodes_and_api(cluster: &HostedCluster, rendered: &Json) -> bool {
    let text = |path| find(rendered, path).as_str().unwrap_or_default();
    let is_public = cluster.azure.as_ref().is_none_or(|azure| azure.endpoint_access == Access::Public);
    let api = Endpoint::in_list(find(rendered, "spec.services"), "APIServer");
    let exemptions = [
        Some("kubernetes"),
        Some(text("spec.networking.clusterNetwork.0.cidr")),
        Some(text("spec.networking.serviceNetwork.0.cidr")),
        api.hostname.as_deref().or(api.address.as_deref()),
    ];
    let is_exempt = exemptions.into_iter().flatten().any(|it| text("spec.configuration.proxy.noProxy").contains(it));
    is_public && !text("spec.configuration.proxy.httpsProxy").is_empty() && !is_exempt
}
