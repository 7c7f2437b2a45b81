//! `node_pools`: a cluster's `node_pool` blocks as one attribute, because a block's label cannot come from a variable.
//!
//! The engine knows only the blocks. This handler moves the map's entries in among them before each call, and out again
//! afterwards. A pool therefore behaves the same in either place, and a move from one to the other changes nothing.

use std::collections::BTreeMap;

use async_trait::async_trait;
use resources::hosted::HostedCluster;
use schema::{Behaviour, Block, Diagnostic, Diagnostics, Field, Path, Result, Schema, Step, Value};
use serde_json::Value as Json;
use tfplugin::{Call, ImportKey, Listed, Planned, ResourceHandler, Stored};

use crate::resource::Handler;
use crate::run::Run;

const BLOCKS: &str = HostedCluster::NODE_POOL.name();
const MAP: &str = "node_pools";
const DOC: &str = "Node pools by label, as a value that can come from a variable. Each takes what a `node_pool` block \
                   takes, with objects in place of nested blocks, and a list for `taint`. A pool can move between the \
                   two with no change. The CLIs silently ignore a misspelt key here, which they do not in a block.";

/// The handler of `hcp_hosted_cluster`.
pub struct WithPoolMap {
    inner: Handler,
    schema: Block,
}

impl WithPoolMap {
    pub fn new(inner: Handler) -> Self {
        let mut schema = Block { checks: vec![check], ..inner.schema().clone() };
        if let Some((position, blocks)) = schema.fields.iter().enumerate().find(|(_, field)| field.name == BLOCKS) {
            let behaviour = Behaviour { computed: true, ..blocks.behaviour };
            let map = Field { name: MAP, doc: DOC, block: false, behaviour, ..blocks.clone() };
            schema.fields.insert(position + 1, map);
        }
        Self { inner, schema }
    }
}

/// The rules that span the cluster's blocks, which must see all of its pools together.
fn check(config: &Value) -> Diagnostics {
    let (merged, mut found) = (merge(config), Diagnostics::default());
    for (label, _) in config.get(BLOCKS).entries().filter(|(label, _)| is_in_map(config, label)) {
        found.add(
            Diagnostic::invalid(format!("is the label of a `{BLOCKS}` block too.")).at(Path::from(MAP).key(label)),
        );
    }
    let problems = HostedCluster::block().checks.iter().flat_map(|check| check(&merged));
    found.add(Diagnostics::from_iter(problems.map(|problem| relocate(problem, config))));
    found
}

fn is_in_map(cluster: &Value, label: &str) -> bool {
    cluster.get(MAP).entries().any(|(key, _)| key == label)
}

/// A configuration or a state as the engine sees it, with every pool among the blocks.
fn merge(cluster: &Value) -> Value {
    let Value::Map(mut attributes) = cluster.clone() else { return cluster.clone() };
    let map = attributes.remove(MAP).unwrap_or_default();
    let mut merged = Value::Map(attributes);
    if map == Value::Unknown {
        merged.set(BLOCKS, Value::Unknown);
    } else if *merged.get(BLOCKS) != Value::Unknown {
        merged.entry(BLOCKS).extend(map);
    }
    merged
}

/// The reverse of [`merge`]. Each pool goes where the first of `layouts` that has its label has it.
fn split(mut merged: Value, layouts: &[&Value]) -> Value {
    if merged.is_null() {
        return merged;
    }
    let belongs_in_map = |label: &str| {
        let has_label = |layout: &&&Value| is_in_map(layout, label) || !layout.get(BLOCKS).get(label).is_null();
        layouts.iter().find(has_label).is_some_and(|layout| is_in_map(layout, label))
    };
    let pools = merged.get(BLOCKS).entries().map(|(label, pool)| (label.clone(), pool.clone()));
    let (map, blocks): (BTreeMap<_, _>, _) = pools.partition(|(label, _)| belongs_in_map(label));
    let has_map = !map.is_empty() || layouts.first().is_some_and(|layout| !layout.get(MAP).is_null());
    merged.set(BLOCKS, Value::Map(blocks));
    merged.set(MAP, if has_map { Value::Map(map) } else { Value::Null });
    merged
}

/// [`split`] for a planned state, which the CLI holds against the configuration.
fn split_plan(planned: Value, config: &Value, prior: &Value) -> Value {
    let are_pools_unknown = *planned.get(BLOCKS) == Value::Unknown;
    let mut planned = split(planned, &[config]);
    let Some(body) = HostedCluster::block().field(BLOCKS).and_then(Field::labelled_block) else { return planned };
    for place in [BLOCKS, MAP] {
        if *config.get(place) == Value::Unknown {
            planned.set(place, Value::Unknown);
        }
        for (label, pool) in config.get(place).entries() {
            if are_pools_unknown {
                planned.entry(place).set(label, with_defaults_unknown(body, pool));
            } else if prior.get(place).get(label).is_null() {
                // The engine may have kept the state's spelling, which the CLI accepts only where the state has it.
                spell_as(pool, planned.entry(place).entry(label));
            }
        }
    }
    planned
}

