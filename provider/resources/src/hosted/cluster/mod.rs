//! `hcp_hosted_cluster`. This file has its inputs. Its checks, objects and readiness are in the files beside it.

mod agent;
mod azure;
mod certificates;
mod checks;
mod failures;
mod identity;
mod kubevirt;
mod node_rollouts;
mod objects;
mod pools;
mod preflight;
mod private_link;
mod proxy;
mod publishing;
mod read;
mod readiness;
mod rollout;
mod secrets;
mod services;
mod settings;
mod status;
mod upgrade;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use async_trait::async_trait;
pub use checks::fits_control_plane_namespace;
use engine::kubernetes::{CONFIG_MAP, Key, Object, SECRET, Snapshot};
use engine::values::{
    CertificateBundle, DnsLabel, Document, DomainName, ObjectName, PullSecret, ReleaseImage, SshPublicKey,
};
use engine::{
    Context, Definition, Desired, KubeResource, MainObject, Metadata, Protection, Readiness, Reading, Steps, Successor,
    Type,
};
pub use failures::blocker;
use node_rollouts::NodeRollouts;
pub use rollout::control_plane_first;
use schema::{Diagnostics, Draft, Result, Schema, Secret};
use serde_json::Value as Json;
use settings::{Autoscaler, Capability, ControlPlane, Etcd, Networking, Pause, WaitFor};
pub use settings::{Availability, disjoint_networks, divides_pod_network, networks_are_disjoint};
use status::Outputs;
pub use status::{Status, awaits_password, control_plane_namespace};

use super::pool::{ClusterFacts, PoolBlock, PoolBlocks, PoolSpec};
use super::{HOSTED_CLUSTER, NODE_POOL, Platform, releases};

