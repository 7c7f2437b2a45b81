//! What stand-ins are made of: watched caches, controllers, steps that a test can script, and webhooks.

mod cache;
mod context;
mod controller;
mod script;
mod webhook;

pub use cache::Event;
pub use context::Context;
pub use controller::Controller;
pub use script::{ANY, Failure, Script, Step};
pub use webhook::{Review, Verdict, Webhook};
