//! The private data that the CLI carries from one call to another.

use std::collections::{BTreeMap, BTreeSet};

use engine::State;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfplugin::Stored;

use crate::digest::digest_of_inputs;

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
        /// The name depends on something that is not applied yet, so it may turn out to be another.
        #[serde(default)]
        is_name_unknown: bool,
    },
    /// From the plan of a destroy. An ordinary destroy is planned by one process and applied by another. The CLI plans
    /// the delete of a deposed entry again while it applies, so a delete that finds its own process here is of that sort.
    Destroy {
        planned_by: String,
        /// What is stored with the entry, which gets it back if the delete fails.
        stored: Option<Applied>,
    },
    Applied(Applied),
}

/// What is stored with an entry.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Applied {
    /// The inputs that were last applied. A refresh overwrites those in the state, so only this tells a change to the
    /// configuration from a change to the object.
    inputs: String,
    /// For a deposed entry whose delete was refused, the resources that may have taken its place.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub successors: BTreeSet<String>,
}

impl Applied {
    pub fn of(state: &State) -> Self {
        Self { inputs: digest_of_inputs(state.resource_type.inputs(), &state.value), successors: BTreeSet::new() }
    }
}

impl Private {
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }

    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    pub fn applied(state: &State) -> Self {
        Self::Applied(Applied::of(state))
    }

    /// What is, or was, stored with the entry.
    pub fn stored(&self) -> Option<Applied> {
        match self {
            Self::Applied(applied) => Some(applied.clone()),
            Self::Destroy { stored, .. } => stored.clone(),
            Self::Successor { .. } => None,
        }
    }

    /// An entry whose inputs count as applied.
    pub fn store_as_applied(state: State) -> Stored {
        Self::applied(&state).store(state)
    }

    /// An entry as the CLI is to store it.
    pub fn store(self, state: State) -> Stored {
        Stored { state: state.value, private: self.encode() }
    }
}
