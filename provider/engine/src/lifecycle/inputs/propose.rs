//! The inputs that a change aims for: those of the configuration, with defaults and inherited settings filled in.

use std::collections::BTreeSet;

use schema::{Block, Field, Path, Value};

use super::Inherited;

/// The resource as it exists before the change.
#[derive(Clone, Copy)]
pub struct Existing<'a> {
    /// The attributes of the prior state, as the user spelled them. Null for a create.
    pub stated: &'a Value,
    /// `stated`, with the settings that are inherited or about to be adopted filled in. Null for a create.
    pub effective: &'a Value,
    pub unconfigured: &'a Unconfigured,
}

/// The settings that no configuration has set yet, as after an import. If the configuration leaves out such a setting,
/// the setting stays as it was found. Any other setting that is left out goes back to its default.
#[derive(Default)]
pub struct Unconfigured {
    /// Every setting is unconfigured, as in an import that has not been applied yet.
    pub everything: bool,
    /// The settings at or under these paths are unconfigured.
    pub paths: BTreeSet<String>,
}

impl Unconfigured {
    pub fn is_empty(&self) -> bool {
        !self.everything && self.paths.is_empty()
    }

    fn has(&self, path: &Path) -> bool {
        !self.paths.is_empty() && self.paths.contains(&path.to_string())
    }
}

/// Returns the planned inputs, and the settings that are inherited from now on.
pub fn propose(block: &Block, config: &Value, prior: Existing) -> (Value, Inherited) {
    let mut proposer = Proposer { unconfigured: prior.unconfigured, inherited: Inherited::new() };
    let exists = !prior.effective.is_null();
    let place = Position {
        path: Path::default(),
        config,
        stated: prior.stated,
        effective: prior.effective,
        exists,
        unconfigured: prior.unconfigured.everything,
    };
    (proposer.block(block, &place), proposer.inherited)
}

struct Proposer<'a> {
    unconfigured: &'a Unconfigured,
    inherited: Inherited,
}

/// One attribute or block, with its value in the configuration and in both forms of [`Existing`].
struct Position<'a> {
    path: Path,
    config: &'a Value,
    stated: &'a Value,
    effective: &'a Value,
    /// Whether the enclosing resource or block exists already. If not, defaults apply as they do in a create.
    exists: bool,
    unconfigured: bool,
}

