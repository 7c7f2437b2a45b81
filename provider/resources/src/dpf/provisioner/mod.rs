//! `dpf_provisioner`. This file has its inputs, and hands each question of the lifecycle to the file that answers it.

mod changes;
mod checks;
mod preflight;
mod readiness;
mod secrets;
mod services;
mod settings;

use std::net::Ipv4Addr;
use std::time::Duration;

use async_trait::async_trait;
use engine::kubernetes::{Key, Object, Query, Snapshot, mapping};
use engine::values::{DnsLabel, DomainName, ObjectName, PullSecret, ReleaseImage, SshPublicKey, find};
use engine::{
    Context, Definition, Desired, InUse, KubeResource, MainObject, Metadata, Protection, Readiness, Reading, Related,
    Type,
};
use schema::{Diagnostics, Draft, Result, Schema, Secret};
use serde_json::Value as Json;

use self::changes::Changes;
use self::settings::{ControlPlane, Etcd, Networking, Reference, WaitFor};
use super::{DPU_CLUSTER, DPU_DEPLOYMENT, PROVISIONER};
use crate::hosted::{self, Availability, HOSTED_CLUSTER, fits_control_plane_namespace};

/// A hosted cluster for DPUs, with its Secrets. The DPF HCP provisioner operator builds it, and connects it to a `dpf_cluster`.
///
/// Its release, its machine image and its credentials can change in place. Any other change would destroy the cluster.
#[derive(Clone, Debug, Schema)]
#[schema(exactly_one_of(pull_secret_wo, pull_secret_name), exactly_one_of(ssh_public_key, ssh_key_secret_name))]
pub struct Provisioner {
    /// The name of the provisioner, and of its hosted cluster.
    #[schema(identity, check = fits_control_plane_namespace(namespace))]
    name: DnsLabel,
    /// The namespace of the provisioner and its hosted cluster. It is created if absent, and never deleted.
    #[schema(identity, default = "clusters")]
    namespace: DnsLabel,
    /// The domain under which the cluster's own name goes, such as `example.com`.
    #[schema(immutable, at = "spec.baseDomain", check = checks::has_top_level_domain)]
    base_domain: DomainName,
    /// The OpenShift release, by digest or with its version as the tag. A change upgrades the cluster.
    #[schema(at = "spec.ocpReleaseImage", check = checks::can_become_ready)]
    release_image: ReleaseImage,
    /// Permit an upgrade that skips a minor version, or a move to an earlier patch version. OpenShift supports neither.
    #[schema(local)]
    allow_unsupported_upgrade: Option<bool>,
    /// The DPUs' operating system image. By default, the operator looks up the image that goes with the release.
    #[schema(min = 1, at = "spec.machineOSURL")]
    machine_os_url: Option<String>,
    /// The pull secret, as JSON. It must also give access to the registry of the BlueField layer image. A new value is
    /// written in place, both to its Secret and to the operator's copy.
    pull_secret_wo: Option<Secret<PullSecret>>,
    /// An existing Secret that holds the pull secret as `.dockerconfigjson`. If that Secret changes, the next apply
    /// updates the operator's copy.
    #[schema(immutable, exact, at = "spec.pullSecretRef.name", check = secrets::spares_the_copies(name))]
    pull_secret_name: Option<ObjectName>,
    /// The SSH public key of the DPUs' `core` user, of any algorithm.
    #[schema(exact)]
    ssh_public_key: Option<SshPublicKey>,
    /// An existing Secret that holds the SSH public key as `id_rsa.pub`.
    #[schema(immutable, exact, at = "spec.sshKeySecretRef.name", check = secrets::spares_the_copies(name))]
    ssh_key_secret_name: Option<ObjectName>,
    /// The address of the API server, for MetalLB to announce. Without it, the control plane is published on node
    /// ports. It must be IPv4, because the operator always makes a /32 pool for it.
    #[schema(immutable, at = "spec.virtualIP", check = checks::is_given_if_needed(control_plane_availability))]
    virtual_ip: Option<Ipv4Addr>,
    /// How many replicas the control plane's components have.
    #[schema(immutable, default = "HighlyAvailable", at = "spec.controlPlaneAvailabilityPolicy")]
    control_plane_availability: Availability,
    /// Give each node a pod range of its own, as Flannel needs.
    #[schema(immutable, default = true, at = "spec.flannelEnabled")]
    flannel: bool,
    /// What an apply waits for. `ready` waits for the provisioner and its DPUCluster, `services` also for the
    /// DPUDeployment's services, and `none` for nothing.
    #[schema(local, default = "ready")]
    wait_for: WaitFor,
    #[schema(flatten)]
    metadata: Metadata,
    /// The `dpf_cluster` that gets the cluster's kubeconfig. It serves one provisioner only.
    #[schema(block, required, at = "spec.dpuClusterRef", check = checks::is_elsewhere(namespace))]
    dpu_cluster: Reference,
    /// The DPUDeployment from which the DPUs' ignition is made.
    #[schema(block, required, at = "spec.dpuDeploymentRef")]
    dpu_deployment: Reference,
    /// The storage of the control plane's etcd.
    #[schema(block, at = "spec")]
    etcd: Etcd,
    /// Where the control plane's pods run.
    #[schema(block, at = "spec")]
    control_plane: ControlPlane,
    /// The cluster's networks.
    #[schema(block, at = "spec.networking")]
    networking: Networking,
}

