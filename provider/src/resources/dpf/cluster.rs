//! `dpf_cluster`.

use async_trait::async_trait;
use serde_json::Value as Json;
use tfplugin::{Diagnostics, Result, Schema};

use super::{DPU_CLUSTER, PROVISIONER, dpu_cluster_of};
use crate::kubernetes::{Kind, Snapshot, mapping};
use crate::lifecycle::{Context, Definition, Holder, KubeResource, Metadata};
use crate::values::{DnsLabel, ObjectName, put};

/// Tells the DPF operator of a cluster for DPUs to join: a static DPUCluster, whose kubeconfig a `dpf_provisioner` fills in.
///
/// It is not waited for, since it becomes ready only with that provisioner.
#[derive(Clone, Debug, Schema)]
pub struct DpuCluster {
    /// The name of the DPUCluster.
    #[schema(identity, max = 63)]
    name: ObjectName,
    /// The namespace of the DPF operator.
    #[schema(identity, default = "dpf-operator-system")]
    namespace: DnsLabel,
    /// How many DPUs may join.
    #[schema(min = 1, max = 1000, default = 1000, at = "spec.maxNodes")]
    max_nodes: u16,
    #[schema(flatten)]
    metadata: Metadata,
}

#[async_trait]
impl Definition for DpuCluster {
    const TYPE: &'static str = "dpf_cluster";
    const GUARDED: bool = true;
    const CAN_BE_IN_USE: bool = true;
    type Outputs = ();

    async fn ensure_unused(&self, next: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        if next.is_some() {
            return Ok(Diagnostics::default());
        }
        let holders = |live: &Snapshot| {
            let users = live.all(PROVISIONER).filter(|provisioner| dpu_cluster_of(provisioner) == self.key());
            users
                .map(|it| Holder { description: format!("{} uses it", it.key), terminating: it.is_terminating() })
                .collect()
        };
        cx.refuse_holders(true, vec![PROVISIONER.all()], holders).await
    }
}

impl KubeResource for DpuCluster {
    const KIND: Kind = DPU_CLUSTER;
    const LISTED: bool = true;

    fn render(&self) -> Json {
        let mut cluster = mapping::render(self);
        put(&mut cluster, "spec.type", "static".into());
        cluster
    }
}
