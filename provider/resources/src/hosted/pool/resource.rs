//! `hcp_node_pool`.

use std::time::Duration;

use async_trait::async_trait;
use engine::kubernetes::{Key, Object, Snapshot, mapping};
use engine::values::{ArmId, DnsLabel, ObjectName, ReleaseImage};
use engine::{
    Context, Definition, Desired, KubeResource, MainObject, Metadata, Protection, Readiness, Reading, Steps, Successor,
    Type,
};
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Result, Schema, Text};
use serde_json::Value as Json;

use super::{ClusterFacts, PoolSpec, changes};
use crate::hosted::history::{Baseline, Rollout};
use crate::hosted::{HOSTED_CLUSTER, INFRA_LABEL, NODE_POOL, Platform, extra_spec, versions};

/// A node pool of a hosted cluster that another module owns. For a cluster's own pools, use its `node_pool` blocks.
#[derive(Clone, Debug, Schema)]
#[schema(check = suits_stated_platform)]
pub struct NodePool {
    /// The name of the NodePool.
    #[schema(identity, max = 63)]
    name: ObjectName,
    /// The namespace of the cluster.
    #[schema(identity, default = "clusters")]
    namespace: DnsLabel,
    /// The name of the cluster.
    #[schema(immutable, at = "spec.clusterName")]
    cluster_name: DnsLabel,
    /// The nodes' release: no newer than the control plane's, and at most three minor versions older.
    /// If the cluster is being upgraded, a change here waits until that is complete.
    #[schema(at = "spec.release.image")]
    release_image: ReleaseImage,
    /// What the nodes run on. By default it is read from the cluster.
    #[schema(immutable, computed, at = "spec.platform.type")]
    platform: Option<Platform>,
    /// The subnet of an Azure cluster, which is the default of `azure.subnet_id`. Leave it out, and it is read from the
    /// cluster.
    #[schema(immutable, local, computed)]
    cluster_subnet_id: Option<ArmId>,
    #[schema(flatten)]
    spec: PoolSpec,
    /// Whether an apply waits for the nodes.
    #[schema(local, default = true)]
    wait: bool,
    #[schema(flatten)]
    metadata: Metadata,
}

#[derive(Debug, Schema)]
pub struct Status {
    /// The version that all of the nodes run.
    #[schema(follows(release_image, drift), at = "status.version")]
    version: Option<String>,
}

/// Checks the pool against `platform`, if that is given. Otherwise the preflight does, once it has read the cluster's.
fn suits_stated_platform(config: &Draft<NodePool>) -> Diagnostics {
    let platform = config.get(NodePool::PLATFORM).flatten();
    platform.map(|platform| PoolSpec::check(&config.part(NodePool::SPEC), platform, None)).unwrap_or_default()
}

impl NodePool {
    fn cluster_key(&self) -> Key {
        HOSTED_CLUSTER.key(&self.namespace, &self.cluster_name)
    }

