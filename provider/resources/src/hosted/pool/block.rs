//! A cluster's `node_pool` block.

use std::collections::BTreeMap;

use engine::kubernetes::{Object, Snapshot, mapping};
use engine::values::{DnsLabel, ObjectName, ReleaseImage};
use schema::{Draft, Schema};

use super::{ClusterFacts, PoolSpec};

/// A node pool that is created, upgraded and deleted with the cluster. Its label names it within the cluster.
#[derive(Clone, Debug, Schema)]
pub struct PoolBlock {
    /// The name of the NodePool. By default the cluster's for the label `default`, and otherwise `<cluster>-<label>`.
    #[schema(immutable, computed, max = 63, at = "metadata.name")]
    pub name: Option<ObjectName>,
    /// The nodes' release. By default it follows the cluster's, once the control plane has been upgraded.
    #[schema(exact, at = "spec.release.image")]
    pub release_image: Option<ReleaseImage>,
    #[schema(flatten)]
    pub spec: PoolSpec,
}

pub type PoolBlocks = BTreeMap<DnsLabel, PoolBlock>;

impl PoolBlock {
    pub fn default_name(cluster: &str, label: &str) -> String {
        if label == "default" { cluster.to_owned() } else { format!("{cluster}-{label}") }
    }

    pub fn name(&self, cluster: &str, label: &str) -> String {
        self.name.as_ref().map_or_else(|| Self::default_name(cluster, label), ToString::to_string)
    }

    pub fn read(&self, pool: &Object, cluster: &Object, facts: ClusterFacts, live: &Snapshot) -> Draft<Self> {
        let mut seen = Draft::from(self);
        mapping::read(&mut seen, pool.json());
        if self.release_image.is_none() && pool.at("spec.release") == cluster.at("spec.release") {
            seen.set(Self::RELEASE_IMAGE, None);
        }
        seen.set_raw(Self::SPEC, PoolSpec::read(seen.part(Self::SPEC), Some(&self.spec), pool, facts, live));
        seen
    }
}
