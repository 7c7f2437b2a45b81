//! `upi_bootstrap`.

use std::time::Duration;

use async_trait::async_trait;
use engine::kubernetes::{CONFIG_MAP, Key, Kind, Snapshot};
use engine::{Context, Definition, Readiness, Type, WaitResource};
use schema::{Result, Schema};

const ETCD: Kind = Kind::new("operator.openshift.io/v1", "Etcd", "etcds").cluster_wide();

/// Waits until the control plane runs by itself and etcd has removed its bootstrap member, so that the bootstrap host
/// can go. It also waits for the API server to come up. It changes nothing, and once it has finished it never contacts
/// the cluster again.
#[derive(Clone, Debug, Schema)]
pub struct Bootstrap {}

fn milestone_key() -> Key {
    CONFIG_MAP.key("kube-system", "bootstrap")
}

fn etcd_key() -> Key {
    ETCD.named("cluster")
}

/// The ConfigMap says "complete" before etcd has removed the bootstrap member. Powering the bootstrap host off in
/// between can cost etcd its quorum, so both are awaited.
fn readiness(live: &Snapshot) -> Readiness {
    let (milestone, etcd) = (milestone_key(), etcd_key());
    if live.get(&milestone).and_then(|milestone| milestone.text("data.status")) != Some("complete") {
        return Readiness::Pending(format!(
            "The API server is up, and {milestone} does not say \"complete\" yet. `journalctl -u bootkube` on the \
             bootstrap host shows what it waits for."
        ));
    }
    let condition = |name| live.get(&etcd).and_then(|etcd| etcd.condition(name));
    // This condition is absent until the member is removed. It is never False.
    let is_removed = condition("EtcdBootstrapMemberRemoved").is_some_and(|removed| removed.is_true());
    // Releases before 4.15 report the removal only in this reason.
    let running = condition("EtcdRunningInCluster");
    if is_removed || running.is_some_and(|running| running.reason() == "BootstrapAlreadyRemoved") {
        return Readiness::Ready;
    }
    let mut reason = format!("{etcd} has not removed the bootstrap host from etcd yet, so keep that host running.");
    let trouble = condition("BootstrapTeardownDegraded").filter(|degraded| degraded.is_true());
    reason.extend(running.into_iter().chain(trouble).map(|condition| format!("\n  {condition}")));
    Readiness::Pending(reason)
}

impl Definition for Bootstrap {
    const TYPE: Type<Self> = Type { timeout: Duration::from_mins(75), ..Type::named("upi_bootstrap") };
    type Outputs = ();
}

#[async_trait]
impl WaitResource for Bootstrap {
    fn id(&self) -> String {
        "bootstrap".to_owned()
    }

    async fn wait(&self, _: &mut Snapshot, _: bool, cx: &Context) -> Result<()> {
        cx.kubernetes()?.connection.expect_late_start();
        cx.operation.waiting_for("The API server has not answered yet. Boot the bootstrap and control-plane hosts.");
        cx.watch(vec![milestone_key().into(), etcd_key().into()])?.until(readiness).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use engine::kubernetes::Object;

    fn verdict(milestone: &str, conditions: &[(&str, &str, &str)]) -> Readiness {
        let conditions = Vec::from_iter(
            conditions.iter().map(|(name, status, reason)| json!({ "type": name, "status": status, "reason": reason })),
        );
        let etcd = json!({ "metadata": { "name": "cluster" }, "status": { "conditions": conditions } });
        let milestone =
            json!({ "metadata": { "namespace": "kube-system", "name": "bootstrap" }, "data": { "status": milestone } });
        readiness(&[Object::new(ETCD, etcd), Object::new(CONFIG_MAP, milestone)].into_iter().collect())
    }

    #[test]
    fn the_bootstrap_host_is_released_only_once_etcd_has_removed_it() {
        let too_few = ("EtcdRunningInCluster", "False", "NotEnoughEtcdMembers");
        let enough = ("EtcdRunningInCluster", "True", "EnoughEtcdMembers");
        let removed = ("EtcdBootstrapMemberRemoved", "True", "BootstrapMemberRemoved");
        let removed_in_4_14 = ("EtcdRunningInCluster", "True", "BootstrapAlreadyRemoved");
        for (milestone, conditions, awaited) in [
            ("progressing", &[enough][..], "bootkube"),
            ("complete", &[], "keep that host running"),
            ("complete", &[too_few], "NotEnoughEtcdMembers"),
            ("complete", &[enough], "keep that host running"),
        ] {
            let verdict = verdict(milestone, conditions);
            assert!(matches!(&verdict, Readiness::Pending(why) if why.contains(awaited)), "{verdict:?}");
        }
        assert_eq!(verdict("complete", &[enough, removed]), Readiness::Ready);
        assert_eq!(verdict("complete", &[removed_in_4_14]), Readiness::Ready);
    }
}
