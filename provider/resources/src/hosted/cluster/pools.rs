//! A cluster's pools as they come, go and change labels. A pool is known by the name of its NodePool.

use std::collections::{BTreeMap, BTreeSet};

use engine::kubernetes::{Key, Snapshot};
use engine::messages::listing;
use engine::{Context, KubeResource, Relabelling, marks};
use schema::{Diagnostic, Diagnostics, Draft, Path, Result, Value};

use super::HostedCluster;
use crate::hosted::pool::{PoolBlock, changes};
use crate::hosted::{NODE_POOL, collisions};

/// The name of each `node_pool` block's NodePool, by the block's label. Names that are not known yet are left out.
pub fn names(cluster: &Draft<HostedCluster>) -> BTreeMap<String, String> {
    let named = cluster.labelled(HostedCluster::NODE_POOL).into_iter().filter_map(|(label, pool)| {
        let name = match pool.get(PoolBlock::NAME)? {
            Some(given) => given.to_string(),
            None => PoolBlock::default_name(&cluster.get(HostedCluster::NAME)?, &label),
        };
        Some((label, name))
    });
    named.collect()
}

pub fn relabellings(prior: &Draft<HostedCluster>, config: &Draft<HostedCluster>) -> Vec<Relabelling> {
    let (before, mut after) = (names(prior), names(config));
    for (label, pool) in config.labelled(HostedCluster::NODE_POOL) {
        if let Some(kept) = before.get(&label).filter(|_| pool.get(PoolBlock::NAME).flatten().is_none()) {
            after.insert(label, kept.clone());
        }
    }
    let leaving = before.iter().filter(|(label, name)| after.get(*label) != Some(name));
    let mut moves: BTreeMap<_, _> =
        leaving.filter_map(|(from, name)| Some((from, after.iter().find(|(_, it)| *it == name)?.0))).collect();
    // A pool cannot take the label of one that is being deleted, since the state must tell the two apart until then.
    while let Some((&from, _)) = moves.iter().find(|(_, to)| before.contains_key(**to) && !moves.contains_key(*to)) {
        moves.remove(from);
    }
    let block = HostedCluster::NODE_POOL.name();
    moves.into_iter().map(|(from, to)| Relabelling { block, from: from.clone(), to: to.clone() }).collect()
}

/// The pools with nodes that an update to `next` deletes. They are pools of `prior`, or pools that an unfinished run
/// has made.
pub async fn losses(prior: &HostedCluster, next: &Draft<HostedCluster>, cx: &Context) -> Result<Vec<String>> {
    if are_unknown(next) {
        return Ok(Vec::new());
    }
    let detached = next.get(HostedCluster::DETACHED_POOLS).unwrap_or_default();
    let kept: BTreeSet<_> = names(next).into_values().chain(detached.iter().map(ToString::to_string)).collect();
    let is_dropped = |key: &Key| !kept.contains(&key.name);
    let live = match live_pools(prior, cx).await {
        Ok(Some(live)) => live,
        Err(error) if !cx.is_planning() => return Err(error),
        // The NodePools cannot be read, so the sizes are taken from the state.
        _ => {
            let dropped = prior.pools().filter(|(key, _)| is_dropped(key));
            return Ok(dropped.filter_map(|(key, pool)| changes::as_loss(&key, pool.spec.size().1)).collect());
        }
    };
    let mut managed: BTreeSet<_> = prior.pools().map(|(key, _)| key).collect();
    let owner = prior.key().to_string();
    let made: Vec<_> = live.all(NODE_POOL).filter(|pool| pool.annotation(marks::OWNER) == Some(&owner)).collect();
    if made.iter().any(|pool| is_dropped(&pool.key) && !managed.contains(&pool.key)) {
        let main = cx.kubernetes()?.list_for_check(&prior.key().into()).await?.unwrap_or_default();
        let unfinished = main.iter().flat_map(|main| marks::listed_parts(main, &[NODE_POOL]));
        managed.extend(unfinished.filter(|key| made.iter().any(|pool| pool.key == *key)));
    }
    let dropped = managed.iter().filter(|key| is_dropped(key)).filter_map(|key| live.get(key));
    Ok(dropped.filter_map(|pool| changes::as_loss(&pool.key, changes::nodes(pool))).collect())
}

