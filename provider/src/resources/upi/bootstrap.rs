//! `upi_bootstrap`.

use std::time::Duration;

use async_trait::async_trait;
use tfplugin::{Draft, Result, Schema};

use crate::kubernetes::{CONFIG_MAP, Kind, Snapshot};
use crate::lifecycle::{Context, Definition, Found, Ownership, Readiness, Reading, Resource, Write};

const ETCD: Kind = Kind::new("operator.openshift.io/v1", "Etcd", "etcds").cluster_wide();

/// Waits until the control plane runs by itself, so that the bootstrap host can go. It also waits for the API server to
/// come up. It changes nothing, and once it has finished it never contacts the cluster again.
#[derive(Clone, Debug, Schema)]
pub struct Bootstrap {}

impl Definition for Bootstrap {
    const TYPE: &'static str = "upi_bootstrap";
    const TIMEOUT: Duration = Duration::from_mins(75);
    type Outputs = ();
}

#[async_trait]
impl Resource for Bootstrap {
    type Live = ();

    fn id(&self, (): &()) -> String {
        "bootstrap".to_owned()
    }

    async fn home(&self, _: &Context) -> Result<Option<String>> {
        Ok(None)
    }

    async fn observe(&self, _: &Ownership, _: &Context) -> Result<()> {
        Ok(())
    }

    fn find(&self, (): &()) -> Found {
        Found::Unowned
    }

    fn read(&self, (): &(), _: &mut Reading<Self>) {}

    fn outputs(&self, (): &()) -> Draft<()> {
        Draft::default()
    }

    async fn write(&self, _: Write<'_, Self>, _: &Context) -> Result<()> {
        Ok(())
    }

    async fn finish(&self, (): &mut (), _: &Ownership, cx: &Context) -> Result<()> {
        cx.kubernetes()?.connection.expect_late_start();
        cx.operation.waiting_for("The API server has not answered yet. Boot the bootstrap and control-plane hosts.");
        let (milestone, etcd) = (CONFIG_MAP.key("kube-system", "bootstrap"), ETCD.named("cluster"));
        let judge = |live: &Snapshot| {
            let status = live.get(&milestone).and_then(|milestone| milestone.text("data.status"));
            // Older releases have no such condition.
            match live.get(&etcd).and_then(|etcd| etcd.condition("EtcdBootstrapMemberRemoved")) {
                _ if status != Some("complete") => Readiness::Pending(format!(
                    "The API server is up, and {milestone} does not say \"complete\" yet. `journalctl -u bootkube` on \
                     the bootstrap host shows what it waits for."
                )),
                Some(removed) if !removed.is_true() => {
                    Readiness::Pending(format!("etcd still counts on the bootstrap host: {etcd} has {removed}"))
                }
                _ => Readiness::Ready,
            }
        };
        cx.watch(vec![milestone.clone().into(), etcd.clone().into()])?.until(judge).await.map(drop)
    }

    async fn delete(&self, (): (), _: &Ownership, _: &Context) -> Result<()> {
        Ok(())
    }
}
