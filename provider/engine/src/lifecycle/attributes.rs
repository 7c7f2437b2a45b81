//! The attributes that the engine adds to every resource.

use schema::{Block, Schema};

use super::Ownership;
use super::inputs::Inherited;
use crate::values::GoDuration;
use crate::{Protection, ResourceType};

/// The inputs that direct the engine, and are never sent to an API. [`whole_schema`] says which of them a resource has.
#[derive(Debug, Schema)]
pub struct Controls {
    /// Permit anything that destroys this resource and creates it anew: a change to an immutable setting, or an
    /// explicit request to replace it.
    #[schema(local)]
    pub allow_replace: Option<bool>,
    /// Refuse to destroy or replace this resource, or to delete a part of it that holds nodes or data. To lift the
    /// protection, apply `false` first.
    #[schema(local)]
    pub deletion_protection: Option<bool>,
    /// Change or destroy this resource even if that breaks something that uses it. For a destroy, apply `true` first.
    #[schema(local)]
    pub force_destroy: Option<bool>,
    /// How long each operation may take, waiting included.
    #[schema(block, local)]
    pub timeouts: Timeouts,
}

#[derive(Debug, Schema)]
pub struct Timeouts {
    /// The limit for a create, such as `45m`.
    #[schema(local)]
    pub create: Option<GoDuration>,
    /// The limit for an update.
    #[schema(local)]
    pub update: Option<GoDuration>,
    /// The limit for a destroy.
    #[schema(local)]
    pub delete: Option<GoDuration>,
}

/// The outputs that the engine adds to every resource, to keep track of it from one call to the next.
#[derive(Debug, Schema)]
pub struct Bookkeeping {
    /// The ID that imports this resource.
    pub id: Option<String>,
    /// Whether the last create or update finished, its wait included.
    pub provisioned: Option<bool>,
    /// Goes up by one whenever an apply writes a changed write-only input to its Secret.
    pub secrets_revision: Option<i64>,
    /// Differences that no other attribute shows, such as a missing part. The next apply repairs them.
    pub drift: Vec<String>,
    /// Settings that the configuration has never set, and that therefore stay as they were found, as after an import.
    /// The keys are attribute paths, and the values are JSON.
    pub inherited: Inherited,
    /// Internal: how the provider recognises this resource's own objects.
    pub ownership: Ownership,
}

/// The full schema of a type: its own inputs and outputs, and the engine's attributes that apply to it.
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
        // Leaking is harmless here: a schema is built once, and lasts as long as the process.
        timeouts.doc = format!("{} Each defaults to {minutes} minutes.", timeouts.doc).leak();
    }
    block
}