/// Warns that pools may be deleted if a `dynamic` block makes them from a value that is not known until the apply.
pub fn warn_if_unknown(prior: &HostedCluster, next: &Draft<HostedCluster>) -> Option<Diagnostic> {
    let heading = "The pools are not known until the apply. It deletes whichever of these is then left out:";
    let list = listing(heading, prior.pools().map(|(key, _)| key)).filter(|_| are_unknown(next))?;
    Some(Diagnostic::warning("This change may delete pools", list))
}

fn are_unknown(cluster: &Draft<HostedCluster>) -> bool {
    *cluster.value().get(HostedCluster::NODE_POOL.name()) == Value::Unknown
}

/// Checks each pool that is new, or changes its size or release, against the NodePools that exist.
pub async fn check(cluster: &HostedCluster, prior: Option<&HostedCluster>, cx: &Context) -> Result<Diagnostics> {
    let (mut found, owner) = (Diagnostics::default(), cluster.key());
    for (label, (key, pool)) in cluster.node_pool.keys().zip(cluster.pools()) {
        let problems = match prior.and_then(|prior| Some((prior, prior.node_pool.get(label)?))) {
            Some((prior, before)) => {
                let (before, after) =
                    ((&before.spec, prior.release_of(before)), (&pool.spec, cluster.release_of(pool)));
                changes::check(&key, before, after, cx).await?
            }
            None => cx.check_cached_first(|management| collisions::of_pool(&key, &owner, management, cx)).await?,
        };
        found.add(problems.at(Path::from(HostedCluster::NODE_POOL).key(label)));
    }
    Ok(found)
}

/// Gives each pool that sets neither `replicas` nor `autoscaling` the present size of its NodePool.
pub async fn keep_sizes(cluster: &mut HostedCluster, cx: &Context) -> Result<()> {
    let keys: Vec<_> = cluster.pools().map(|(key, _)| key).collect();
    for (key, pool) in keys.iter().zip(cluster.node_pool.values_mut()) {
        changes::keep_size(&mut pool.spec, key, cx).await?;
    }
    Ok(())
}

/// The NodePools of the cluster's namespace; `None` if they may not be listed.
async fn live_pools(cluster: &HostedCluster, cx: &Context) -> Result<Option<Snapshot>> {
    Ok(cx.kubernetes()?.list_for_check(&NODE_POOL.all().within(&cluster.namespace)).await?.map(Snapshot::from_iter))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    #[test]
    fn a_pool_follows_its_name_to_a_new_label() {
        let cluster = |pools: Json| Draft::new(Value::from(&json!({ "name": "hc", "node_pool": pools })));
        let prior = cluster(json!({ "a": { "name": "hc-a" }, "b": { "name": "hc-c" } }));
        for (pools, expected, why) in [
            (json!({ "a": {}, "b": {} }), "", "a block without a name keeps the one that it has"),
            (json!({ "x": { "name": "hc-a" }, "b": {} }), "a>x", "the name is given"),
            (json!({ "a": {}, "c": {} }), "b>c", "the name is the default of the new label"),
            (json!({ "x": {}, "b": {} }), "", "another name is another pool"),
            (json!({ "a": { "name": "hc-c" }, "b": { "name": "hc-a" } }), "a>b b>a", "two swap"),
            (json!({ "b": { "name": "hc-a" } }), "", "the label is that of a pool that goes"),
        ] {
            let moves = relabellings(&prior, &cluster(pools)).into_iter().map(|it| format!("{}>{}", it.from, it.to));
            assert_eq!(Vec::from_iter(moves).join(" "), expected, "{why}");
        }
    }
}
