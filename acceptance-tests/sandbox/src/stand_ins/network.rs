//! The cluster's network configuration, with OpenShift's default ranges.

use anyhow::Result;
use serde_json::json;

use crate::kinds::NETWORK;
use crate::{Cluster, StandIn};

pub const STAND_IN: StandIn = StandIn { name: "network operator", kinds: &[NETWORK], start };

fn start(cluster: &Cluster) -> Result<()> {
    let ranges = json!({"clusterNetwork": [{"cidr": "10.128.0.0/14"}], "serviceNetwork": ["172.30.0.0/16"]});
    cluster.create_if_absent(&NETWORK.key("", "cluster").object(json!({"spec": ranges, "status": ranges})))
}
