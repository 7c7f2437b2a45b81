//! A cluster on hosts that the agent service has discovered.

use std::net::IpAddr;

use engine::Context;
use engine::kubernetes::NODE;
use engine::values::{DnsLabel, DomainName, find, text_type};
use schema::{Diagnostic, ErrorKind, Result, Schema, Text};

/// The default of `hcp create cluster agent`.
pub const BASE_DOMAIN: &str = "example.com";

#[derive(Clone, Debug, Schema)]
pub struct Agent {
    /// The namespace of the Agents. It must exist.
    #[schema(immutable, at = "agentNamespace")]
    namespace: DnsLabel,
    /// The DNS name or IP address at which the hosts reach the management cluster's node ports. The default is the
    /// address of its first node. It cannot change, so give one that outlives any node.
    #[schema(immutable, computed)]
    pub api_address: Option<Host>,
}

text_type!(
    /// An IP address or a DNS name with its domain, as the CRD requires.
    Host,
    |text| match (IpAddr::parse(text), DomainName::parse(text)) {
        (Ok(address), _) => Ok(address.to_string()),
        (_, Ok(name)) if name.is_qualified() => Ok(name.to_string()),
        _ => Err("expected an IP address, or a DNS name with its domain, such as hub.example.com".to_owned()),
    }
);

impl Agent {
    pub async fn choose_address(&mut self, cx: &Context) -> Result<()> {
        if self.api_address.is_some() {
            return Ok(());
        }
        let nodes = cx.kubernetes()?.list(&NODE.all()).await?;
        let addresses = nodes.first().map_or(&[][..], |node| node.items("status.addresses"));
        let of_type = |wanted| addresses.iter().find(|entry| find(entry, "type") == wanted);
        let best = ["ExternalDNS", "ExternalIP", "InternalIP"].into_iter().find_map(of_type);
        let address = best.and_then(|entry| Host::parse(find(entry, "address").as_str()?).ok());
        let missing = || {
            Diagnostic::error("Missing setting", "is required, since no node of the management cluster has an address.")
                .of_kind(ErrorKind::Invalid)
        };
        self.api_address = Some(address.ok_or_else(|| missing().at(Self::API_ADDRESS))?);
        Ok(())
    }
}