    fn cluster_facts(&self) -> ClusterFacts<'_> {
        ClusterFacts { platform: self.platform, subnet_id: self.cluster_subnet_id.as_ref() }
    }

    /// The cluster, once it exists.
    async fn cluster(&self, cx: &Context) -> Result<Object> {
        let key = self.cluster_key();
        let judge = |live: &Snapshot| live.get(&key).map_or_else(|| self.no_cluster(), |_| Readiness::Ready);
        let live = cx.watch(vec![key.clone().into()])?.until(judge).await?;
        live.get(&key)
            .cloned()
            .ok_or_else(|| Diagnostic::error("No such cluster", key.to_string()).of_kind(ErrorKind::Conflict))
    }

    fn no_cluster(&self) -> Readiness {
        Readiness::Failed(format!("{} does not exist. Check `cluster_name` and `namespace`.", self.cluster_key()))
    }

    /// Waits until the cluster has completed any upgrade that the pool's release depends on.
    async fn await_cluster_upgrade(&self, cx: &Context) -> Result<()> {
        if self.ceiling_below_release(&self.cluster(cx).await?).is_some() {
            let queries = vec![self.cluster_key().into(), NODE_POOL.all().within(&self.namespace)];
            cx.watch(queries)?.until(|live| self.may_take_release(live)).await?;
        }
        Ok(())
    }

    /// Whether the pool may be given its release yet. `live` has the cluster, and the pools of its namespace.
    pub fn may_take_release(&self, live: &Snapshot) -> Readiness {
        let key = self.cluster_key();
        let Some(cluster) = live.get(&key) else { return self.no_cluster() };
        let Some(ceiling) = self.ceiling_below_release(cluster) else { return Readiness::Ready };
        let mut pools = live.all(NODE_POOL).filter(|pool| pool.text("spec.clusterName") == Some(&self.cluster_name));
        let may_have_nodes =
            |pool: &Object| pool.number("spec.replicas").or(pool.number("spec.autoScaling.max")).unwrap_or(0) > 0;
        if pools.any(may_have_nodes) {
            return Readiness::Pending(format!("{key} must complete its upgrade before the pool can follow."));
        }
        // Without nodes the upgrade never completes. Until it does, the operator accepts a later patch version only.
        let own = self.release_image.version().or_else(|| intended_version(cluster));
        match own.zip(ceiling.version()) {
            Some((own, ceiling)) if versions::is_later_minor(&own, &ceiling) => Readiness::Failed(format!(
                "{key} has no nodes, so it cannot complete its upgrade, and until then the operator refuses a pool at \
                 {own}. Give one of its pools a node at {ceiling}, or keep this pool's `release_image` until one has."
            )),
            _ => Readiness::Ready,
        }
    }

    /// The newest release that the cluster's pools may run for now, if this pool's release is newer than that.
    fn ceiling_below_release<'a>(&self, cluster: &'a Object) -> Option<Rollout<'a>> {
        let release = ReleaseImage::parse(cluster.text("spec.release.image")?).ok()?;
        let ceiling = Rollout::pool_ceiling(cluster, &release, Baseline::noted(cluster).as_ref())?;
        ceiling.holds_back(&self.release_image, &release).then_some(ceiling)
    }

    /// The first step of an update that both grows and upgrades the pool: the new size, at the present release. The
    /// pool's upgrade waits for the cluster's, and that may need the new nodes to complete.
    pub fn grown_first(&self, current: &Self) -> Option<Self> {
        let grows = self.spec.size().0 > current.spec.size().0 || self.spec.size().1 > current.spec.size().1;
        (grows && self.release_image != current.release_image).then(|| {
            let mut step = Self { wait: false, ..current.clone() };
            (step.spec.replicas, step.spec.autoscaling) = (self.spec.replicas, self.spec.autoscaling.clone());
            step
        })
    }
}

fn intended_version(cluster: &Object) -> Option<semver::Version> {
    ReleaseImage::parse(cluster.text("spec.release.image")?)
        .ok()?
        .version()
        .or_else(|| Rollout::newest(cluster)?.version())
}

#[async_trait]
impl Definition for NodePool {
    const TYPE: Type<Self> =
        Type { protection: Protection::OnRequest, timeout: Duration::from_mins(60), ..Type::named("hcp_node_pool") };
    type Outputs = Status;

    async fn fill_defaults(&mut self, cx: &Context) -> Result<()> {
        let cluster = self.cluster(cx).await?;
        let platform = Platform::of(&cluster)
            .map_err(|why| Diagnostic::error("Unsupported platform", why).of_kind(ErrorKind::Invalid))?;
        self.platform.get_or_insert(platform);
        self.spec.upgrade_type.get_or_insert(platform.into());
        let subnet = cluster.text("spec.platform.azure.subnetID").and_then(|id| ArmId::parse(id).ok());
        self.cluster_subnet_id = self.cluster_subnet_id.take().or(subnet);
        let key = self.key();
        changes::keep_size(&mut self.spec, &key, cx).await
    }

