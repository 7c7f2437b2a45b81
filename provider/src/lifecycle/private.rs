//! The private data that the CLI carries from one call to another.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfplugin::Stored;

use super::Definition;
use super::inputs::digest_of_inputs;
use super::state::State;

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Private {
    /// From the plan of a create. In a replacement that deletes first, the CLI hands it to the delete, which has no
    /// other way to tell a replacement from a destroy, or to learn what will follow.
    Successor {
        immutables: BTreeMap<String, Json>,
        allow_replace: bool,
        #[serde(default)]
        force_destroy: bool,
        /// A digest of the attributes that name the new object.
        #[serde(default)]
        name: String,
        /// The plan has said that the create may rewrite a Secret of the objects that it goes on with.
        #[serde(default)]
        may_rotate: bool,
    },
    /// From the plan of a destroy. An ordinary destroy is planned by one process and applied by another. The CLI plans
    /// the delete of a deposed entry again while it applies, so a delete that finds its own process here is of that sort.
    Destroy { planned_by: String },
    /// Stored with an entry: the inputs that were last applied. A refresh overwrites those in the state, so only this
    /// tells a change to the configuration from a change to the object.
    Applied { inputs: String },
}

impl Private {
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }

    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    pub fn applied<R: Definition>(state: &State) -> Self {
        Self::Applied { inputs: digest_of_inputs(R::block(), &state.0) }
    }

    /// An entry as the CLI is to store it.
    pub fn store(self, state: State) -> Stored {
        Stored { state: state.0, private: self.encode() }
    }
}
