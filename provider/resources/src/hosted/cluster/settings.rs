//! A cluster's blocks and choices that are the same on every platform.

use engine::kubernetes::Object;
use engine::values::{Cidr, GoDuration, Labels, ObjectName, Quantity, Toleration, at_least, find, put, text_type};
use jiff::Timestamp;
use schema::{Choice, Diagnostic, Diagnostics, Draft, Field, Schema, Typed};
use serde_json::{Value as Json, json};

use crate::hosted::releases;

#[derive(Clone, Debug, Schema)]
pub struct Etcd {
    /// The storage class of etcd's volumes. By default, the management cluster's default class.
    #[schema(immutable, at = "storageClassName")]
    pub storage_class: Option<ObjectName>,
    /// The size of each volume.
    #[schema(immutable, default = "8Gi", at = "size", check = at_least::<1>)]
    storage_size: Quantity,
}

#[derive(Clone, Debug, Schema)]
#[schema(check = networks_are_disjoint)]
pub struct Networking {
    /// The pods' networks: one, or one for each IP family.
    #[schema(immutable, default = ["10.132.0.0/14"], min = 1, max = 2, at = "networking.clusterNetwork[].cidr")]
    pub cluster_cidrs: Vec<Cidr>,
    /// The prefix length of each node's share of the pods' network, or of the IPv4 one if there are two. Left out, it
    /// is 23, or 64 for IPv6.
    #[schema(immutable, check = divides_pod_network(cluster_cidrs))]
    host_prefix: Option<u8>,
    /// The Services' networks.
    #[schema(immutable, default = ["172.31.0.0/16"], min = 1, max = 2, at = "networking.serviceNetwork[].cidr")]
    pub service_cidrs: Vec<Cidr>,
    /// The nodes' networks.
    #[schema(immutable, max = 2, at = "networking.machineNetwork[].cidr")]
    machine_cidrs: Vec<Cidr>,
    /// The network plugin. With `Other`, you install one. `OpenShiftSDN` is refused: no supported release can use it.
    #[schema(immutable, default = "OVNKubernetes", at = "networking.networkType", check = can_be_installed)]
    r#type: NetworkType,
    /// The MTU of OVN-Kubernetes' overlay. By default it is derived from the nodes'.
    #[schema(immutable, min = 576, max = 9216, check = needs_ovn(r#type))]
    #[schema(at = "operatorConfiguration.clusterNetworkOperator.ovnKubernetesConfig.mtu", since = releases::MTU)]
    mtu: Option<u16>,
}

impl Networking {
    /// Adds `host_prefix` to a rendered HostedCluster. It belongs in an entry of the list that `cluster_cidrs` makes.
    pub fn render_host_prefix(&self, cluster: &mut Json) {
        let entry = format!("/spec/networking/clusterNetwork/{}", divided_network(&self.cluster_cidrs));
        // The default is left out, so that writing it down in the configuration changes nothing.
        let prefix = self.host_prefix.filter(|prefix| *prefix != default_host_prefix(&self.cluster_cidrs));
        if let Some(entry) = cluster.pointer_mut(&entry) {
            put(entry, "hostPrefix", json!(prefix));
        }
    }

    pub fn read_host_prefix(mut seen: Draft<Self>, cluster: &Object) -> Draft<Self> {
        let pods = seen.get(Self::CLUSTER_CIDRS).unwrap_or_default();
        let entry = cluster.items("spec.networking.clusterNetwork").get(divided_network(&pods)).unwrap_or(&Json::Null);
        let is_default = seen.get(Self::HOST_PREFIX) == Some(Some(default_host_prefix(&pods)));
        match find(entry, "hostPrefix") {
            Json::Null if is_default => {}
            found => seen.set_raw(Self::HOST_PREFIX, found),
        }
        seen
    }
}

/// The position of the pods' network that `host_prefix` applies to.
fn divided_network(pods: &[Cidr]) -> usize {
    pods.iter().position(|network| network.addr().is_ipv4()).unwrap_or(0)
}

/// What HyperShift uses where the spec has no `hostPrefix`.
fn default_host_prefix(pods: &[Cidr]) -> u8 {
    if pods.iter().any(|network| network.addr().is_ipv4()) { 23 } else { 64 }
}

/// The check of a `host_prefix`, in any resource.
pub fn divides_pod_network(host_prefix: &Option<u8>, pods: &[Cidr]) -> Result<(), String> {
    match host_prefix.zip(pods.get(divided_network(pods))) {
        Some((prefix, pods)) if !(pods.prefix_len()..pods.max_prefix_len()).contains(&prefix) => {
            Err(format!("must be from {} to {}, to divide {pods}.", pods.prefix_len(), pods.max_prefix_len() - 1))
        }
        _ => Ok(()),
    }
}

