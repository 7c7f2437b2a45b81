//! Offline checks of a cluster's configuration.

use std::collections::{BTreeMap, BTreeSet};

use engine::values::{DnsLabel, ReleaseImage};
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Path, Schema, Text};

use super::settings::Capability;
use super::{HostedCluster, certificates, identity, pools, publishing};
use crate::hosted::pool::{PoolBlock, PoolSpec};
use crate::hosted::{Platform, extra_spec, versions};

/// The control plane's namespace is `<namespace>-<name>`. The CRD accepts a name that makes that too long, and the
/// operator then fails for ever.
pub fn fits_control_plane_namespace(name: &DnsLabel, namespace: &DnsLabel) -> Result<(), String> {
    let joined = format!("{namespace}-{name}");
    DnsLabel::parse(&joined)
        .map(drop)
        .map_err(|why| format!("is too long: the control plane's namespace would be {joined}, and {why}."))
}

pub fn console_goes_with_ingress(disabled: &BTreeSet<Capability>) -> Result<(), String> {
    let stranded = disabled.contains(&Capability::Ingress) && !disabled.contains(&Capability::Console);
    if stranded { Err("the console needs Ingress, so disable Console too.".to_owned()) } else { Ok(()) }
}

/// The rules that span several blocks. Each applies as soon as its own inputs are known.
pub fn across_blocks(config: &Draft<HostedCluster>) -> Diagnostics {
    let mut found = super::azure::check(config);
    let (platform, release) = (HostedCluster::platform(config), config.get(HostedCluster::RELEASE_IMAGE));
    if platform == Some(Platform::Agent) && config.get(HostedCluster::EXTERNAL_DNS_DOMAIN).flatten().is_some() {
        let detail = "does not apply to agents, whose control plane is published at `agent.api_address`.";
        found.add(Diagnostic::invalid(detail).at(HostedCluster::EXTERNAL_DNS_DOMAIN));
    }
    found.add(pool_names(config));
    found.add(extra_spec_conflict(config).map(|why| Diagnostic::invalid(why).at(HostedCluster::EXTRA_SPEC)));
    let providers = config.get(HostedCluster::IDENTITY_PROVIDER).unwrap_or_default();
    found.add(identity::check(&providers).at(HostedCluster::IDENTITY_PROVIDER));
    if let Ok(cluster) = config.complete() {
        found.add(publishing::check(&cluster).at(HostedCluster::PUBLISHING));
        found.add(certificates::check(&cluster).at(HostedCluster::API_CERTIFICATE));
    }
    for (label, pool) in config.labelled(HostedCluster::NODE_POOL) {
        let mut problems = Diagnostics::default();
        let own_release = pool.get(PoolBlock::RELEASE_IMAGE).flatten();
        if let Some(platform) = platform {
            problems.add(PoolSpec::check(
                &pool.part(PoolBlock::SPEC),
                platform,
                own_release.as_ref().or(release.as_ref()),
            ));
        }
        problems.add(
            check_skew(own_release.as_ref(), release.as_ref()).map(|problem| problem.at(PoolBlock::RELEASE_IMAGE)),
        );
        found.add(problems.at(Path::from(HostedCluster::NODE_POOL).key(label)));
    }
    found
}

fn extra_spec_conflict(config: &Draft<HostedCluster>) -> Option<String> {
    let extra = config.get(HostedCluster::EXTRA_SPEC)??;
    let by_code = [("publishing", "services"), ("proxy.trusted_ca", "configuration.proxy.trustedCA")];
    extra_spec::check(HostedCluster::block(), config.value(), &extra, &by_code).err()
}

/// Refuses a pool whose NodePool's name is too long, is another pool's too, or is in `detached_pools`.
pub fn pool_names(config: &Draft<HostedCluster>) -> Diagnostics {
    let (detached, mut labels) = (config.get(HostedCluster::DETACHED_POOLS).unwrap_or_default(), BTreeMap::new());
    let problems = pools::names(config).into_iter().filter_map(|(label, name)| {
        let problem = if name.len() > 63 {
            format!("the pool's name, {name}, has more than 63 characters. Set `name`.")
        } else if detached.iter().any(|detached| **detached == name) {
            format!("{name} is in `detached_pools` too. Remove this block to let the pool go.")
        } else {
            format!("the pool {:?} is also named {name}.", labels.insert(name.clone(), label.clone())?)
        };
        Some(Diagnostic::invalid(problem).at(Path::from(HostedCluster::NODE_POOL).key(label)))
    });
    problems.collect()
}

/// Refuses each Azure pool that would have no image: one whose release names none, and that sets none itself.
pub fn pools_have_images(cluster: &HostedCluster, prior: Option<&HostedCluster>) -> Diagnostics {
    let pools = cluster.node_pool.iter().filter(|_| cluster.azure.is_some());
    let refusals = pools.filter_map(|(label, pool)| {
        let before = prior.and_then(|prior| prior.node_pool.get(label)).map(|before| &before.spec);
        let release = cluster.release_of(pool);
        Some(pool.spec.require_azure_image(before, release)?.at(Path::from(HostedCluster::NODE_POOL).key(label)))
    });
    refusals.collect()
}

pub fn check_skew(pool: Option<&ReleaseImage>, control_plane: Option<&ReleaseImage>) -> Option<Diagnostic> {
    let (pool, control_plane) = (pool?.version()?, control_plane?.version()?);
    let verdict =
        versions::check_not_ahead(&pool, &control_plane).and(versions::check_not_far_behind(&pool, &control_plane));
    verdict.err().map(|why| Diagnostic::error("Unsupported version skew", why).of_kind(ErrorKind::Invalid))
}