/// An OpenShift cluster whose control plane runs as pods in the provider's cluster, with its node pools and Secrets.
/// It makes what `hcp create cluster` makes, with the same defaults.
#[derive(Clone, Debug, Schema)]
#[schema(exactly_one_of(kubevirt, azure, agent), exactly_one_of(pull_secret_wo, pull_secret_name))]
#[schema(at_most_one_of(ssh_public_key, ssh_key_secret_name), check = checks::across_blocks)]
pub struct HostedCluster {
    /// The name of the cluster.
    #[schema(identity, check = fits_control_plane_namespace(namespace))]
    name: DnsLabel,
    /// The namespace of the HostedCluster. It is created if absent, and never deleted.
    #[schema(identity, default = "clusters")]
    namespace: DnsLabel,
    /// The OpenShift release. A change upgrades the control plane, and then the pools that follow it.
    #[schema(at = "spec.release.image")]
    release_image: ReleaseImage,
    /// The update channel, such as `stable-4.20`. It only fills `available_updates`: `release_image` decides what runs.
    #[schema(min = 1, max = 100, at = "spec.channel")]
    channel: Option<String>,
    /// Permit an upgrade that skips a minor version, or a move to an earlier patch version. OpenShift supports neither.
    #[schema(local)]
    allow_unsupported_upgrade: Option<bool>,
    /// The pull secret, as JSON. A new value is noticed by comparing it with the cluster, and is written in place. It
    /// does not reach the nodes that exist: for that, name a new Secret in `pull_secret_name`.
    pull_secret_wo: Option<Secret<PullSecret>>,
    /// The name of an existing Secret that holds the pull secret as `.dockerconfigjson`.
    #[schema(exact, at = "spec.pullSecret.name")]
    pull_secret_name: Option<ObjectName>,
    /// The SSH public key of the nodes' `core` user. A change replaces or reboots every node, one after another.
    ssh_public_key: Option<SshPublicKey>,
    /// The name of an existing Secret that holds the SSH public key as `id_rsa.pub`.
    #[schema(at = "spec.sshKey.name")]
    ssh_key_secret_name: Option<ObjectName>,
    /// The ID that is part of the name of each piece of the cluster's infrastructure. By default it is that of
    /// `azure.infra`, or else the cluster's name with a random suffix.
    #[schema(immutable, computed, at = "spec.infraID")]
    infra_id: Option<DnsLabel>,
    /// The domain under which the cluster is `<name>.<base_domain>`. On KubeVirt, the default is the `apps` domain of
    /// the cluster that runs the machines. On Azure it is that of `azure.infra`, and for agents `example.com`.
    #[schema(immutable, at = "spec.dns.baseDomain")]
    base_domain: Option<DomainName>,
    /// Publish the API server by a Route instead of a load balancer. On Azure, each endpoint also gets a host name in
    /// this domain, such as `api-<name>.<domain>`, which external-dns publishes.
    #[schema(immutable)]
    external_dns_domain: Option<DomainName>,
    /// A further DNS name of the API server, which gets a kubeconfig of its own.
    #[schema(at = "spec.kubeAPIServerDNSName", since = releases::API_DNS_NAME)]
    api_dns_name: Option<DomainName>,
    /// Use only FIPS-validated cryptography.
    #[schema(immutable, default = false, at = "spec.fips")]
    fips: bool,
    /// How many replicas the control plane's components have.
    #[schema(immutable, default = "HighlyAvailable", at = "spec.controllerAvailabilityPolicy")]
    control_plane_availability: Availability,
    /// How many replicas the services on the nodes have, such as the router.
    #[schema(default = "SingleReplica", at = "spec.infrastructureAvailabilityPolicy")]
    infrastructure_availability: Availability,
    /// Mirrors of image repositories. Each key is a repository, and its value lists the mirrors to try. A change
    /// replaces or reboots every node.
    #[schema(max = 255, at = "spec.imageContentSources[source].mirrors")]
    image_mirrors: BTreeMap<String, Vec<String>>,
    /// Further CA certificates to trust, in PEM. They go in a ConfigMap of this cluster's own.
    additional_trust_bundle: Option<CertificateBundle>,
    /// The name of a ConfigMap that holds such certificates as `ca-bundle.crt`, and that clusters may share. If
    /// `additional_trust_bundle` is set too, it is written to this ConfigMap, which is never deleted.
    #[schema(at = "spec.additionalTrustBundle.name")]
    additional_trust_bundle_name: Option<ObjectName>,
    /// The optional components to leave out.
    #[schema(immutable, at = "spec.capabilities.disabled", check = checks::console_goes_with_ingress)]
    #[schema(since = releases::DISABLED_CAPABILITIES)]
    disabled_capabilities: BTreeSet<Capability>,
    /// Stop the operator from acting on the cluster and its pools: `true`, or a time in RFC 3339.
    /// While it is paused, an apply does not wait.
    #[schema(at = "spec.pausedUntil")]
    paused_until: Option<Pause>,
    /// Whether a destroy removes the guest's volumes and load balancers.
    #[schema(local, default = true)]
    destroy_cloud_resources: bool,
    /// JSON or YAML that is merged into the HostedCluster's `spec`, for what no attribute sets.
    /// It is in the state, so refer to secrets by name.
    #[schema(by_key)]
    extra_spec: Option<Document>,
    /// What an apply waits for. `completed` is the whole release and the nodes of every pool, `available` is the API
    /// server, and `none` is nothing. The default is `completed` if a pool asks for nodes, and otherwise `available`.
    #[schema(local)]
    wait_for: Option<WaitFor>,
    #[schema(flatten)]
    metadata: Metadata,
    /// The storage of the control plane's etcd.
    #[schema(block, at = "spec.etcd.managed.storage.persistentVolume")]
    etcd: Etcd,
    /// The cluster's networks.
    #[schema(block, at = "spec")]
    networking: Networking,
    /// Where the control plane's pods run.
    #[schema(block, at = "spec")]
    control_plane: ControlPlane,
    /// How the control plane's endpoints are reached, where that differs from the default. It cannot change. To restore
    /// a cluster onto another management cluster, all four need fixed host names.
    #[schema(block)]
    publishing: publishing::Publishing,
    /// A way to log in, in the order of the login page. A cluster that has one has no `kubeadmin`, but its administrator's
    /// kubeconfig keeps working.
    #[schema(block, max = 20, at = "spec.configuration.oauth.identityProviders")]
    identity_provider: Vec<identity::IdentityProvider>,
    /// A certificate of your own, which the API server and the OAuth server present for the given names.
    #[schema(block, max = 32, at = "spec.configuration.apiServer.servingCerts.namedCertificates")]
    api_certificate: Vec<certificates::ApiCertificate>,
    /// The HTTP proxy of the cluster and its nodes. A change replaces or reboots every node.
    #[schema(block, at = "spec.configuration.proxy")]
    proxy: proxy::Proxy,
    /// The cluster autoscaler. It runs only while a pool has `autoscaling`.
    #[schema(block, at = "spec.autoscaling")]
    autoscaler: Autoscaler,
    /// Run the nodes as KubeVirt virtual machines.
    #[schema(block, immutable, at = "spec.platform.kubevirt")]
    kubevirt: Option<kubevirt::KubeVirt>,
    /// Run the nodes on Azure.
    #[schema(block, immutable, at = "spec.platform.azure", since = releases::AZURE)]
    azure: Option<azure::Azure>,
    /// Run the nodes on hosts that the agent service has discovered.
    #[schema(block, immutable, at = "spec.platform.agent")]
    agent: Option<agent::Agent>,
    /// A node pool. Pools are added and changed in place, and those that were never listed are left alone. Removing a
    /// block deletes the pool's nodes, unless the pool is in `detached_pools`. A pool is known by its `name`, so it can
    /// move to a new label.
    #[schema(block, max = 100)]
    pub node_pool: PoolBlocks,
    /// The names of NodePools that the cluster stops managing without deleting them. After that apply, a name can be
    /// removed from this list. HyperShift still deletes such a pool with the cluster.
    #[schema(local)]
    detached_pools: BTreeSet<ObjectName>,
}