/// Refuses networks that overlap one another, or those of another attribute.
pub fn disjoint_networks(own: &[Cidr], others: &[(&str, &[Cidr])]) -> Result<(), String> {
    let overlap = own.iter().enumerate().find_map(|(index, network)| {
        let earlier = own.iter().take(index).map(|other| ("the same list", other));
        let elsewhere = others.iter().flat_map(|(name, networks)| networks.iter().map(move |other| (*name, other)));
        let (place, other) = earlier.chain(elsewhere).find(|(_, other)| network.overlaps(other))?;
        Some(format!("{network} overlaps {other}, in {place}."))
    });
    overlap.map_or(Ok(()), Err)
}

/// Refuses overlaps among the `*_cidrs` attributes of a `networking` block, in any resource.
pub fn networks_are_disjoint<T: Schema>(config: &Draft<T>) -> Diagnostics {
    let mut fields: Vec<_> = T::block().fields.iter().filter(|field| field.name.ends_with("_cidrs")).collect();
    // Defaults go first, so that the error is at a line that the user wrote.
    fields.sort_by_key(|field| !config.value().get(field.name).is_null());
    let networks =
        |field: &Field| Vec::<Cidr>::decode(field.or_default(config.value().get(field.name))).unwrap_or_default();
    let lists: Vec<_> = fields.iter().map(|field| (field.name, networks(field))).collect();
    let problems = lists.iter().enumerate().filter_map(|(index, (name, own))| {
        let earlier: Vec<_> = lists.iter().take(index).map(|(name, networks)| (*name, &networks[..])).collect();
        Some(Diagnostic::invalid(disjoint_networks(own, &earlier).err()?).at(*name))
    });
    problems.collect()
}

fn can_be_installed(plugin: &NetworkType) -> Result<(), String> {
    match plugin {
        NetworkType::Sdn => Err("HyperShift installs OpenShiftSDN only up to 4.10. Use OVNKubernetes.".to_owned()),
        _ => Ok(()),
    }
}

fn needs_ovn(mtu: &Option<u16>, plugin: &NetworkType) -> Result<(), String> {
    if mtu.is_some() && *plugin != NetworkType::Ovn {
        Err("applies only to the type OVNKubernetes.".to_owned())
    } else {
        Ok(())
    }
}

#[derive(Clone, Debug, Schema)]
pub struct Autoscaler {
    /// The most nodes that all pools may have together. By default there is no such limit.
    #[schema(min = 0, max = 100_000, at = "maxNodesTotal")]
    max_nodes_total: Option<u32>,
    /// How many seconds a pod is given to stop when its node is removed. By default, 600.
    #[schema(min = 0, max = 2_147_483_647, at = "maxPodGracePeriod")]
    max_pod_grace_period: Option<u32>,
    /// How long a new node may take to join before the autoscaler gives it up. By default, `15m`.
    #[schema(at = "maxNodeProvisionTime")]
    max_node_provision_time: Option<GoDuration>,
    /// Pods of a lower priority than this neither cause a node to be added nor keep one. By default, -10.
    #[schema(min = -2_147_483_648, max = 2_147_483_647, at = "podPriorityThreshold")]
    pod_priority_threshold: Option<i64>,
}

#[derive(Clone, Debug, Schema)]
pub struct ControlPlane {
    /// The labels of the management cluster's nodes that may run the control plane.
    #[schema(max = 20, at = "nodeSelector")]
    node_selector: Labels,
    /// Labels of the control plane's pods.
    #[schema(max = 20, at = "labels", since = releases::POD_LABELS)]
    pod_labels: Labels,
    /// A taint that the control plane's pods tolerate.
    #[schema(block, max = 25, at = "tolerations", since = releases::TOLERATIONS)]
    toleration: Vec<Toleration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
enum NetworkType {
    #[schema(rename = "OVNKubernetes")]
    Ovn,
    #[schema(rename = "OpenShiftSDN")]
    Sdn,
    Calico,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Availability {
    HighlyAvailable,
    SingleReplica,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Choice)]
pub enum Capability {
    #[schema(rename = "baremetal")]
    Baremetal,
    Console,
    ImageRegistry,
    Ingress,
    Insights,
    NodeTuning,
    #[schema(rename = "openshift-samples")]
    Samples,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum WaitFor {
    #[schema(rename = "completed")]
    Completed,
    #[schema(rename = "available")]
    Available,
    #[schema(rename = "none")]
    Nothing,
}

text_type!(
    /// `true`, `false` or a time.
    Pause,
    |text| match (text.to_ascii_lowercase().parse::<bool>(), text.parse::<Timestamp>()) {
        (Ok(flag), _) => Ok(flag.to_string()),
        (_, Ok(time)) => Ok(time.to_string()),
        _ => Err("expected true, or a time with its offset, such as 2030-01-31T08:00:00Z".to_owned()),
    }
);

impl Pause {
    pub fn is_in_force(&self) -> bool {
        &**self == "true" || self.parse::<Timestamp>().is_ok_and(|until| until > Timestamp::now())
    }
}
