//! Checks of a change to a pool that need its live NodePool: how many nodes it has, and which version they run.

use engine::Context;
use engine::kubernetes::{Key, Object};
use engine::messages::listing;
use engine::values::{ReleaseImage, find};
use schema::{Diagnostic, Diagnostics, ErrorKind, Result};

use super::{PoolBlock, PoolSpec};
use crate::hosted::versions::is_later_minor;

/// A pool's settings, and the release that it is to run.
pub type Revision<'a> = (&'a PoolSpec, &'a ReleaseImage);

/// How many nodes a NodePool has, or is about to have.
pub fn nodes(pool: &Object) -> u32 {
    let counts = ["spec.replicas", "spec.autoScaling.min", "status.replicas"].map(|path| pool.number(path));
    counts.into_iter().flatten().filter_map(|count| count.try_into().ok()).max().unwrap_or(0)
}

/// How a plan names a pool that it deletes. A pool without nodes is no loss.
pub fn as_loss(pool: &Key, nodes: u32) -> Option<String> {
    (nodes > 0).then(|| format!("{pool}, with {}", counted(nodes)))
}

fn counted(nodes: u32) -> String {
    if nodes == 1 { "1 node".to_owned() } else { format!("{nodes} nodes") }
}

pub async fn look_up(pool: &Key, cx: &Context) -> Result<Option<Object>> {
    Ok(cx.kubernetes()?.list_for_check(&pool.clone().into()).await?.and_then(|mut found| found.pop()))
}

/// Gives a pool that has neither `replicas` nor `autoscaling` the size of its NodePool, if that exists.
pub async fn keep_size(spec: &mut PoolSpec, key: &Key, cx: &Context) -> Result<()> {
    if !spec.is_sized() {
        let size = |pool: Object| pool.number("spec.replicas").map_or(Some(nodes(&pool)), |it| it.try_into().ok());
        spec.replicas = look_up(key, cx).await?.and_then(size);
    }
    Ok(())
}

pub async fn check(key: &Key, before: Revision<'_>, after: Revision<'_>, cx: &Context) -> Result<Diagnostics> {
    let ((old, old_release), (new, new_release)) = (before, after);
    // A plan that goes from one number of replicas to another shows the loss by itself.
    let is_evident = old.replicas.is_some() && new.size().1 > 0;
    let may_shrink_unseen = new.is_sized() && new.size() != old.size() && !is_evident;
    let mut found = Diagnostics::default();
    let rewritten_lists = old.node_config.rewritten_lists(&new.node_config, &key.name);
    if (may_shrink_unseen || old_release != new_release || !rewritten_lists.is_empty())
        && let Some(pool) = look_up(key, cx).await?
    {
        found.add(warn_of_shrinking(&pool, new.size().1).filter(|_| may_shrink_unseen));
        found.add(refuse_downgrade(&pool, new_release).filter(|_| old_release != new_release));
        found.add(warn_of_detaching(&pool, &rewritten_lists));
    }
    Ok(found)
}

/// A write replaces a whole list, so it drops the ConfigMaps that somebody else has put in that list.
fn warn_of_detaching(pool: &Object, rewritten_lists: &[(&str, Vec<String>)]) -> Option<Diagnostic> {
    let dropped = rewritten_lists.iter().flat_map(|(path, configured)| {
        let names = pool.items(path).iter().filter_map(|reference| find(reference, "name").as_str());
        names.filter(|name| configured.iter().all(|it| it != name)).map(move |name| format!("{name}, in {path}"))
    });
    let list = listing(&format!("{} names ConfigMaps that the configuration does not:", pool.key), dropped)?;
    let effect =
        "This change takes them off the pool, which may replace or reboot every node. To keep one, configure it too.";
    Some(Diagnostic::warning("This change removes node configuration", format!("{list}\n\n{effect}")))
}

fn warn_of_shrinking(pool: &Object, most: u32) -> Option<Diagnostic> {
    let nodes = nodes(pool);
    let detail = format!("{} has {}, and will keep {most}.", pool.key, counted(nodes));
    (nodes > most).then(|| Diagnostic::warning("This change deletes nodes", detail))
}

/// Refuses an earlier minor version. The operator would refuse it too, and then do nothing more for the pool.
fn refuse_downgrade(pool: &Object, release: &ReleaseImage) -> Option<Diagnostic> {
    let (running, wanted) = (pool.text("status.version")?.parse().ok()?, release.version()?);
    let detail =
        format!("{} runs {running}, and cannot be downgraded to another minor version, such as {wanted}.", pool.key);
    is_later_minor(&running, &wanted).then(|| {
        Diagnostic::error("Unsupported downgrade", detail).of_kind(ErrorKind::Invalid).at(PoolBlock::RELEASE_IMAGE)
    })
}
