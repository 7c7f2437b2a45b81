//! Node pools: what a cluster's `node_pool` block and `hcp_node_pool` share.

mod azure;
mod block;
pub mod changes;
mod kubevirt;
mod limits;
mod node_config;
mod readiness;
mod resource;

use azure::AzureMachines;
pub use block::{PoolBlock, PoolBlocks};
use engine::Desired;
use engine::kubernetes::{Key, Object, Snapshot, mapping};
use engine::values::{ArmId, Document, GoDuration, Labels, ReleaseImage, Taint, find, put};
use kubevirt::KubeVirtMachines;
use limits::Limits;
pub use node_config::NodeConfig;
pub use readiness::readiness;
pub use resource::NodePool;
use schema::{Choice, Diagnostic, Diagnostics, Draft, ErrorKind, Schema, Severity, Value};
use serde_json::{Value as Json, json};

use super::{Platform, extra_spec, releases};
use crate::architecture::Architecture;

#[derive(Clone, Debug, Schema)]
#[schema(at_most_one_of(replicas, autoscaling), check = check_extra_spec)]
pub struct PoolSpec {
    /// How many nodes. Without this or `autoscaling`, a new pool has none, and a pool that exists keeps those that it has.
    #[schema(exact, sticky, max = 10_000, at = "spec.replicas")]
    pub replicas: Option<u32>,
    /// Let the cluster autoscaler choose how many nodes.
    #[schema(block, exact, at = "spec.autoScaling")]
    pub autoscaling: Option<Autoscaling>,
    /// The nodes' processor architecture: `arm64` on Azure and agents, `ppc64le` on agents, `s390x` on KubeVirt.
    #[schema(immutable, default = "amd64", at = "spec.arch", since = releases::ARCH)]
    arch: Architecture,
    /// Replace nodes that stay unhealthy.
    #[schema(default = false, at = "spec.management.autoRepair")]
    auto_repair: bool,
    /// How a new release or configuration reaches the nodes. By default `InPlace` for agents, and otherwise `Replace`.
    #[schema(immutable, computed, at = "spec.management.upgradeType")]
    pub upgrade_type: Option<UpgradeType>,
    /// How long a node may drain before it is removed anyway. `0s` is no limit.
    #[schema(default = "0s", at = "spec.nodeDrainTimeout")]
    drain_timeout: GoDuration,
    /// How long a drained node's volumes may take to detach before the node is removed anyway. By default, no limit.
    #[schema(at = "spec.nodeVolumeDetachTimeout", since = releases::VOLUME_DETACH_TIMEOUT)]
    volume_detach_timeout: Option<GoDuration>,
    #[schema(flatten)]
    limits: Limits,
    /// Labels of the nodes.
    #[schema(at = "spec.nodeLabels")]
    node_labels: Labels,
    #[schema(flatten)]
    pub node_config: NodeConfig,
    /// A taint of the nodes.
    #[schema(block, max = 50, at = "spec.taints")]
    taint: Vec<Taint>,
    /// The virtual machines, in a KubeVirt cluster. A change replaces every node of a `Replace` pool, and reaches only
    /// the new nodes of an `InPlace` pool.
    #[schema(block, at = "spec.platform.kubevirt")]
    pub kubevirt: KubeVirtMachines,
    /// The virtual machines, in an Azure cluster. A change replaces every node of a `Replace` pool, and reaches only
    /// the new nodes of an `InPlace` pool.
    #[schema(block, at = "spec.platform.azure", since = releases::AZURE_MACHINES)]
    azure: AzureMachines,
    /// The hosts, in an agent cluster.
    #[schema(block, at = "spec.platform.agent")]
    agent: AgentMachines,
    /// JSON or YAML that is merged into the NodePool's `spec`, for what has no attribute.
    #[schema(by_key)]
    extra_spec: Option<Document>,
}

#[derive(Clone, Debug, Schema)]
pub struct Autoscaling {
    /// The fewest nodes. Only an Azure pool can have 0.
    #[schema(at = "min", check = not_above(max), since = releases::AUTOSCALING_MIN)]
    min: u32,
    /// The most nodes.
    #[schema(min = 1, max = 10_000, at = "max")]
    max: u32,
}

fn check_extra_spec(spec: &Draft<PoolSpec>) -> Option<Diagnostic> {
    let extra = spec.get(PoolSpec::EXTRA_SPEC)??;
    let by_code = [("tuning_configs", "tuningConfig"), ("max_unavailable", "management.inPlace.maxUnavailable")];
    let problem = extra_spec::check(NodePool::block(), spec.value(), &extra, &by_code).err()?;
    Some(Diagnostic::invalid(problem).at(PoolSpec::EXTRA_SPEC))
}

fn not_above(min: &u32, max: &u32) -> Result<(), String> {
    if min > max { Err(format!("`min` is {min}, which is above `max`, {max}.")) } else { Ok(()) }
}