impl Proposer<'_> {
    fn enter<'a>(&self, parent: &Position<'a>, path: Path, name: &str) -> Position<'a> {
        Position {
            unconfigured: parent.unconfigured || self.unconfigured.has(&path),
            path,
            config: parent.config.get(name),
            stated: parent.stated.get(name),
            effective: parent.effective.get(name),
            exists: parent.exists,
        }
    }

    fn block(&mut self, block: &Block, here: &Position) -> Value {
        let fields = block.inputs().map(|field| {
            let mut place = self.enter(here, here.path.join(field.name), field.name);
            let mut alternatives = block.alternatives_to(field.name).filter_map(|alternative| block.field(alternative));
            // Setting an alternative, such as `autoscaling` for `replicas`, ends any claim of the old value to stay.
            let is_displaced = alternatives.any(|alternative| alternative.is_set(here.config.get(alternative.name)));
            place.unconfigured &= !field.behaviour.local && !is_displaced;
            let keeps_its_value = field.behaviour.sticky && place.exists && place.config.is_null();
            let planned = match keeps_its_value {
                true if self.depends_on_an_alternative(block, field, here) => Value::Unknown,
                true if is_displaced => Value::Null,
                _ => self.field(field, place, here.config.is_null()),
            };
            (field.name.to_owned(), planned)
        });
        fields.collect()
    }

    /// Whether the value of a sticky attribute must wait for the apply, because an alternative to the attribute is
    /// being dropped or is unknown. For example, a pool that gives up `autoscaling` has no `replicas` to keep, so the
    /// apply takes the number of nodes that the pool has then.
    fn depends_on_an_alternative(&self, block: &Block, sticky: &Field, here: &Position) -> bool {
        block.alternatives_to(sticky.name).filter_map(|alternative| block.field(alternative)).any(|alternative| {
            let place = self.enter(here, here.path.join(alternative.name), alternative.name);
            let is_dropped =
                alternative.is_set(place.effective) && !alternative.is_set(place.config) && !place.unconfigured;
            is_dropped || *place.config == Value::Unknown
        })
    }

    /// The planned value of one attribute or block. `in_absent_block` says that the configuration lacks the block
    /// that holds the field, so that a value which must stay can be kept only in `inherited`.
    fn field(&mut self, field: &Field, mut place: Position, in_absent_block: bool) -> Value {
        let config = place.config;
        if field.is_write_only() {
            Value::Null
        } else if *config == Value::Unknown {
            Value::Unknown
        } else if let Some(body) = field.single_block().filter(|_| !(field.nullable && config.is_null())) {
            place.exists &= !(field.nullable && place.effective.is_null());
            let planned = self.block(body, &place);
            if config.is_null() { Value::Null } else { planned }
        } else if let Some(body) = field.labelled_block() {
            self.labelled(body, &place)
        } else if field.block && !field.is_set(config) {
            self.inherit(field, &place, place.unconfigured);
            field.absent()
        } else if let Some(body) = field.ty.body().filter(|_| field.block) {
            repeated(body, &place)
        } else if config.is_null() {
            self.left_out(field, &place, in_absent_block)
        } else if !place.stated.is_null() && field.same(config, place.stated) {
            place.stated.clone()
        } else {
            config.clone()
        }
    }

    /// Plans labelled blocks. A block that exists and was never configured is inherited whole, and not deleted.
    fn labelled(&mut self, body: &Block, blocks: &Position) -> Value {
        for (label, block) in blocks.effective.entries().filter(|(label, _)| blocks.config.get(label).is_null()) {
            let path = blocks.path.key(label);
            if blocks.unconfigured || self.unconfigured.has(&path) {
                self.inherited.insert(path.to_string(), block.to_json().to_string());
            }
        }
        let planned = blocks.config.entries().map(|(label, _)| {
            let mut place = self.enter(blocks, blocks.path.key(label), label);
            place.exists &= !place.effective.is_null();
            (label.clone(), self.block(body, &place))
        });
        planned.collect()
    }

    /// The planned value of an attribute that the configuration does not set.
    fn left_out(&mut self, field: &Field, place: &Position, in_absent_block: bool) -> Value {
        let behaviour = field.behaviour;
        // Such a value is fixed at create. If a later release changed the default of an immutable attribute, applying
        // the new default would replace the resource.
        let is_fixed = behaviour.computed || (behaviour.immutable && !field.default.is_null());
        if !place.exists {
            return if behaviour.computed { Value::Unknown } else { field.default.clone() };
        }
        self.inherit(field, place, if is_fixed { in_absent_block } else { place.unconfigured });
        let is_kept = is_fixed || behaviour.sticky || place.unconfigured;
        let value = if is_kept { field.or_default(place.effective) } else { &field.default };
        if field.same(value, place.stated) { place.stated.clone() } else { value.clone() }
    }

    /// Records the present value as inherited, if it is `kept` and differs from the default.
    fn inherit(&mut self, field: &Field, place: &Position, kept: bool) {
        if kept && place.exists && !field.same(place.effective, &Value::Null) {
            self.inherited.insert(place.path.to_string(), place.effective.to_json().to_string());
        }
    }
}

/// Plans repeated blocks. They count as one value, so nothing inside them is inherited. Each block keeps the spelling
/// of the prior block at the same position, where the meaning is unchanged.
fn repeated(body: &Block, blocks: &Position) -> Value {
    let planned = blocks.config.items().iter().enumerate().map(|(index, config)| {
        let stated = blocks.stated.at(&index.into());
        propose(body, config, Existing { stated, effective: stated, unconfigured: &Unconfigured::default() }).0
    });
    Value::List(planned.collect())
}
