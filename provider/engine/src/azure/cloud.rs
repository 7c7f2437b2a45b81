//! The clouds and their endpoints.

use schema::Choice;
use serde_json::Value as Json;
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Environment {
    #[schema(rename = "public")]
    Public,
    #[schema(rename = "global")]
    Global,
    #[schema(rename = "usgovernment")]
    UsGovernment,
    #[schema(rename = "china")]
    China,
}

/// The APIs that take a token. Each has an audience of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Service {
    Arm,
    Graph,
    Blob,
}

#[derive(Clone, Debug)]
pub struct Cloud {
    pub login: Url,
    pub arm: Url,
    pub graph: Url,
}

impl Environment {
    /// What Kubernetes components call it.
    pub fn component_name(self) -> &'static str {
        match self {
            Self::Public | Self::Global => "AzurePublicCloud",
            Self::UsGovernment => "AzureUSGovernmentCloud",
            Self::China => "AzureChinaCloud",
        }
    }

    pub fn cloud(self) -> Option<Cloud> {
        let hosts = match self {
            Self::Public | Self::Global => ["login.microsoftonline.com", "management.azure.com", "graph.microsoft.com"],
            Self::UsGovernment => ["login.microsoftonline.us", "management.usgovcloudapi.net", "graph.microsoft.us"],
            Self::China => ["login.chinacloudapi.cn", "management.chinacloudapi.cn", "microsoftgraph.chinacloudapi.cn"],
        };
        let [login, arm, graph] = hosts.map(|host| https(&format!("https://{host}")));
        Some(Cloud { login: login?, arm: arm?, graph: graph? })
    }
}

impl Cloud {
    /// The cloud that a metadata host describes.
    pub fn described(metadata: &Json) -> Option<Self> {
        let endpoint = |pointer| https(metadata.pointer(pointer)?.as_str()?);
        Some(Self {
            login: endpoint("/authentication/loginEndpoint")?,
            arm: endpoint("/resourceManager")?,
            graph: endpoint("/microsoftGraphResourceId")?,
        })
    }

    pub fn scope(&self, service: Service) -> String {
        let audience = match service {
            Service::Arm => self.arm.as_str(),
            Service::Graph => self.graph.as_str(),
            Service::Blob => "https://storage.azure.com",
        };
        format!("{}/.default", audience.trim_end_matches('/'))
    }

    /// Whether the service's token may go to `url`. Replies name the URLs of polls and pages, and could name any host.
    pub fn is_endpoint_of(&self, service: Service, url: &Url) -> bool {
        match service {
            Service::Arm => url.origin() == self.arm.origin(),
            Service::Graph => url.origin() == self.graph.origin(),
            // Each account has a host of its own, which only ARM's description of it can supply.
            Service::Blob => url.scheme() == "https",
        }
    }
}

pub fn https(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| url.scheme() == "https")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_goes_only_to_its_own_origin() {
        let cloud = Environment::Public.cloud().unwrap();
        let takes_token = |url| cloud.is_endpoint_of(Service::Arm, &Url::parse(url).unwrap());
        assert!(takes_token("https://Management.azure.com:443/subscriptions/a/operationStatuses/b=="));
        assert!(!takes_token("http://management.azure.com/"));
        assert!(!takes_token("https://management.azure.com:8443/"));
        assert!(!takes_token("https://management.azure.com.example.com/"));
        assert!(!takes_token("https://graph.microsoft.com/"));
    }

    #[test]
    fn each_cloud_has_its_own_audiences() {
        let scope = |environment: Environment, service| environment.cloud().unwrap().scope(service);
        assert_eq!(scope(Environment::UsGovernment, Service::Arm), "https://management.usgovcloudapi.net/.default");
        assert_eq!(scope(Environment::China, Service::Graph), "https://microsoftgraph.chinacloudapi.cn/.default");
    }
}