/// A configured pool, in which every attribute that is left out is unknown.
fn with_defaults_unknown(block: &Block, config: &Value) -> Value {
    if !matches!(config, Value::Map(_)) {
        return config.clone();
    }
    let fields = block.inputs().map(|field| {
        let value = match (field.ty.body(), config.get(field.name)) {
            (Some(body), Value::List(items)) => {
                Value::List(items.iter().map(|it| with_defaults_unknown(body, it)).collect())
            }
            (Some(body), nested) => with_defaults_unknown(body, nested),
            (None, Value::Null) => Value::Unknown,
            (None, value) => value.clone(),
        };
        (field.name.to_owned(), value)
    });
    fields.collect()
}

fn spell_as(config: &Value, planned: &mut Value) {
    match (config, planned) {
        (Value::Null, _) => {}
        (Value::Map(entries), planned @ Value::Map(_)) => {
            entries.iter().for_each(|(name, value)| spell_as(value, planned.entry(name)));
        }
        (Value::List(items), Value::List(planned)) if items.len() == planned.len() => {
            items.iter().zip(planned).for_each(|(item, planned)| spell_as(item, planned));
        }
        (_, planned) => *planned = config.clone(),
    }
}

/// Points a diagnostic about a pool at `node_pools`, if that is where `config` has the pool.
fn relocate(diagnostic: Diagnostic, config: &Value) -> Diagnostic {
    match diagnostic.path.steps() {
        [Step::Attribute(name), rest @ ..]
            if name == BLOCKS && matches!(rest.first(), Some(Step::Key(label)) if is_in_map(config, label)) =>
        {
            let path = rest.iter().fold(Path::from(MAP), |path, step| path.join(step.clone()));
            Diagnostic { path, ..diagnostic }
        }
        _ => diagnostic,
    }
}

/// Runs `work` with a call of its own, and passes on its reports and its error, each relocated.
async fn relocating<T>(call: &Call<Run>, config: &Value, work: impl AsyncFnOnce(&Call<Run>) -> Result<T>) -> Result<T> {
    let inner = Call::new(call.session.clone(), call.stop.clone());
    let result = work(&inner).await;
    call.report(Diagnostics::from_iter(inner.reported().into_iter().map(|report| relocate(report, config))));
    result.map_err(|error| relocate(error, config))
}

fn merge_stored(stored: &Stored) -> Stored {
    Stored { state: merge(&stored.state), private: stored.private.clone() }
}

#[async_trait]
impl ResourceHandler<Run> for WithPoolMap {
    fn schema(&self) -> &Block {
        &self.schema
    }

    async fn read(&self, call: &Call<Run>, prior: Stored) -> Result<Stored> {
        let read = self.inner.read(call, merge_stored(&prior)).await?;
        Ok(Stored { state: split(read.state, &[&prior.state]), ..read })
    }

    async fn plan(&self, call: &Call<Run>, prior: Stored, config: Value) -> Result<Planned> {
        let plan = async |call: &Call<Run>| self.inner.plan(call, merge_stored(&prior), merge(&config)).await;
        let mut planned = relocating(call, &config, plan).await?;
        planned.stored.state = split_plan(planned.stored.state, &config, &prior.state);
        Ok(planned)
    }

    async fn apply(&self, call: &Call<Run>, prior: Value, planned: Stored, config: Value) -> Result<Stored> {
        let apply = async |call: &Call<Run>| {
            self.inner.apply(call, merge(&prior), merge_stored(&planned), merge(&config)).await
        };
        let applied = relocating(call, &config, apply).await?;
        Ok(Stored { state: split(applied.state, &[&planned.state, &prior]), ..applied })
    }

    // The states that the other calls give have no pools.

    fn version(&self) -> i64 {
        self.inner.version()
    }

    fn upgrade(&self, from: i64, state: &mut Json) -> Result<()> {
        self.inner.upgrade(from, state)
    }

    async fn import(&self, call: &Call<Run>, key: ImportKey) -> Result<Stored> {
        self.inner.import(call, key).await
    }

    async fn move_from(&self, call: &Call<Run>, source_type: &str, source: &Json) -> Result<Stored> {
        self.inner.move_from(call, source_type, source).await
    }

    fn list_schema(&self) -> Option<&Block> {
        self.inner.list_schema()
    }

    async fn list(&self, call: &Call<Run>, config: Value) -> Result<Vec<Listed>> {
        self.inner.list(call, config).await
    }
}
