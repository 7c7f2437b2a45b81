//! Waiting for the rollouts that a cluster's own attributes cause, such as a new proxy.
//!
//! Such a change leaves the NodePools' generations alone, so their conditions cannot show that it has arrived. The
//! operator instead puts a hash of each pool's configuration into the pool's Cluster API object when a rollout begins, and
//! into an annotation of the NodePool when it ends.

use std::time::Duration;

use engine::kubernetes::{Key, Kind, Object, Query, Snapshot};
use engine::{Context, KubeResource, Readiness, marks};
use schema::{Diagnostic, Result};

use super::{HostedCluster, control_plane_namespace, readiness, upgrade};

const MACHINE_DEPLOYMENT: Kind = Kind::new("cluster.x-k8s.io/v1beta1", "MachineDeployment", "machinedeployments");
const MACHINE_SET: Kind = Kind::new("cluster.x-k8s.io/v1beta1", "MachineSet", "machinesets");
const COMPLETED_HASH: &str = "hypershift.openshift.io/nodePoolCurrentConfigVersion";

/// The longest that a rollout may take to begin. Nothing acknowledges a change that rolls no node after all, such as
/// another Secret with the same SSH key, so the wait for a beginning must end by itself.
const TIME_TO_BEGIN: Duration = Duration::from_mins(2);

/// The pools that an update may roll.
pub struct NodeRollouts {
    /// Each NodePool, with its Cluster API object as it was before the update.
    pools: Vec<(Key, Object)>,
    /// Whether this update starts rollouts. Otherwise it resumes one that may have.
    starts_any: bool,
}

impl NodeRollouts {
    /// Looks at the pools before `current` is changed to `wanted`. `None` if there is nothing to wait for.
    pub async fn expect(
        wanted: &HostedCluster,
        current: &HostedCluster,
        live: &Snapshot,
        cx: &Context,
    ) -> Result<Option<Self>> {
        let starts_any = !upgrade::node_inputs_changed(current, wanted).is_empty();
        let resumes = live.get(&wanted.key()).is_some_and(|main| main.annotation(marks::UPDATING).is_some());
        let has_nodes = |pool: &&Object| pool.number("status.replicas").unwrap_or(0) > 0;
        let staying = wanted.pools().filter(|(_, pool)| pool.spec.size().1 > 0);
        // Under `OnDelete`, a node is replaced only when somebody deletes it.
        let rolls_by_itself = |pool: &&Object| pool.at("spec.management.replace.strategy") != "OnDelete";
        let pools: Vec<_> =
            staying.filter_map(|(key, _)| live.get(&key)).filter(has_nodes).filter(rolls_by_itself).collect();
        if !(starts_any || resumes) || pools.is_empty() || !readiness::awaits_pools(wanted) {
            return Ok(None);
        }
        let namespace = control_plane_namespace(&wanted.key());
        let machines_of = |pool: &Object| {
            let is_in_place = pool.at("spec.management.upgradeType") == "InPlace";
            (if is_in_place { MACHINE_SET } else { MACHINE_DEPLOYMENT }).key(&namespace, &pool.key.name)
        };
        let found = cx.kubernetes()?.snapshot_for_check(pools.iter().map(|pool| machines_of(pool).into())).await?;
        if !found.hidden.is_empty() {
            cx.report(starts_any.then(|| cannot_watch(&namespace)));
            return Ok(None);
        }
        let pools =
            pools.iter().filter_map(|pool| Some((pool.key.clone(), found.visible.get(&machines_of(pool))?.clone())));
        Ok(Some(Self { pools: pools.collect(), starts_any }).filter(|rollouts| !rollouts.pools.is_empty()))
    }

    /// Waits until each pool has rolled out `cluster`, which has been written.
    pub async fn finish(&self, cluster: &HostedCluster, cx: &Context) -> Result<()> {
        let machines = || self.pools.iter().map(|(_, before)| Query::from(before.key.clone()));
        if self.starts_any {
            let waiter = cx.watch(machines().collect())?.grace_at_most(TIME_TO_BEGIN);
            waiter.lasting_failure(|live| self.have_begun(live)).await?;
        }
        let own = cluster.pools().map(|(key, _)| key).chain([cluster.key()]).map(Query::from);
        let judge = |live: &Snapshot| {
            let main = live.get(&cluster.key());
            let gone = || Readiness::Failed(format!("{} has been deleted.", cluster.key()));
            [main.map_or_else(gone, |main| readiness::of(cluster, main, live)), self.have_ended(live)]
                .into_iter()
                .collect()
        };
        cx.watch(own.chain(machines()).collect())?.until(judge).await.map(drop)
    }

    fn have_begun(&self, live: &Snapshot) -> Readiness {
        let idle =
            self.pools.iter().find(|(_, before)| live.get(&before.key).map(target_hash) == Some(target_hash(before)));
        idle.map_or(Readiness::Ready, |(pool, _)| {
            Readiness::Failed(format!("{pool} has not begun to roll its nodes yet."))
        })
    }

    fn have_ended(&self, live: &Snapshot) -> Readiness {
        let verdicts = self.pools.iter().map(|(pool, machines)| {
            let target = live.get(&machines.key).and_then(target_hash);
            let completed = live.get(pool).and_then(|pool| pool.annotation(COMPLETED_HASH));
            match target {
                Some(target) if completed != Some(target) => {
                    Readiness::Pending(format!("{pool} is rolling the cluster's new settings out to its nodes."))
                }
                _ => Readiness::Ready,
            }
        });
        verdicts.collect()
    }
}

/// The hash that a pool is being brought to. It ends the name of the machines' Secret, `user-data-<pool>-<hash>`.
fn target_hash(machines: &Object) -> Option<&str> {
    machines.text("spec.template.spec.bootstrap.dataSecretName")?.rsplit('-').next()
}

fn cannot_watch(namespace: &str) -> Diagnostic {
    let detail = format!(
        "This change rolls the cluster's nodes, and the apply may return before that is done. To wait for it, the \
         provider needs get, list and watch on machinedeployments and machinesets of cluster.x-k8s.io in {namespace}."
    );
    Diagnostic::warning("The rollout of the nodes cannot be watched", detail)
}
