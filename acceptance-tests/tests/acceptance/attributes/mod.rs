//! Tests that are driven by the provider's own schemas, so that a new attribute is covered, or fails, by itself.

mod catalogue;
mod changes;
mod crds;
mod limits;
mod live;
mod places;
mod releases;
mod reviewed;
mod samples;
mod scenarios;

pub use limits::offline_errors;