#[derive(Debug, Schema)]
pub struct Status {
    /// The ID of the hosted cluster, as `hcp_kubeconfig` and the data source `hcp_hosted_cluster` take it.
    hosted_cluster_id: Option<String>,
    /// The namespace of the control plane's pods, and of the API server's Service.
    control_plane_namespace: Option<String>,
    /// The URL of the API server.
    api_url: Option<String>,
    /// The version that the cluster runs, or is rolling out.
    #[schema(follows(release_image, drift))]
    version: Option<String>,
    /// The Secret, beside the DPUCluster, that holds an administrator's kubeconfig as `super-admin.conf`.
    kubeconfig_secret_name: Option<String>,
}

impl Provisioner {
    fn hosted_cluster(&self) -> Key {
        HOSTED_CLUSTER.key(&self.namespace, &self.name)
    }

    fn dpu_cluster(&self) -> Key {
        self.dpu_cluster.key(DPU_CLUSTER)
    }

    fn dpu_deployment(&self) -> Key {
        self.dpu_deployment.key(DPU_DEPLOYMENT)
    }

    /// The object at `key`, if the operator made it for this provisioner.
    fn made<'a>(&self, key: &Key, live: &'a Snapshot) -> Option<&'a Object> {
        let uid = live.get(&self.key())?.uid()?;
        live.get(key).filter(|it| it.items("metadata.ownerReferences").iter().any(|owner| find(owner, "uid") == uid))
    }
}

#[async_trait]
impl Definition for Provisioner {
    const TYPE: Type<Self> = Type {
        protection: Protection::Always,
        in_use: Some(&Users),
        is_serial: true,
        timeout: Duration::from_mins(45),
        ..Type::named("dpf_provisioner")
    };
    type Outputs = Status;

    fn validate_update(&self, status: &Draft<Status>, next: &Draft<Self>) -> Diagnostics {
        checks::upgrade(self, status, next)
    }

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        preflight::check(self, prior, cx).await
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<Provisioner> for Users {
    async fn ensure_unused(&self, _: &Provisioner, next: Option<&Provisioner>, cx: &Context) -> Result<Diagnostics> {
        if next.is_some() { Ok(Diagnostics::default()) } else { preflight::check_deletion(cx).await }
    }
}

#[async_trait]
impl KubeResource for Provisioner {
    const MAIN: MainObject<Self> =
        MainObject { creates_namespace: true, is_listed: true, ..MainObject::of(PROVISIONER) };

    fn render(&self) -> Json {
        let mut provisioner = mapping::render(self);
        secrets::render(self, &mut provisioner);
        self.networking.render_host_prefix(&mut provisioner);
        provisioner
    }

    fn parts(&self, live: &Snapshot) -> Vec<Desired> {
        [secrets::sources(self), secrets::copies(self, live)].concat()
    }

    fn related(&self) -> Related {
        Related {
            always: {
                let made = [self.hosted_cluster(), changes::ignition_key(self)];
                secrets::copy_keys(self).into_iter().chain(made).map(Query::from).collect()
            },
            for_readiness: readiness::queries(self),
        }
    }

    fn read(reading: &mut Reading<Self>, prior: Option<&Self>, main: &Object, live: &Snapshot) {
        secrets::read(&mut reading.inputs, prior, main, live);
        let mut networking = reading.inputs.part(Self::NETWORKING);
        networking.set_raw(Networking::HOST_PREFIX, main.at("spec.networking.clusterNetwork.0.hostPrefix"));
        reading.inputs.set_raw(Self::NETWORKING, networking);
    }

    fn outputs(&self, main: Option<&Object>, live: &Snapshot) -> Draft<Status> {
        let key = self.hosted_cluster();
        let hosted = self.made(&key, live).map(|it| Draft::from(&hosted::Status::from(it))).unwrap_or_default();
        Draft::from(&Status {
            hosted_cluster_id: Some(key.id()),
            control_plane_namespace: Some(hosted::control_plane_namespace(&key)),
            api_url: hosted.get(hosted::Status::API_URL).flatten(),
            version: hosted.get(hosted::Status::VERSION).flatten(),
            kubeconfig_secret_name: main.and_then(|main| main.text("status.kubeConfigSecretRef.name")).map(Into::into),
        })
    }

    fn readiness(&self, main: &Object, live: &Snapshot) -> Readiness {
        readiness::of(self, main, live)
    }

    async fn on_wait(&self, live: &Snapshot, cx: &Context) -> Result<()> {
        changes::renew_ignition(self, live, cx).await
    }

    fn update_note(&self, current: &Self, main: &Object, live: &Snapshot) -> Option<String> {
        Some(Changes::note(self, current, main, live))
    }
}