impl HostedCluster {
    fn platform(config: &Draft<Self>) -> Option<Platform> {
        Platform::ALL.into_iter().find(|platform| matches!(config.value().get(platform.block()), schema::Value::Map(_)))
    }

    /// The facts about the cluster that its pools are rendered with.
    fn cluster_facts(&self) -> ClusterFacts<'_> {
        let given = [self.kubevirt.is_some(), self.azure.is_some(), self.agent.is_some()];
        let platform = Platform::ALL.into_iter().zip(given).find_map(|(platform, given)| given.then_some(platform));
        ClusterFacts { platform, subnet_id: self.azure.as_ref().map(|azure| &azure.infra.subnet_id) }
    }

    fn pools(&self) -> impl Iterator<Item = (Key, &PoolBlock)> {
        self.node_pool.iter().map(|(label, pool)| (NODE_POOL.key(&self.namespace, &pool.name(&self.name, label)), pool))
    }

    fn release_of<'a>(&'a self, pool: &'a PoolBlock) -> &'a ReleaseImage {
        pool.release_image.as_ref().unwrap_or(&self.release_image)
    }

    /// Whether `extra_spec` replaces the list that `publishing` and the platform's settings give.
    fn has_services_in_extra_spec(&self) -> bool {
        self.extra_spec.as_ref().is_some_and(|extra| extra.0.contains_key("services"))
    }

    fn asks_for_nodes(&self) -> bool {
        self.node_pool.values().any(|pool| pool.spec.size().0 > 0)
    }

    /// The name of a Secret or ConfigMap that is made for the cluster.
    fn own_name(&self, suffix: &str) -> String {
        format!("{}{suffix}", self.name)
    }
}

#[async_trait]
impl Definition for HostedCluster {
    const TYPE: Type<Self> = Type {
        protection: Protection::Always,
        timeout: Duration::from_mins(60),
        relabellings: pools::relabellings,
        ..Type::named("hcp_hosted_cluster")
    };
    type Outputs = Outputs;

    fn predict(inputs: &mut Draft<Self>, _: Option<&Draft<Outputs>>) -> Draft<Outputs> {
        let infra_id = inputs
            .optional(Self::AZURE)
            .and_then(|azure| azure.part(azure::Azure::INFRA).get(engine::values::Infra::INFRA_ID));
        if infra_id.is_some() {
            inputs.set(Self::INFRA_ID, infra_id);
        }
        let (name, platform) = (inputs.get(Self::NAME), Self::platform(inputs));
        let pools = inputs.labelled(Self::NODE_POOL).into_iter().map(|(label, mut pool)| {
            if let Some(cluster) = &name {
                pool.set_raw(PoolBlock::NAME, PoolBlock::default_name(cluster, &label).as_str());
            }
            if let Some(platform) = platform {
                let mut spec = pool.part(PoolBlock::SPEC);
                spec.set(PoolSpec::UPGRADE_TYPE, Some(platform.into()));
                pool.set_raw(PoolBlock::SPEC, spec);
            }
            (label, pool.into())
        });
        inputs.set_raw(Self::NODE_POOL, pools.collect::<schema::Value>());
        Draft::default()
    }

