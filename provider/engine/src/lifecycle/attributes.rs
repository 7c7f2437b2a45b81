//! The attributes that the engine adds to every resource.

use schema::{Block, Schema};

use super::Ownership;
use super::inputs::Inherited;
use crate::values::GoDuration;
use crate::{Protection, ResourceType};

/// Settings that direct the engine. A resource has those that apply to it.
#[derive(Debug, Schema)]
pub struct Controls {
    /// Permit a change, a `-replace` or a `taint` that destroys this resource and creates it anew.
    #[schema(local)]
    pub allow_replace: Option<bool>,
    /// Refuse to destroy or replace this resource, or to delete a part of it that holds nodes or data. Apply `false` first
    /// to lift it.
    #[schema(local)]
    pub deletion_protection: Option<bool>,
    /// Change or destroy this resource even if that breaks something that uses it. Apply it before the destroy.
    #[schema(local)]
    pub force_destroy: Option<bool>,
    /// How long each operation may take, waiting included.
    #[schema(block, local)]
    pub timeouts: Timeouts,
}

#[derive(Debug, Schema)]
pub struct Timeouts {
    /// For a create, such as `45m`.
    #[schema(local)]
    pub create: Option<GoDuration>,
    /// For an update.
    #[schema(local)]
    pub update: Option<GoDuration>,
    /// For a destroy.
    #[schema(local)]
    pub delete: Option<GoDuration>,
}

/// What the engine records about a resource.
#[derive(Debug, Schema)]
pub struct Bookkeeping {
    /// The ID by which it is imported.
    pub id: Option<String>,
    /// Whether the last create or update finished, its wait included.
    pub provisioned: Option<bool>,
    /// Counts the changes to write-only inputs, which a plan finds by comparing them with the cluster.
    pub secrets_revision: Option<i64>,
    /// Differences that no other attribute shows, such as a missing part. The next apply repairs them.
    pub drift: Vec<String>,
    /// Settings that are kept as they were found, because the configuration has never set them, in JSON by path.
    pub inherited: Inherited,
    /// How the provider recognises the object as this resource's own.
    pub ownership: Ownership,
}

/// A resource's own attributes, and those of the engine's that apply to it.
pub fn whole_schema(resource_type: &ResourceType) -> Block {
    let inputs = resource_type.inputs();
    let mut block = Block { doc: inputs.doc, ..Block::default() };
    block.include(inputs);
    block.include(Controls::block());
    block.include_outputs(resource_type.outputs());
    block.include_outputs(Bookkeeping::block());
    let applies = [
        (Controls::ALLOW_REPLACE.name(), resource_type.protection == Protection::Always),
        (Controls::DELETION_PROTECTION.name(), resource_type.protection != Protection::None),
        (Controls::FORCE_DESTROY.name(), resource_type.can_be_in_use),
        (Bookkeeping::SECRETS_REVISION.name(), inputs.has_secrets()),
    ];
    block.fields.retain(|field| !applies.contains(&(field.name, false)));
    if let Some(timeouts) = block.fields.iter_mut().find(|field| field.name == Controls::TIMEOUTS.name()) {
        let minutes = resource_type.timeout.as_secs() / 60;
        // A schema is built once, and lasts as long as the process.
        timeouts.doc = format!("{} Each defaults to {minutes} minutes.", timeouts.doc).leak();
    }
    block
}
