//! The front end for Terraform and OpenTofu. It answers the CLI's calls with the engine's, and holds all that is
//! particular to the CLIs:
//!
//! - `plan` says which values are unknown until the apply, and which changes are replacements.
//! - `apply` works out why the CLI asks for a create or a delete, and keeps an interrupted create from being tainted.
//! - `succession` and `private` carry what one call knows to another.
//! - `pool_map` offers a cluster's labelled blocks as a map too.
//! - `wording` puts the engine's remedies in terms of the CLI's commands.

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

mod apply;
mod digest;
mod lookups;
mod plan;
mod pool_map;
mod private;
mod resource;
mod run;
#[cfg(test)]
mod sample;
mod succession;
mod wording;

use engine::{Definition, Lifecycle, ProviderConfig};
use resources::hosted::HostedCluster;
pub use run::Run;
use schema::Schema;
use tfplugin::{DataHandler, EphemeralHandler, Provider, ResourceHandler};

use crate::lookups::LookupHandler;
use crate::pool_map::WithPoolMap;
use crate::resource::Handler;

/// Everything that the plugin serves.
pub fn provider() -> Provider<Run> {
    let resources = resources::managed().into_iter().map(|it| (it.resource_type().name, handler_of(it)));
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

fn handler_of(lifecycle: Box<dyn Lifecycle>) -> Box<dyn ResourceHandler<Run>> {
    let is_cluster = lifecycle.resource_type().name == HostedCluster::TYPE.name;
    if is_cluster { Box::new(WithPoolMap::new(Handler(lifecycle))) } else { Box::new(Handler(lifecycle)) }
}
