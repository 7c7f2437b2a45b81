//! Changes to a running cluster: which are allowed, and which roll the nodes.

use engine::KubeResource;
use engine::values::find;
use schema::{Diagnostic, Diagnostics, Draft, Path, Typed};

use super::{HostedCluster, Status, checks, pools, proxy, publishing};
use crate::hosted::extra_spec;
use crate::hosted::pool::PoolBlock;
use crate::hosted::versions::{check_move, rolls_nodes};

/// The fields that `extra_spec` can set and that the CRD holds immutable.
pub const IMMUTABLE_EXTRAS: &[&str] = &[
    "spec.capabilities",
    "spec.clusterID",
    "spec.configuration.ingress.domain",
    "spec.dns",
    "spec.etcd.managed.storage",
    "spec.etcd.managementType",
    "spec.issuerURL",
    "spec.networking.allocateNodeCIDRs",
    "spec.networking.apiServer.advertiseAddress",
    "spec.networking.apiServer.port",
    "spec.olmCatalogPlacement",
    "spec.operatorConfiguration.clusterNetworkOperator.disableMultiNetwork",
    "spec.operatorConfiguration.clusterNetworkOperator.ovnKubernetesConfig.ipv6",
    "spec.operatorConfiguration.clusterNetworkOperator.ovnKubernetesConfig.v4InternalSubnet",
    "spec.operatorConfiguration.clusterNetworkOperator.ovnKubernetesConfig.v6InternalSubnet",
    "spec.platform.azure.location",
    "spec.platform.azure.private.swift",
    "spec.platform.azure.private.type",
    "spec.platform.azure.resourceGroup",
    "spec.platform.azure.securityGroupID",
    "spec.platform.azure.subnetID",
    "spec.platform.azure.subscriptionID",
    "spec.platform.azure.vnetID",
    "spec.platform.kubevirt.baseDomainPassthrough",
    "spec.platform.kubevirt.credentials",
    "spec.platform.kubevirt.generateID",
    "spec.platform.kubevirt.storageDriver",
    "spec.platform.type",
    "spec.services",
];

pub fn review(prior: &HostedCluster, status: &Draft<Status>, next: &Draft<HostedCluster>) -> Diagnostics {
    let mut found = Diagnostics::default();
    let release = next.get(HostedCluster::RELEASE_IMAGE);
    if let Some(release) = release.as_ref().filter(|release| **release != prior.release_image) {
        let running = status.get(Status::VERSION).flatten();
        let allowed = next.get(HostedCluster::ALLOW_UNSUPPORTED_UPGRADE).is_none_or(|allowed| allowed == Some(true));
        let refusal = check_move(running.as_deref(), release.version(), allowed);
        found.add(refusal.map(|refusal| refusal.at(HostedCluster::RELEASE_IMAGE)));
    }
    // A pool keeps its name when the configuration drops it, so validation has not seen every name.
    found.add(checks::pool_names(next));
    found.add(pools::warn_if_unknown(prior, next));
    if let Some(extra) = next.get(HostedCluster::EXTRA_SPEC) {
        // `publishing` may take this list over from `extra_spec`, and has a check of its own for that.
        let has_publishing = next.get(HostedCluster::PUBLISHING).is_none_or(|block| block.is_stated());
        let paths = IMMUTABLE_EXTRAS.iter().copied().filter(|path| !(has_publishing && *path == "spec.services"));
        let refusal = extra_spec::check_change(prior.extra_spec.as_ref(), extra.as_ref(), &Vec::from_iter(paths));
        found.add(refusal.map(|refusal| refusal.at(HostedCluster::EXTRA_SPEC)));
    }
    if let Some((before, after)) = prior.kubevirt.as_ref().zip(next.optional(HostedCluster::KUBEVIRT)) {
        found.add(before.review(prior, &after).map(|refusal| refusal.at(HostedCluster::KUBEVIRT)));
    }
    if let Some((before, after)) = prior.azure.as_ref().zip(next.optional(HostedCluster::AZURE)) {
        found.add(before.review(prior, &after).at(HostedCluster::AZURE));
    }
    let complete = next.complete().ok();
    if let Some(next) = &complete {
        found.add(publishing::check_change(prior, next).map(|refusal| refusal.at(HostedCluster::PUBLISHING)));
        found.add(warn_of_losing_kubeadmin(prior, next));
    }
    let shared_causes = complete.map(|next| node_inputs_changed(prior, &next)).unwrap_or_default();
    for (label, after) in next.labelled(HostedCluster::NODE_POOL) {
        let Some(before) = prior.node_pool.iter().find_map(|(known, pool)| (**known == label).then_some(pool)) else {
            continue;
        };
        let (path, pinned) = (Path::from(HostedCluster::NODE_POOL).key(&label), after.get(PoolBlock::RELEASE_IMAGE));
        // An inherited release is not in the configuration, so validation has not seen it.
        found.add(
            checks::check_skew(pinned.clone().flatten().as_ref(), release.as_ref()).map(|skew| skew.at(path.clone())),
        );
        let wanted = pinned.and_then(|pinned| pinned.or(release.clone()));
        let mut causes = shared_causes.clone();
        causes.extend(wanted.filter(|wanted| rolls_nodes(prior.release_of(before), wanted)).map(|_| "release_image"));
        causes.dedup();
        let warning = before.spec.warn_of_rollout(
            &after.part(PoolBlock::SPEC),
            prior.cluster_facts(),
            &before.name(&prior.name, &label),
            &causes,
        );
        found.add(warning.map(|warning| warning.at(path)));
    }
    found
}

/// The control plane deletes `kubeadmin` as soon as the cluster has any OAuth configuration.
fn warn_of_losing_kubeadmin(prior: &HostedCluster, next: &HostedCluster) -> Option<Diagnostic> {
    let has_oauth = |cluster: &HostedCluster| !find(&cluster.render(), "spec.configuration.oauth").is_null();
    let detail = "A cluster with an OAuth configuration has no kubeadmin user, so that user and its password are deleted. \
                  The administrator's kubeconfig keeps working: use it to make one of your own users an administrator.";
    (has_oauth(next) && !has_oauth(prior)).then(|| Diagnostic::warning("This change deletes kubeadmin", detail))
}

/// The cluster's attributes that change, and that are part of every node's configuration.
pub fn node_inputs_changed(prior: &HostedCluster, next: &HostedCluster) -> Vec<&'static str> {
    let (before, after) = (prior.render(), next.render());
    let differs = |path| find(&before, path) != find(&after, path);
    let has_new_key =
        prior.ssh_public_key.as_ref().zip(next.ssh_public_key.as_ref()).is_some_and(|(old, new)| old != new);
    let proxy_source = if prior.proxy.encode() == next.proxy.encode() { "extra_spec" } else { "proxy" };
    let causes = [
        ("pull_secret_name", differs("spec.pullSecret.name")),
        ("ssh_public_key", differs("spec.sshKey.name") || has_new_key),
        ("additional_trust_bundle", differs("spec.additionalTrustBundle.name")),
        ("image_mirrors", differs("spec.imageContentSources")),
        (proxy_source, differs("spec.configuration.proxy")),
        ("extra_spec", differs("spec.configuration.image")),
        ("release_image", differs("spec.release.image") && proxy::is_between_nodes_and_api(next, &after)),
    ];
    causes.into_iter().filter_map(|(attribute, changes)| changes.then_some(attribute)).collect()
}
