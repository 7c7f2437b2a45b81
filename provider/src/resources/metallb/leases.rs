//! The addresses that Services hold. They are read from the Services, since older pools have no status.

use std::net::IpAddr;

use crate::kubernetes::{Object, SERVICE, Snapshot};
use crate::lifecycle::Holder;

/// One address of one LoadBalancer Service.
pub struct Lease<'a> {
    pub service: &'a Object,
    pub address: IpAddr,
}

impl<'a> Lease<'a> {
    pub fn all(live: &'a Snapshot) -> impl Iterator<Item = Self> {
        let balanced = live.all(SERVICE).filter(|service| service.text("spec.type") == Some("LoadBalancer"));
        balanced.flat_map(|service| {
            let ingresses = service.items("status.loadBalancer.ingress").iter();
            ingresses.filter_map(move |it| Some(Self { service, address: it.get("ip")?.as_str()?.parse().ok()? }))
        })
    }

    pub fn namespace(&self) -> &'a str {
        self.service.key.namespace.as_deref().unwrap_or_default()
    }

    pub fn holder(&self) -> Holder {
        let description = format!("{} holds {}", self.service.key, self.address);
        Holder { description, terminating: self.service.is_terminating() }
    }
}
