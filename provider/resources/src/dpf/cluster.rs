//! `dpf_cluster`.

use async_trait::async_trait;
use engine::kubernetes::{Snapshot, mapping};
use engine::values::{DnsLabel, ObjectName, put};
use engine::{Blocker, Context, Definition, InUse, KubeResource, MainObject, Metadata, Protection, Type};
use schema::{Diagnostics, Result, Schema};
use serde_json::Value as Json;

use super::{DPU_CLUSTER, PROVISIONER, dpu_cluster_of};

/// A static DPUCluster, which tells the DPF operator of a cluster for DPUs to join. A `dpf_provisioner` fills in its
/// kubeconfig.
///
/// An apply does not wait for the DPUCluster, since it becomes ready only together with that provisioner.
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

impl Definition for DpuCluster {
    const TYPE: Type<Self> =
        Type { protection: Protection::Always, in_use: Some(&Users), ..Type::named("dpf_cluster") };
    type Outputs = ();
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<DpuCluster> for Users {
    async fn ensure_unused(
        &self,
        dpu_cluster: &DpuCluster,
        next: Option<&DpuCluster>,
        cx: &Context,
    ) -> Result<Diagnostics> {
        if next.is_some() {
            return Ok(Diagnostics::default());
        }
        let blockers = |live: &Snapshot| {
            let users = live.all(PROVISIONER).filter(|provisioner| dpu_cluster_of(provisioner) == dpu_cluster.key());
            users
                .map(|it| Blocker { description: format!("{} uses it", it.key), terminating: it.is_terminating() })
                .collect()
        };
        cx.refuse_if_blocked(true, vec![PROVISIONER.all()], blockers).await
    }
}

impl KubeResource for DpuCluster {
    const MAIN: MainObject<Self> = MainObject { is_listed: true, ..MainObject::of(DPU_CLUSTER) };

    fn render(&self) -> Json {
        let mut cluster = mapping::render(self);
        put(&mut cluster, "spec.type", "static".into());
        cluster
    }
}