#[derive(Clone, Debug, Schema)]
struct AgentMachines {
    /// The labels of the Agents that may join the pool. By default, any in the cluster's agent namespace.
    #[schema(at = "agentLabelSelector.matchLabels")]
    label_selector: Labels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum UpgradeType {
    Replace,
    InPlace,
}

impl From<Platform> for UpgradeType {
    fn from(platform: Platform) -> Self {
        if platform == Platform::Agent { Self::InPlace } else { Self::Replace }
    }
}

/// The facts about its cluster that a pool is rendered with.
#[derive(Clone, Copy)]
pub struct ClusterFacts<'a> {
    pub platform: Option<Platform>,
    pub subnet_id: Option<&'a ArmId>,
}

impl PoolSpec {
    /// The fewest and the most nodes that it asks for.
    pub fn size(&self) -> (u32, u32) {
        let fixed = self.replicas.unwrap_or(0);
        self.autoscaling.as_ref().map_or((fixed, fixed), |range| (range.min, range.max))
    }

    /// The ConfigMaps of the NodePool `pool`.
    pub fn parts(&self, pool: &Key, live: &Snapshot) -> Vec<Desired> {
        self.node_config.parts(pool, self.extra_spec.as_ref(), live)
    }

    pub fn is_sized(&self) -> bool {
        self.replicas.is_some() || self.autoscaling.is_some()
    }

    /// Completes the NodePool `object`, which so far has only the fields with an `at` path.
    pub fn render(&self, mut object: Json, cluster: ClusterFacts) -> Json {
        let cluster = ClusterFacts { platform: cluster.platform.or_else(|| self.implied_platform()), ..cluster };
        for other in Platform::ALL.into_iter().filter(|platform| Some(*platform) != cluster.platform) {
            put(&mut object, "spec.platform", json!({ other.block(): null }));
        }
        let machines = match cluster.platform {
            Some(Platform::KubeVirt) => KubeVirtMachines::constants(),
            Some(Platform::Azure) => self.azure.defaults(self.arch, cluster.subnet_id),
            Some(Platform::Agent) | None => json!({}),
        };
        if let Some(platform) = cluster.platform {
            put(&mut object, "spec.platform", json!({ "type": platform.to_string(), platform.block(): machines }));
        }
        self.limits.render(&mut object, self.upgrade_type.or(cluster.platform.map(Into::into)));
        let replicas = self.autoscaling.is_none().then_some(self.size().0);
        put(&mut object, "spec.replicas", json!(replicas));
        extra_spec::merge(&mut object, self.extra_spec.as_ref());
        object
    }

    /// The platform whose block is filled in. A plan goes by this until the apply has read the cluster's.
    fn implied_platform(&self) -> Option<Platform> {
        let spec = Draft::from(self);
        Platform::ALL.into_iter().find(|platform| Self::states_machines(&spec, *platform))
    }

    fn states_machines(spec: &Draft<Self>, platform: Platform) -> bool {
        let value = spec.value().get(platform.block());
        value.is_known() && Self::block().field(platform.block()).is_some_and(|field| !field.same(value, &Value::Null))
    }

    /// Corrects `seen`, which has been read by the `at` paths, so that what `render` filled in does not show as an
    /// input.
    pub fn read(
        mut seen: Draft<Self>,
        prior: Option<&Self>,
        pool: &Object,
        cluster: ClusterFacts,
        live: &Snapshot,
    ) -> Draft<Self> {
        seen.set(Self::LIMITS, Limits::read(prior.map(|prior| &prior.limits), pool));
        if let Some(prior) = prior {
            seen.set_raw(Self::NODE_CONFIG, prior.node_config.read(seen.part(Self::NODE_CONFIG), pool, live));
        }
        // The operator writes `0s` for a timeout that is not set.
        if pool.at("spec.nodeVolumeDetachTimeout") == "0s" && prior.is_none_or(|it| it.volume_detach_timeout.is_none())
        {
            seen.set(Self::VOLUME_DETACH_TIMEOUT, None);
        }
        if pool.number("spec.replicas") == Some(0) && prior.is_some_and(|prior| !prior.is_sized()) {
            seen.set(Self::REPLICAS, None);
        }
        let arch = seen.get(Self::ARCH).unwrap_or(Architecture::Amd64);
        let azure =
            AzureMachines::read(seen.part(Self::AZURE), prior.map(|prior| &prior.azure), arch, cluster.subnet_id);
        seen.set_raw(Self::AZURE, azure);
        seen.set(Self::EXTRA_SPEC, extra_spec::read(prior.and_then(|prior| prior.extra_spec.as_ref()), pool));
        seen
    }

