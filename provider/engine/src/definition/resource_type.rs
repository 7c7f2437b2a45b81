//! The facts that hold for every resource of a type.

use std::time::Duration;

use schema::{Block, Diagnostic, Draft, ErrorKind, Result, Schema, Value};
use serde_json::Value as Json;

use super::{Definition, InUse};
use crate::Relabelling;

/// Rewrites a stored state from one format to the next.
type Upgrade = fn(&mut Json) -> Result<()>;

/// The facts about the resources of type `R`. Start from [`Type::named`], and set those that differ.
pub struct Type<R: 'static> {
    /// As users write it, such as `hcp_hosted_cluster`.
    pub name: &'static str,
    pub protection: Protection,
    /// Whether a resource with these inputs holds data or grants access. If not, it can be replaced without
    /// `allow_replace`, even under [`Protection::Always`].
    pub is_precious: fn(&R) -> bool,
    /// The checks that nothing uses it. A type that has them gets the attribute `force_destroy`.
    pub in_use: Option<&'static dyn InUse<R>>,
    /// Whether its checks compare it with other resources, as an address pool is checked for overlaps. Such resources
    /// take turns to check and write. Otherwise two new pools could both pass the check, and then overlap.
    pub is_serial: bool,
    /// The default of each of its `timeouts`.
    pub timeout: Duration,
    /// Finds the labelled blocks that have only changed their label, between a state (the first argument) and a
    /// configuration (the second).
    pub relabellings: fn(&Draft<R>, &Draft<R>) -> Vec<Relabelling>,
    /// Entry `n` rewrites a stored state from format `n` to format `n + 1`. Add an entry when a state that an earlier
    /// release wrote would otherwise be misread.
    pub upgrades: &'static [Upgrade],
}

/// Which guards a resource has against being deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    None,
    /// It has the attribute `deletion_protection`.
    OnRequest,
    /// It has `deletion_protection`, and is replaced only under `allow_replace`, because it holds data or grants access.
    Always,
}

impl<R> Type<R> {
    pub const fn named(name: &'static str) -> Self {
        Self {
            name,
            protection: Protection::None,
            is_precious: |_| true,
            in_use: None,
            is_serial: false,
            timeout: Duration::from_mins(10),
            relabellings: |_, _| Vec::new(),
            upgrades: &[],
        }
    }
}

/// A [`Type`] for code that serves all types alike, and so works on plain values.
pub struct ResourceType {
    pub name: &'static str,
    pub protection: Protection,
    pub can_be_in_use: bool,
    pub timeout: Duration,
    upgrades: &'static [Upgrade],
    inputs: fn() -> &'static Block,
    outputs: fn() -> &'static Block,
    pub(crate) is_precious: fn(&Value) -> bool,
    pub(crate) relabellings: fn(&Value, &Value) -> Vec<Relabelling>,
}

impl ResourceType {
    pub fn of<R: Definition>() -> &'static Self {
        const {
            &Self {
                name: R::TYPE.name,
                protection: R::TYPE.protection,
                can_be_in_use: R::TYPE.in_use.is_some(),
                timeout: R::TYPE.timeout,
                upgrades: R::TYPE.upgrades,
                inputs: R::block,
                outputs: R::Outputs::block,
                // Inputs that do not decode count as precious, which is the safe side.
                is_precious: |inputs| R::decode(inputs).ok().is_none_or(|resource| (R::TYPE.is_precious)(&resource)),
                relabellings: |state, config| {
                    (R::TYPE.relabellings)(&Draft::new(state.clone()), &Draft::new(config.clone()))
                },
            }
        }
    }

    /// The number of the format in which this release writes states.
    pub fn state_format(&self) -> i64 {
        self.upgrades.len().try_into().unwrap_or(i64::MAX)
    }

    /// Rewrites a state that was stored in the format `from` to the present format, one format at a time.
    pub fn upgrade(&self, from: i64, state: &mut Json) -> Result<()> {
        let steps = usize::try_from(from).ok().and_then(|from| self.upgrades.get(from..));
        let unknown = || {
            Diagnostic::error("Cannot read the state", format!("There is no state format {from}."))
                .of_kind(ErrorKind::NeedsAttention)
        };
        steps.ok_or_else(unknown)?.iter().try_for_each(|step| step(state))
    }

    /// The fields of the resource's own struct.
    pub fn inputs(&self) -> &'static Block {
        (self.inputs)()
    }

    pub fn outputs(&self) -> &'static Block {
        (self.outputs)()
    }

    /// Whether `config` is known well enough to name its object: no attribute that is marked `identity` is unknown.
    pub fn is_named_by(&self, config: &Value) -> bool {
        self.inputs().identity().all(|field| config.get(field.name).is_known())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Format 0 had `gib`, a number. Format 1 renamed it to `size`, and format 2 gave it a unit.
    #[derive(Clone, Schema)]
    struct Disk {
        size: String,
    }

    fn rename_to_size(state: &mut Json) -> Result<()> {
        *state = json!({ "size": state["gib"] });
        Ok(())
    }

    fn add_unit(state: &mut Json) -> Result<()> {
        let size = state["size"].as_u64().ok_or_else(|| Diagnostic::invalid("no number"))?;
        *state = json!({ "size": format!("{size}Gi") });
        Ok(())
    }

    impl Definition for Disk {
        const TYPE: Type<Self> = Type { upgrades: &[rename_to_size, add_unit], ..Type::named("disk") };
        type Outputs = ();
    }

    #[test]
    fn a_state_passes_through_every_later_format_in_order() {
        let (disk, present) = (ResourceType::of::<Disk>(), Ok(json!({ "size": "8Gi" })));
        assert_eq!(disk.state_format(), 2);
        for (reason, from, mut state, expected) in [
            ("the oldest format takes both steps", 0, json!({ "gib": 8 }), present.clone()),
            ("a later format skips the steps before it", 1, json!({ "size": 8 }), present.clone()),
            ("the present format is left alone", 2, json!({ "size": "8Gi" }), present.clone()),
            ("a step that fails fails the upgrade", 1, json!({ "size": "x" }), Err("no number")),
            ("a later release's format is not guessed at", 3, json!({}), Err("There is no state format 3.")),
            ("nor is a negative format", -1, json!({}), Err("There is no state format -1.")),
        ] {
            let outcome = disk.upgrade(from, &mut state).map(|()| state).map_err(|error| error.detail);
            assert_eq!(outcome, expected.map_err(str::to_owned), "{reason}");
        }
    }
}
