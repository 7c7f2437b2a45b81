//! The front end for Terraform and OpenTofu. It answers the CLI's calls with the engine's, and holds all that is
//! particular to the CLIs:
//!
//! - `plan` says which values are unknown until the apply, and which changes are replacements.
//! - `apply` works out why the CLI asks for a create or a delete, and keeps an interrupted create from being tainted.
//! - `succession` and `private` carry what one call knows to another.
//! - `wording` puts the engine's remedies in terms of the CLI's commands.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

mod apply;
mod digest;
mod lookups;
mod plan;
mod private;
mod resource;
mod run;
#[cfg(test)]
mod sample;
mod succession;
mod wording;

use engine::ProviderConfig;
pub use run::Run;
use schema::Schema;
use tfplugin::{DataHandler, EphemeralHandler, Provider, ResourceHandler};

use crate::lookups::LookupHandler;
use crate::resource::Handler;

/// Everything that the plugin serves.
pub fn provider() -> Provider<Run> {
    let resources = resources::managed()
        .into_iter()
        .map(|it| (it.resource_type().name, Box::new(Handler(it)) as Box<dyn ResourceHandler<Run>>));
    let data_sources = resources::data_sources()
        .into_iter()
        .map(|it| (it.name, Box::new(LookupHandler(it)) as Box<dyn DataHandler<Run>>));
    let ephemeral_resources = resources::ephemeral_resources()
        .into_iter()
        .map(|it| (it.name, Box::new(LookupHandler(it)) as Box<dyn EphemeralHandler<Run>>));
    Provider {
        config: ProviderConfig::block(),
        configure: Run::new,
        word: wording::word,
        logged_crates: &["engine", "resources", "terraform_provider_hcp"],
        resources: resources.collect(),
        data_sources: data_sources.collect(),
        ephemeral_resources: ephemeral_resources.collect(),
    }
}
