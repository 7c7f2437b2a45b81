//! Changes to a running cluster: which are allowed, which roll the nodes, and in what order an upgrade goes.

use tfplugin::{Diagnostics, Draft, Path, Text, Typed};

use super::objects::{PULL_SECRET, SSH_KEY, TRUST_BUNDLE};
use super::settings::WaitFor;
use super::{HostedCluster, Status, checks};
use crate::kubernetes::Object;
use crate::lifecycle::marks;
use crate::resources::hosted::extra_spec;
use crate::resources::hosted::pool::PoolBlock;
use crate::resources::hosted::versions::{Rollout, downgrade};
use crate::values::ReleaseImage;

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
    let running = status.get(Status::VERSION).flatten();
    found.add(downgrade(running.as_deref(), release.as_ref()).map(|refusal| refusal.at(HostedCluster::RELEASE_IMAGE)));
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
        causes.extend(wanted.filter(|wanted| wanted != release_of(before, prior)).map(|_| "release_image"));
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

fn release_of<'a>(pool: &'a PoolBlock, cluster: &'a HostedCluster) -> &'a ReleaseImage {
    pool.release_image.as_ref().unwrap_or(&cluster.release_image)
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

/// A pool may not lead the last release that the cluster has completed. So while the control plane has yet to complete
/// the wanted one, this gives the cluster with its pools held at their present release.
pub fn control_plane_first(wanted: &HostedCluster, current: &HostedCluster, main: &Object) -> Option<HostedCluster> {
    let completed = Rollout::last_completed(main)?;
    let superseded = superseded_rollout(wanted, current, main).or(marks::update_note(main).map(str::to_owned));
    if Rollout::newest(main)
        .is_some_and(|newest| newest.is_completed() && newest.is_of(&wanted.release_image, superseded.as_deref()))
    {
        return None;
    }
    let mut step = wanted.clone();
    let mut held = false;
    for (label, pool) in &mut step.node_pool {
        match current.node_pool.get(label) {
            Some(now) if release_of(now, current) != release_of(pool, wanted) => {
                // Only its size changes now, so that its nodes are rolled once.
                let (replicas, autoscaling) = (pool.spec.replicas, pool.spec.autoscaling.take());
                *pool = PoolBlock { release_image: Some(release_of(now, current).clone()), ..now.clone() };
                (pool.spec.replicas, pool.spec.autoscaling) = (replicas, autoscaling);
            }
            None if *release_of(pool, wanted) == wanted.release_image => {
                pool.release_image = ReleaseImage::parse(completed.image()).ok()
            }
            _ => continue,
        }
        held = true;
    }
    step.wait_for = Some(if step.asks_for_nodes() { WaitFor::Completed } else { WaitFor::Available });
    held.then_some(step)
}

/// For an upgrade, the mark of the history's entry that it is to supersede.
pub fn superseded_rollout(wanted: &HostedCluster, current: &HostedCluster, main: &Object) -> Option<String> {
    Rollout::newest(main).filter(|_| wanted.release_image != current.release_image).map(|rollout| rollout.mark())
}
