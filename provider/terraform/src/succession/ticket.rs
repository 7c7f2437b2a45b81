//! A *ticket* is a file by which a plan proves to its apply that the state holds an unfinished create.
//!
//! Under `create_before_destroy`, the apply asks for the new create without showing the tainted entry, so the create
//! looks exactly like another workspace's. The plan has seen the tainted entry. But the plan runs in another process,
//! and the CLI carries no data from the plan of a create to its apply. So the plan leaves a file in the CLI's data
//! directory.
//!
//! If a ticket cannot be written or read, the only effect is that the create refuses, with advice to `untaint`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use engine::State;
use serde::{Deserialize, Serialize};

use super::Identity;
use crate::digest::{digest, digests_by_field};

#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub attempt: String,
    /// Whether the plan has said that the create may rewrite a Secret.
    pub may_rotate: bool,
    /// A digest of each input that the plan knew. The ticket does not count for a create with other inputs.
    inputs: BTreeMap<String, String>,
}

pub fn issue(planned: &State, attempt: &str, may_rotate: bool) {
    let ticket = Ticket {
        attempt: attempt.to_owned(),
        may_rotate,
        inputs: digests_by_field(planned.resource_type.inputs(), &planned.value),
    };
    if let Err(error) = fs::write(path(planned), serde_json::to_vec(&ticket).unwrap_or_default()) {
        tracing::debug!("cannot write the ticket for resuming {}: {error}", planned.subject());
    }
}

pub fn read(planned: &State) -> Option<Ticket> {
    let ticket: Ticket = serde_json::from_slice(&fs::read(path(planned)).ok()?).ok()?;
    let inputs = digests_by_field(planned.resource_type.inputs(), &planned.value);
    ticket.inputs.iter().all(|(name, digest)| inputs.get(name) == Some(digest)).then_some(ticket)
}

pub fn revoke(planned: &State) {
    // Most creates have no ticket, so a failure is expected.
    let _ = fs::remove_file(path(planned));
}

/// The CLI's workspaces share the data directory, so the name of the file depends on the workspace too.
fn path(planned: &State) -> PathBuf {
    let directory = PathBuf::from(env::var_os("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()));
    let workspace = env::var("TF_WORKSPACE").or_else(|_| fs::read_to_string(directory.join("environment")));
    let Identity(resource_type, mut names) = Identity::of(planned);
    names.push(workspace.as_deref().map_or("default", str::trim).into());
    directory.join(format!("{resource_type}-{}.resume", digest(&schema::Value::List(names))))
}
