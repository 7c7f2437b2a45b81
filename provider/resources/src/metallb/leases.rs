//! The addresses that Services hold. They are read from the Services, since the pools of older MetalLB releases have no
//! status.

use std::net::IpAddr;

use engine::kubernetes::{Object, Query, SERVICE, Snapshot};
use engine::{Blocker, Context};
use schema::Result;

use crate::hosted::{HOSTED_CLUSTER, control_plane_namespace};

/// One address of one LoadBalancer Service.
pub struct Lease<'a> {
    pub service: &'a Object,
    pub address: IpAddr,
}

impl<'a> Lease<'a> {
    /// What [`Self::all`] and [`Self::blocker`] read. Hosted clusters are watched only if the user can see some.
    pub async fn queries(cx: &Context) -> Result<Vec<Query>> {
        let clusters = cx.kubernetes()?.list_for_check(&HOSTED_CLUSTER.all()).await?.filter(|found| !found.is_empty());
        Ok([SERVICE.all()].into_iter().chain(clusters.map(|_| HOSTED_CLUSTER.all())).collect())
    }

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

    /// The lease as a blocker. A hosted cluster's Service counts as being deleted as soon as the cluster is being
    /// deleted.
    pub fn blocker(&self, live: &Snapshot) -> Blocker {
        let mut leaving = live.all(HOSTED_CLUSTER).filter(|cluster| cluster.is_terminating());
        let terminating = self.service.is_terminating()
            || leaving.any(|cluster| control_plane_namespace(&cluster.key) == self.namespace());
        let description = format!("{} holds {}", self.service.key, self.address);
        Blocker { description, terminating }
    }
}