    /// Checks that `platform` can run the pool. Inputs that are not known yet pass.
    pub fn check(spec: &Draft<Self>, platform: Platform, release: Option<&ReleaseImage>) -> Diagnostics {
        let mut found = Diagnostics::default();
        for other in Platform::ALL.into_iter().filter(|other| *other != platform) {
            let stated = Self::states_machines(spec, other);
            found.add(
                stated.then(|| {
                    Diagnostic::invalid(format!("does not apply to a cluster on {platform}.")).at(other.block())
                }),
            );
        }
        let unsupported = spec.get(Self::ARCH).filter(|arch| match arch {
            Architecture::Arm64 => platform == Platform::KubeVirt,
            Architecture::S390x => platform != Platform::KubeVirt,
            Architecture::Ppc64le => platform != Platform::Agent,
            Architecture::Amd64 => false,
        });
        found.add(
            unsupported.map(|arch| Diagnostic::invalid(format!("{platform} pools cannot be {arch}.")).at(Self::ARCH)),
        );
        if platform != Platform::Azure && spec.get(Self::AUTOSCALING).flatten().is_some_and(|range| range.min == 0) {
            let detail = format!("must be at least 1: a {platform} pool cannot scale up from zero.");
            found.add(Diagnostic::invalid(detail).at(Autoscaling::MIN).at(Self::AUTOSCALING));
        }
        let upgrade_type = spec.get(Self::UPGRADE_TYPE).map(|stated| stated.unwrap_or(platform.into()));
        found.add(upgrade_type.and_then(|upgrade_type| Limits::check(&spec.part(Self::LIMITS), upgrade_type)));
        let may_need_image =
            platform == Platform::Azure && !has_image_id(spec.get(Self::EXTRA_SPEC).flatten().as_ref());
        if let Some(azure) = spec.get(Self::AZURE).filter(|_| may_need_image) {
            found.add(azure.check_image(release).map(|problem| problem.at(Self::AZURE)));
        }
        found
    }

    /// Refuses an Azure pool that is new, or gives up its image, if its release names none. The operator would make no
    /// node for it, and report no cause.
    pub fn require_azure_image(&self, prior: Option<&Self>, release: &ReleaseImage) -> Option<Diagnostic> {
        let keeps_imported_image = prior.is_some_and(|prior| !prior.azure.names_an_image());
        if keeps_imported_image || has_image_id(self.extra_spec.as_ref()) {
            return None;
        }
        let problem = self.azure.check_image(Some(release))?;
        Some(Diagnostic { severity: Severity::Error, kind: ErrorKind::Invalid, ..problem }.at(Self::AZURE))
    }

    /// Warns if the change to `next` rolls every node, or changes the machines' settings and leaves the present nodes
    /// as they are. `also` names the changed attributes outside these settings that roll the nodes.
    pub fn warn_of_rollout(
        &self,
        next: &Draft<Self>,
        cluster: ClusterFacts,
        name: &str,
        also: &[&str],
    ) -> Option<Diagnostic> {
        let current = Value::from(Draft::from(self));
        let machines = |spec: &Self| find(&spec.render(mapping::render(spec), cluster), "spec.platform").clone();
        // A default that is written out changes no machine.
        let same_machines = next.complete().is_ok_and(|next| machines(&next) == machines(self));
        let changes = |name: &&str| {
            let wanted = next.value().get(name);
            wanted.is_known() && Self::block().field(name).is_some_and(|field| !field.same(current.get(name), wanted))
        };
        let machine_block =
            [Self::KUBEVIRT.name(), Self::AZURE.name()].into_iter().filter(|_| !same_machines).find(changes);
        // For an InPlace pool, the operator only changes the template from which it makes further machines.
        let (fate, replaced_block, kept_block) = match self.upgrade_type {
            Some(UpgradeType::InPlace) => ("drained and rebooted", None, machine_block),
            _ => ("replaced", machine_block, None),
        };
        let configuration = self.node_config.causes_of_rollout(&next.part(Self::NODE_CONFIG));
        let causes: Vec<_> = configuration.into_iter().chain(replaced_block).chain(also.iter().copied()).collect();
        let rolled = (!causes.is_empty()).then(|| {
            let causes = causes.join("`, `");
            format!("Every node of the pool {name} will be {fate} in turn, because of the change to `{causes}`.")
        });
        let kept = kept_block.map(|block| {
            format!(
                "The pool {name} upgrades in place, so the change to `{block}` reaches only machines that are made \
                 from now on. To change them all, move to a new pool."
            )
        });
        let summary = match (&rolled, &kept) {
            _ if self.size().1 == 0 => return None,
            (Some(_), _) => format!("This change rolls every node of {name}"),
            (None, Some(_)) => format!("The nodes of {name} keep their machines"),
            (None, None) => return None,
        };
        Some(Diagnostic::warning(summary, Vec::from_iter(rolled.into_iter().chain(kept)).join(" ")))
    }
}

/// Whether `extra_spec` names an Azure image of the user's own.
fn has_image_id(extra_spec: Option<&Document>) -> bool {
    let platform = extra_spec.and_then(|extra| extra.0.get("platform"));
    platform.is_some_and(|platform| !find(platform, "azure.image.imageID").is_null())
}
