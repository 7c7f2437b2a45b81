//! Changes to a running cluster: which are allowed, and which roll the nodes.

use schema::{Diagnostics, Draft, Path, Typed};

use super::objects::{PULL_SECRET, SSH_KEY, TRUST_BUNDLE};
use super::{HostedCluster, Status, checks, pools};
use crate::hosted::extra_spec;
use crate::hosted::pool::PoolBlock;
use crate::hosted::versions::{check_move, rolls_nodes};

/// What the CRD holds immutable and `extra_spec` can set, since no `at` path claims it.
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
        let refusal = extra_spec::check_change(prior.extra_spec.as_ref(), extra.as_ref(), IMMUTABLE_EXTRAS);
        found.add(refusal.map(|refusal| refusal.at(HostedCluster::EXTRA_SPEC)));
    }
    if let Some((before, after)) = prior.kubevirt.as_ref().zip(next.optional(HostedCluster::KUBEVIRT)) {
        found.add(before.review(prior, &after).map(|refusal| refusal.at(HostedCluster::KUBEVIRT)));
    }
    if let Some((before, after)) = prior.azure.as_ref().zip(next.optional(HostedCluster::AZURE)) {
        found.add(before.review(prior, &after).at(HostedCluster::AZURE));
    }
    let shared_causes = next.complete().map(|next| node_inputs_changed(prior, &next)).unwrap_or_default();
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
        let warning = before.spec.warn_of_rollout(
            &after.part(PoolBlock::SPEC),
            prior.setting(),
            &before.name(&prior.name, &label),
            &causes,
        );
        found.add(warning.map(|warning| warning.at(path)));
    }
    found
}

/// The cluster's attributes that are part of every node's configuration, and that differ.
fn node_inputs_changed(prior: &HostedCluster, next: &HostedCluster) -> Vec<&'static str> {
    let inputs = |cluster: &HostedCluster| {
        let name = |named: Option<&str>, own: bool, suffix| {
            named.map(str::to_owned).or(own.then(|| cluster.own_name(suffix))).encode()
        };
        let configuration = |key| {
            cluster
                .extra_spec
                .as_ref()
                .and_then(|extra| extra.0.get("configuration")?.get(key))
                .map(ToString::to_string)
        };
        [
            ("pull_secret_name", name(cluster.pull_secret_name.as_deref(), true, PULL_SECRET)),
            ("ssh_public_key", name(cluster.ssh_key_secret_name.as_deref(), cluster.ssh_public_key.is_some(), SSH_KEY)),
            (
                "additional_trust_bundle",
                name(
                    cluster.additional_trust_bundle_name.as_deref(),
                    cluster.additional_trust_bundle.is_some(),
                    TRUST_BUNDLE,
                ),
            ),
            ("image_mirrors", cluster.image_mirrors.encode()),
            ("extra_spec", vec![configuration("proxy"), configuration("image")].encode()),
        ]
    };
    let mut changed: Vec<_> = inputs(prior)
        .into_iter()
        .zip(inputs(next))
        .filter(|(before, after)| before != after)
        .map(|((name, _), _)| name)
        .collect();
    let new_key =
        prior.ssh_public_key.as_ref().zip(next.ssh_public_key.as_ref()).is_some_and(|(before, after)| before != after);
    changed.extend(new_key.then_some("ssh_public_key"));
    changed
}