    fn validate_update(&self, _: &Draft<Status>, next: &Draft<Self>) -> Diagnostics {
        let upgraded =
            next.get(Self::RELEASE_IMAGE).is_some_and(|release| versions::rolls_nodes(&self.release_image, &release));
        self.spec
            .warn_of_rollout(
                &next.part(Self::SPEC),
                self.cluster_facts(),
                &self.name,
                upgraded.then_some("release_image").as_slice(),
            )
            .into()
    }

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let cluster = if cx.is_planning() {
            cx.kubernetes()?.list_for_check(&self.cluster_key().into()).await?.and_then(|mut found| found.pop())
        } else {
            Some(self.cluster(cx).await?)
        };
        let mut found = Diagnostics::default();
        let Some(cluster) = cluster else { return Ok(found) };
        if let Ok(platform) = Platform::of(&cluster) {
            found.add(PoolSpec::check(&(&self.spec).into(), platform, None));
            if platform == Platform::Azure {
                found.add(self.spec.require_azure_image(prior.map(|prior| &prior.spec), &self.release_image));
            }
            let other = self.platform.is_some_and(|own| own != platform);
            found.add(
                other.then(|| Diagnostic::invalid(format!("{} runs on {platform}.", cluster.key)).at(Self::PLATFORM)),
            );
        }
        // If the same apply upgrades the cluster, its new release counts.
        let planned = cx.planned_objects(HOSTED_CLUSTER).into_iter().find(|planned| planned.key == cluster.key);
        if let Some((own, control_plane)) =
            self.release_image.version().zip(intended_version(planned.as_ref().unwrap_or(&cluster)))
        {
            let ahead = versions::check_not_ahead(&own, &control_plane)
                .err()
                .map(|why| cx.error_at_apply("Unsupported version skew", why).of_kind(ErrorKind::Invalid));
            let behind = versions::check_not_far_behind(&own, &control_plane).err().map(Diagnostic::invalid);
            found.add(ahead.or(behind).map(|problem| problem.at(Self::RELEASE_IMAGE)));
        }
        if let Some(prior) = prior {
            let (before, after) = ((&prior.spec, &prior.release_image), (&self.spec, &self.release_image));
            found.add(changes::check(&self.key(), before, after, cx).await?);
        }
        // An update waits in `before_update` instead, once it has written a new size.
        if prior.is_none() && !cx.is_planning() && !found.has_errors() {
            self.await_cluster_upgrade(cx).await?;
        }
        Ok(found)
    }

    async fn losses(&self, successor: Successor<'_, Self>, cx: &Context) -> Result<Vec<String>> {
        let Successor::Replacement = successor else { return Ok(Vec::new()) };
        let live = changes::look_up(&self.key(), cx).await.ok().flatten();
        let nodes = live.map_or(self.spec.size().1, |pool| changes::nodes(&pool));
        Ok(Vec::from_iter(changes::as_loss(&self.key(), nodes)))
    }
}

#[async_trait]
impl KubeResource for NodePool {
    const MAIN: MainObject<Self> = MainObject {
        is_listed: true,
        operator_keys: &[
            "hypershift.openshift.io/nodePool*",
            "hypershift.openshift.io/canonical-data-plane-images",
            INFRA_LABEL,
        ],
        check_importable: |main| Platform::of(main).map(drop),
        ..MainObject::of(NODE_POOL)
    };

    fn render(&self) -> Json {
        let mut object = self.spec.render(mapping::render(self), self.cluster_facts());
        // This comes last, so that `tuning_configs` replaces a list that an import has put into `extra_spec`.
        self.spec.node_config.render(&mut object, &self.name);
        object
    }

    fn parts(&self, live: &Snapshot) -> Vec<Desired> {
        self.spec.parts(&self.key(), live)
    }

    fn read(reading: &mut Reading<Self>, prior: Option<&Self>, pool: &Object, live: &Snapshot) {
        let cluster = prior.map_or(ClusterFacts { platform: None, subnet_id: None }, Self::cluster_facts);
        reading.inputs.set_raw(
            Self::SPEC,
            PoolSpec::read(reading.inputs.part(Self::SPEC), prior.map(|prior| &prior.spec), pool, cluster, live),
        );
        if prior.is_none() {
            let mut spec = reading.inputs.part(Self::SPEC);
            spec.set(PoolSpec::EXTRA_SPEC, extra_spec::import(&reading.inputs, pool));
            reading.inputs.set_raw(Self::SPEC, spec);
        }
    }

    fn readiness(&self, pool: &Object, _: &Snapshot) -> Readiness {
        if self.wait { super::readiness(pool) } else { Readiness::Ready }
    }

    async fn before_update(&self, steps: &mut Steps<'_, Self>, cx: &Context) -> Result<()> {
        if let Some(grown) = self.grown_first(steps.current()) {
            steps.pass_through(grown, cx).await?;
        }
        if self.release_image != steps.current().release_image {
            self.await_cluster_upgrade(cx).await?;
        }
        Ok(())
    }
}
