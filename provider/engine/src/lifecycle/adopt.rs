//! Reading the parts of an imported resource that the import itself could not see.
//!
//! An import does not know which labels the user will give to blocks such as node pools, nor every immutable input that
//! fits the object. So when a configuration first names such a block or input, the object is read again with that name
//! in hand. The diff then compares against what exists, and does not plan to create a pool that is there already.

use schema::{Block, Diagnostic, Path, Result, Value};

use super::inputs::{Scope, Unconfigured, refresh_inputs, union};
use super::{Change, Pending, State, observe};
use crate::messages::{abridged, listing};
use crate::{Backend, Context, Definition};

/// Finds the blocks and immutable inputs that are new in `proposed`, and adds their live values to `before`. Returns
/// whether it read the objects again, in which case the caller must propose again.
pub async fn adopt<R: Definition, B: Backend<R>>(
    prior: &State,
    config: &Value,
    proposed: &Value,
    before: &mut Value,
    unconfigured: &mut Unconfigured,
    cx: &Context,
) -> Result<bool> {
    let fields = || R::block().inputs().filter(|field| !field.behaviour.local);
    let labelled = fields().filter_map(|field| Some((field.name, field.labelled_block()?)));
    let blocks =
        labelled.flat_map(|(name, body)| proposed.get(name).entries().map(move |(label, _)| (name, label, body)));
    let new_blocks: Vec<_> = blocks.filter(|(name, label, _)| before.get(name).get(label).is_null()).collect();
    let immutables = fields().filter(|field| field.behaviour.immutable && !field.block).map(|field| field.name);
    let is_first_diff = prior.pending() == Some(Pending::Import);
    let is_new = |name: &&str| is_first_diff && before.get(name).is_null() && !proposed.get(name).is_null();
    let new_immutables: Vec<_> = immutables.filter(is_new).collect();
    if (new_blocks.is_empty() && new_immutables.is_empty()) || !cx.is_configured() {
        return Ok(false);
    }
    let Ok(both) = R::decode(&union(R::block(), before, &proposed.without_unknowns())) else { return Ok(false) };
    // Without a main object, a read would give back the proposed blocks as if it had found them.
    let Some(live) = observe::expect_main_object::<R, B>(&both, prior, cx).await? else { return Ok(false) };
    let seen = Value::from(observe::read::<R, B>(&both, &live, &prior.ownership()).inputs);
    new_immutables.into_iter().for_each(|name| before.set(name, seen.get(name).clone()));
    for (name, label, body) in new_blocks {
        let found = seen.get(name).get(label);
        if !found.is_null() {
            let (path, found) =
                (Path::from(name).key(label), refresh_inputs(body, &Value::Null, found, Scope::Whole).0);
            let heading = "takes over an object that exists. The plan shows its values as new, and these change:";
            let list = listing(heading, changes(body, &found, config.at(&path), &Path::default()));
            cx.report(list.map(|list| Diagnostic::warning("An adopted object changes", list).at(path.clone())));
            before.entry(name).set(label, found);
            unconfigured.paths.insert(path.to_string());
        }
    }
    Ok(true)
}

/// Drops each change that only writes down an immutable value which the object has already, and records that value in
/// `before`. The state lacks such a value if no configuration has set it, or if it is older than the attribute.
pub async fn drop_changes_already_made<R: Definition, B: Backend<R>>(
    changes: &mut Vec<Change>,
    before: &mut Value,
    prior: &State,
    cx: &Context,
) {
    let is_newly_set = |change: &Change| change.from.is_null() && change.to.is_known();
    let Some(resource) = changes.iter().any(is_newly_set).then(|| R::decode(before).ok()).flatten() else { return };
    // If the object cannot be read, the changes stand.
    let Ok(Some(live)) = observe::expect_main_object::<R, B>(&resource, prior, cx).await else { return };
    let seen = Value::from(observe::read::<R, B>(&resource, &live, &prior.ownership()).inputs);
    for change in changes.extract_if(.., |change| is_newly_set(change) && *seen.at(&change.path) == change.to) {
        *before.entry_at(&change.path) = change.to;
    }
}

/// Says which imported maps and documents lose keys in the state alone. A plan cannot hold a key that the configuration
/// lacks, and so shows those keys as removed.
pub fn warn_of_kept_keys(stored: &State, restated: &State) -> Option<Diagnostic> {
    let shared = stored.resource_type.inputs().inputs().filter(|field| field.behaviour.by_key);
    let narrowed = shared.filter(|field| !field.same(stored.value.get(field.name), restated.value.get(field.name)));
    let names = abridged(narrowed.map(|field| format!("`{}`", field.name)), " and ");
    let detail = format!(
        "{} has keys in {names} that the configuration does not set. The plan shows them as removed, because they \
         leave the state. The object keeps them.",
        stored.subject()
    );
    (!names.is_empty()).then(|| Diagnostic::warning("The import leaves some keys unmanaged", detail))
}

/// Describes each value of the live block `found` that `config` overwrites, as in `replicas, from 12 to 2`.
fn changes(block: &Block, found: &Value, config: &Value, path: &Path) -> Vec<String> {
    let changes = block.inputs().flat_map(|field| {
        let (found, config, path) = (found.get(field.name), config.get(field.name), path.join(field.name));
        match field.single_block() {
            _ if !field.is_set(found) || !field.is_set(config) || field.same(found, config) => Vec::new(),
            Some(body) => changes(body, found, config, &path),
            None if config.is_known() => vec![format!("{path}, from {} to {}", found.to_json(), config.to_json())],
            None => vec![format!("{path}, from {} to a value that is not known yet", found.to_json())],
        }
    });
    changes.collect()
}
