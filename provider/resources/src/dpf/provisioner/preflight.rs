//! Finding what would stall the operator, before anything is written. The operator reports most of these problems only
//! in its log.

use std::net::Ipv4Addr;

use engine::kubernetes::{NODE, Object, Query, SECRET, STORAGE_CLASS, Snapshot, VisibleObjects};
use engine::{Context, KubeResource};
use schema::{Diagnostic, Diagnostics, ErrorKind, Path, Result};
use serde_json::Value as Json;

use super::settings::{ControlPlane, Etcd, Reference, WaitFor};
use super::{Provisioner, secrets};
use crate::dpf::{CONFIG, CONFIG_NAME, PROVISIONER, dpu_cluster_of};
use crate::hosted::{NODE_POOL, Rollout, check_live_move, collisions};
use crate::metallb::{self, IP_ADDRESS_POOL, METALLB};
use crate::storage::missing_class;

/// The only namespace in which the operator makes pools.
const POOL_NAMESPACE: &str = "openshift-operators";

pub const NO_CONFIG: &str = "The DPFHCPProvisionerConfig `default` does not exist, and without it the operator does \
                             nothing at all. Its Helm chart makes it on install, but not on upgrade: create it again.";

/// What the cluster holds, as far as the user may see it.
struct Surroundings<'a> {
    provisioner: &'a Provisioner,
    live: Snapshot,
    hidden: Vec<Query>,
    cx: &'a Context,
}

pub async fn check(provisioner: &Provisioner, prior: Option<&Provisioner>, cx: &Context) -> Result<Diagnostics> {
    let mut seen = Surroundings { provisioner, live: Snapshot::default(), hidden: Vec::new(), cx };
    let keys = [provisioner.key(), provisioner.hosted_cluster(), CONFIG.named(CONFIG_NAME)];
    seen.look(keys.map(Query::from).into()).await?;
    let mut found = secrets::check_named(provisioner, cx).await?;
    // If the chart is not installed yet, the same apply may install it along with other objects. So the checks for
    // missing objects are skipped.
    let is_installed = seen.config().is_some() || seen.is_served(CONFIG.named(CONFIG_NAME).into()).await?;
    found.add(
        (is_installed && seen.config().is_none()).then(|| cx.error_at_apply("The operator is idle", NO_CONFIG.into())),
    );
    match provisioner.made(&provisioner.hosted_cluster(), &seen.live) {
        Some(hosted) if let Some(prior) = prior => {
            found.add(seen.upgrade_in_progress(hosted));
            let (release, allowed) = (&provisioner.release_image, provisioner.allow_unsupported_upgrade == Some(true));
            let refusal = check_live_move(hosted, release, allowed).filter(|_| *release != prior.release_image);
            found.add(refusal.map(|refusal| refusal.at(Provisioner::RELEASE_IMAGE)));
        }
        // The cluster exists and there is no prior version, so this is the plan of a replacement. The names are taken
        // only by the provisioner that is about to go.
        Some(_) => {}
        None => found.add(seen.before_the_cluster(is_installed).await?),
    }
    Ok(found)
}

/// Refuses a delete while the operator's Config is missing, because the operator would then never remove its finalizer.
pub async fn check_deletion(cx: &Context) -> Result<Diagnostics> {
    let config = cx.kubernetes()?.list_for_check(&CONFIG.named(CONFIG_NAME).into()).await?;
    Ok(config
        .filter(Vec::is_empty)
        .map(|_| Diagnostic::error("The deletion would hang", NO_CONFIG).of_kind(ErrorKind::Conflict))
        .into())
}

