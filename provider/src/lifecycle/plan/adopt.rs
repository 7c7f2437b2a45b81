//! Taking over what an import could not see.

use std::collections::BTreeSet;

use tfplugin::schema::Block;
use tfplugin::{Diagnostic, Path, Result, Value};

use super::Planner;
use crate::lifecycle::inputs::{Scope, settle, union};
use crate::lifecycle::ownership::Pending;
use crate::lifecycle::state::State;
use crate::lifecycle::{Resource, refresh};
use crate::messages::listing;

impl<R: Resource> Planner<'_, R> {
    /// An import cannot know the labels of blocks, nor every immutable input that the object is consistent with.
    /// When the configuration names one, the object is read again in its light, and the plan starts from that.
    pub(super) async fn adopt(
        &self,
        prior: &State,
        planned: &Value,
        before: &mut Value,
        unclaimed: &mut BTreeSet<String>,
    ) -> Result<bool> {
        let fields = || R::block().inputs().filter(|field| !field.behaviour.local);
        let labelled = fields().filter_map(|field| Some((field.name, field.labelled_block()?)));
        let listed =
            labelled.flat_map(|(name, body)| planned.get(name).entries().map(move |(label, _)| (name, label, body)));
        let blocks: Vec<_> = listed.filter(|(name, label, _)| before.get(name).get(label).is_null()).collect();
        let immutables = fields().filter(|field| field.behaviour.immutable && !field.block).map(|field| field.name);
        let is_first_plan = prior.pending() == Some(Pending::Import);
        let newly_set = |name: &&str| is_first_plan && before.get(name).is_null() && !planned.get(name).is_null();
        let attributes: Vec<_> = immutables.filter(newly_set).collect();
        if (blocks.is_empty() && attributes.is_empty()) || !self.cx.is_configured() {
            return Ok(false);
        }
        let Ok(both) = R::decode(&union(R::block(), before, &planned.without_unknowns())) else { return Ok(false) };
        let ownership = prior.ownership();
        let seen = Value::from(refresh::read(&both, &both.observe(&ownership, self.cx).await?, &ownership).inputs);
        attributes.into_iter().for_each(|name| before.set(name, seen.get(name).clone()));
        for (name, label, body) in blocks {
            let found = seen.get(name).get(label);
            if !found.is_null() {
                let (path, found) = (Path::from(name).key(label), settle(body, &Value::Null, found, Scope::Whole).0);
                let heading = "takes over an object that exists. The plan shows its values as new, and these change:";
                let list = listing(heading, changes(body, &found, self.config.at(&path), &Path::default()));
                self.cx
                    .report(list.map(|list| Diagnostic::warning("An adopted object changes", list).at(path.clone())));
                before.entry(name).set(label, found);
                unclaimed.insert(path.to_string());
            }
        }
        Ok(true)
    }
}

/// The values that an object has and that `config` overwrites, as in `replicas, from 12 to 2`.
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
