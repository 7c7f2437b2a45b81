//! A provisioner's blocks and choices. The blocks are immutable: the CRD lets some of their fields be added or removed,
//! but the operator would not pass that on to the cluster.

use engine::kubernetes::{Key, Kind};
use engine::values::{Cidr, DnsLabel, Labels, ObjectName};
use schema::{Choice, Schema};
use serde_json::Value as Json;

use crate::hosted::{divides_pod_network, networks_are_disjoint};

#[derive(Clone, Debug, Schema)]
pub struct Reference {
    /// The object's name.
    #[schema(immutable, at = "name")]
    name: ObjectName,
    /// The object's namespace.
    #[schema(immutable, default = "dpf-operator-system", at = "namespace")]
    pub namespace: DnsLabel,
}

impl Reference {
    pub fn key(&self, kind: Kind) -> Key {
        kind.key(&self.namespace, &self.name)
    }
}

#[derive(Clone, Debug, Schema)]
pub struct Etcd {
    /// The storage class of etcd's volumes, which have 8Gi each. By default, the management cluster's default class.
    #[schema(immutable, at = "etcdStorageClass")]
    pub storage_class: Option<ObjectName>,
}

#[derive(Clone, Debug, Schema)]
pub struct ControlPlane {
    /// The labels of the management cluster's nodes that may run the control plane. By default, the management
    /// cluster's control plane nodes.
    #[schema(immutable, max = 20, at = "nodeSelector")]
    pub node_selector: Labels,
}

#[derive(Clone, Debug, Schema)]
#[schema(check = networks_are_disjoint)]
pub struct Networking {
    /// The pods' network, as a list of one.
    #[schema(immutable, default = ["10.132.0.0/14"], min = 1, max = 1, at = "clusterNetwork[].cidr")]
    cluster_cidrs: Vec<Cidr>,
    /// The prefix length of each node's share of the pods' network.
    #[schema(immutable, check = divides_pod_network(cluster_cidrs))]
    host_prefix: Option<u8>,
    /// The Services' network, as a list of one.
    #[schema(immutable, default = ["172.31.0.0/16"], min = 1, max = 1, at = "serviceNetwork[].cidr")]
    service_cidrs: Vec<Cidr>,
    /// The DPUs' network, as a list of one. By default, none is stated.
    #[schema(immutable, max = 1, at = "machineNetwork[].cidr")]
    machine_cidrs: Vec<Cidr>,
}

impl Networking {
    pub fn render_host_prefix(&self, provisioner: &mut Json) {
        let entry = provisioner.pointer_mut("/spec/networking/clusterNetwork/0").and_then(Json::as_object_mut);
        if let Some((entry, prefix)) = entry.zip(self.host_prefix) {
            entry.insert("hostPrefix".to_owned(), prefix.into());
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum WaitFor {
    #[schema(rename = "ready")]
    Ready,
    #[schema(rename = "services")]
    Services,
    #[schema(rename = "none")]
    Nothing,
}