impl Surroundings<'_> {
    async fn look(&mut self, queries: Vec<Query>) -> Result<()> {
        let VisibleObjects { visible, hidden } = self.cx.kubernetes()?.snapshot_for_check(queries).await?;
        self.live.update(visible);
        self.hidden.extend(hidden);
        Ok(())
    }

    /// Whether an empty answer to the query means that the object is missing, rather than hidden or without a CRD.
    async fn is_served(&self, query: Query) -> Result<bool> {
        Ok(!self.hidden.contains(&query) && self.cx.kubernetes()?.serves(query.kind).await?)
    }

    fn config(&self) -> Option<&Object> {
        self.live.get(&CONFIG.named(CONFIG_NAME))
    }

    /// Refuses a new release during an upgrade. The operator would not pass the release on to the cluster, and yet
    /// would wait for the cluster to reach it.
    fn upgrade_in_progress(&self, hosted: &Object) -> Option<Diagnostic> {
        let (main, wanted) = (self.live.get(&self.provisioner.key())?, &self.provisioner.release_image);
        main.condition("HostedClusterUpgrading").filter(|condition| condition.is_true())?;
        let target = hosted.text("spec.release.image").filter(|target| *target != &**wanted)?;
        let goes_back = Rollout::of_control_plane(hosted)
            .is_some_and(|it| it.is_completed() && (it.has_image(wanted) || it.has_version_of(wanted)));
        let detail = format!(
            "The operator is still upgrading {} to {target}, and would never take up another release. Let that \
             finish, or first go back to the release that the control plane runs.",
            hosted.key
        );
        (!goes_back).then(|| self.cx.error_at_apply("An upgrade is in progress", detail).at(Provisioner::RELEASE_IMAGE))
    }

    async fn before_the_cluster(&mut self, is_installed: bool) -> Result<Diagnostics> {
        let provisioner = self.provisioner;
        let (key, deployment) = (provisioner.key(), provisioner.dpu_deployment());
        let etcd_key = key.beside(SECRET, &format!("{}-etcd-encryption-key", key.name));
        let derived = [provisioner.hosted_cluster(), key.beside(NODE_POOL, &key.name), etcd_key];
        let derived: Vec<_> = derived.into_iter().chain(secrets::copy_keys(provisioner)).collect();
        let keys = derived.iter().cloned().chain([provisioner.dpu_cluster(), deployment.clone()]).map(Query::from);
        let lists = [PROVISIONER, STORAGE_CLASS, NODE, METALLB, IP_ADDRESS_POOL].map(|kind| kind.all());
        self.look(keys.chain(lists).collect()).await?;

        let (live, cx) = (&self.live, self.cx);
        let taken = derived.iter().filter(|key| live.get(key).is_some() && provisioner.made(key, live).is_none());
        let taken = taken.map(|key| {
            let detail = format!(
                "{key} exists already. The operator needs that name, and would stall without a word. Remove it, or \
                 give the provisioner another name."
            );
            cx.error_at_apply("A name is taken", detail).at(Provisioner::NAME)
        });
        let mut found: Diagnostics = taken.collect();
        let hosted = provisioner.hosted_cluster();
        let clashes = cx.check_cached_first(|management| collisions::of_cluster(&hosted, &Json::Null, management, cx));
        found.add(clashes.await?.at(Provisioner::NAME));
        found.add(self.dpu_cluster().map(|why| {
            cx.error_at_apply("The DPUCluster cannot be used", why).at(Reference::NAME).at(Provisioner::DPU_CLUSTER)
        }));
        found.add(self.placement());
        let is_needed = is_installed && provisioner.wait_for != WaitFor::Nothing && live.get(&deployment).is_none();
        if is_needed && !self.hidden.contains(&deployment.clone().into()) {
            let detail = format!("{deployment} does not exist, and the provisioner cannot become ready without it.");
            found.add(
                cx.error_at_apply("Missing DPUDeployment", detail).at(Reference::NAME).at(Provisioner::DPU_DEPLOYMENT),
            );
        }
        if self.config().is_some_and(|config| config.at("spec.manageDPUServiceTemplates") == false) {
            let detail = "Unless you make the DPUServiceTemplates yourself, set `manage_dpu_service_templates = true` \
                          in a dpf_provisioner_config.";
            found.add(Diagnostic::warning("DPUs cannot be provisioned without their templates", detail));
        }
        if let Some(address) = provisioner.virtual_ip {
            found.add(self.virtual_ip(address).await?.map(|problem| problem.at(Provisioner::VIRTUAL_IP)));
        }
        Ok(found)
    }

    fn dpu_cluster(&self) -> Option<String> {
        let (key, own) = (self.provisioner.dpu_cluster(), self.provisioner.key());
        if let Some(conflicting) = self.live.all(PROVISIONER).find(|it| it.key != own && dpu_cluster_of(it) == key) {
            return Some(format!(
                "{} uses {key}. With a second provisioner, the operator would fail both.",
                conflicting.key
            ));
        }
        let cluster = self.live.get(&key)?;
        if cluster.text("spec.type") == Some("kamaji") {
            return Some(format!("{key} has the type kamaji, and so a control plane of its own. It must be static."));
        }
        let kubeconfig =
            cluster.text("spec.kubeconfig").filter(|name| *name != format!("{}-admin-kubeconfig", own.name))?;
        Some(format!(
            "{key} still names the kubeconfig {kubeconfig}, which cannot be changed. Remove its `spec.kubeconfig`, or \
             replace it."
        ))
    }

    /// Checks the storage class and the node selector, without which the control plane's volumes and pods would stay
    /// pending.
    fn placement(&self) -> Diagnostics {
        let mut found = Diagnostics::default();
        let classes: Vec<_> = self.live.all(STORAGE_CLASS).cloned().collect();
        let missing = missing_class(self.provisioner.etcd.storage_class.as_ref(), &classes, self.cx)
            .filter(|_| !classes.is_empty());
        let path = Path::from(Provisioner::ETCD).join(Etcd::STORAGE_CLASS);
        found.add(missing.map(|why| self.cx.error_at_apply("Missing storage class", why).at(path)));
        let selector = &self.provisioner.control_plane.node_selector;
        if !selector.is_empty()
            && !self.hidden.contains(&NODE.all())
            && !self.live.all(NODE).any(|it| it.has_labels(selector))
        {
            let path = Path::from(Provisioner::CONTROL_PLANE).join(ControlPlane::NODE_SELECTOR);
            found.add(self.cx.error_at_apply("No node can run the control plane", "matches no node.".into()).at(path));
        }
        found
    }

    async fn virtual_ip(&self, address: Ipv4Addr) -> Result<Option<Diagnostic>> {
        let (cx, name) = (self.cx, &self.provisioner.key().name);
        if let Some(purpose) = metallb::reserved_for(address.into(), cx).await? {
            return Ok(Some(
                Diagnostic::error("The cluster uses this address", format!("collides with {purpose}."))
                    .of_kind(ErrorKind::Conflict),
            ));
        }
        let Some(config) = self.config() else { return Ok(None) };
        let mut pools = self.live.all(IP_ADDRESS_POOL);
        let pool = pools.find(|pool| metallb::ranges_of(pool).any(|range| range.contains(address.into())));
        let remedy =
            "Set `disable_metallb = true` in a dpf_provisioner_config, and declare a metallb_pool of this address.";
        if config.at("spec.disableMetalLB") == true {
            // Only a warning, and only at apply. In a plan the pool usually has yet to be made, and another load
            // balancer may serve the address.
            let is_unserved = pool.is_none() && !cx.is_planning() && self.live.all(METALLB).next().is_some();
            let detail =
                format!("No IPAddressPool holds {address}, so the API server will get another address, or none.");
            return Ok(is_unserved.then(|| Diagnostic::warning("The virtual IP is in no pool", detail)));
        }
        let runs_there = self.live.all(METALLB).any(|it| it.key.namespace.as_deref() == Some(POOL_NAMESPACE));
        if !runs_there && !self.hidden.contains(&METALLB.all()) {
            let detail =
                format!("The operator puts its pool in {POOL_NAMESPACE}, and MetalLB does not run there. {remedy}");
            return Ok(Some(cx.error_at_apply("The operator cannot make its pool", detail)));
        }
        Ok(pool.filter(|pool| pool.label(metallb::PROVISIONER_LABEL) != Some(name)).map(|pool| {
            let detail =
                format!("{address} is in {}, so MetalLB would refuse the operator's own pool. {remedy}", pool.key);
            cx.error_at_apply("The operator cannot make its pool", detail)
        }))
    }
}