    async fn fill_defaults(&mut self, cx: &Context) -> Result<()> {
        pools::keep_sizes(self, cx).await?;
        if self.infra_id.is_none() {
            self.infra_id = Some(objects::random_infra_id(&self.name)?);
        }
        match &mut self.agent {
            Some(agent) => agent.choose_address(cx).await.map_err(|problem| problem.at(Self::AGENT)),
            None => Ok(()),
        }
    }

    fn validate_update(&self, outputs: &Draft<Outputs>, next: &Draft<Self>) -> Diagnostics {
        upgrade::review(self, &outputs.part(Outputs::STATUS), next)
    }

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let refusals = checks::pools_have_images(self, prior);
        if refusals.has_errors() { Ok(refusals) } else { preflight::check(self, prior, cx).await }
    }

    async fn losses(&self, successor: Successor<'_, Self>, cx: &Context) -> Result<Vec<String>> {
        let Successor::Update(next) = successor else { return Ok(Vec::new()) };
        pools::losses(self, next, cx).await
    }
}

#[async_trait]
impl KubeResource for HostedCluster {
    const MAIN: MainObject<Self> = MainObject {
        creates_namespace: true,
        is_listed: true,
        operator_keys: objects::OPERATOR_KEYS,
        lasting_id: Some("spec.clusterID"),
        part_kinds: &[NODE_POOL, SECRET, CONFIG_MAP],
        disposal_label: Some(objects::DISPOSABLE_LABEL),
        check_importable: |main| Platform::of(main).map(drop),
        match_live: publishing::keep_live_list,
        before_delete: objects::cleanup_request,
        ..MainObject::of(HOSTED_CLUSTER)
    };

    fn key(&self) -> Key {
        HOSTED_CLUSTER.key(&self.namespace, &self.name)
    }

    fn render(&self) -> Json {
        let mut object = objects::hosted_cluster(self);
        self.azure.iter().for_each(|azure| azure.omit_defaults(&mut object));
        object
    }

    fn parts(&self, live: &Snapshot) -> Vec<Desired> {
        objects::parts(self, live)
    }

    fn read(reading: &mut Reading<Self>, prior: Option<&Self>, main: &Object, live: &Snapshot) {
        read::rest(&mut reading.inputs, prior, main, live);
    }

    fn outputs(&self, main: Option<&Object>, live: &Snapshot) -> Draft<Outputs> {
        let mut outputs = Draft::default();
        outputs.set(Outputs::READY, Some(main.is_some_and(|main| readiness::is_ready(self, main, live))));
        main.into_iter().for_each(|main| outputs.set(Outputs::STATUS, Status::from(main)));
        outputs
    }

    fn readiness(&self, main: &Object, live: &Snapshot) -> Readiness {
        readiness::of(self, main, live)
    }

    async fn before_update(&self, steps: &mut Steps<'_, Self>, cx: &Context) -> Result<()> {
        let rollouts = NodeRollouts::expect(self, steps.current(), steps.live(), cx).await?;
        if let Some(step) = control_plane_first(self, steps.current(), steps.live()) {
            steps.pass_through(step, cx).await?;
        }
        if let Some(deferred) = rollout::with_pools_deferred(self, steps.live()) {
            steps.end_at(deferred);
        } else if let Some(rollouts) = rollouts {
            // This is the whole update. It is made as a step, so that the wait for the nodes can follow it.
            steps.pass_through(self.clone(), cx).await?;
            rollouts.finish(self, cx).await?;
        }
        Ok(())
    }

    fn update_note(&self, current: &Self, main: &Object, _: &Snapshot) -> Option<String> {
        rollout::note(self, current, main)
    }
}
