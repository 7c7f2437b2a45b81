//! Private data: bytes that the CLI stores with a plan or a state entry, and passes back to the provider in later
//! calls.

use std::collections::{BTreeMap, BTreeSet};

use engine::{Controls, Immutables, State};
use schema::Value;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfplugin::Stored;

use crate::digest::digest_of_inputs;
use crate::succession::name_digest;

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Private {
    /// From the plan of a create. In a replacement that deletes first, the CLI passes this to the delete. That is the
    /// only way for the delete to tell a replacement from a destroy, and to learn about the resource that follows.
    Successor {
        immutables: BTreeMap<String, Json>,
        allow_replace: bool,
        #[serde(default)]
        force_destroy: bool,
        /// A digest of the attributes that name the new object.
        #[serde(default)]
        name: String,
        /// Whether the plan warned that the create may overwrite a Secret of the objects that it resumes.
        #[serde(default)]
        may_rotate: bool,
        /// Whether the new name depends on something that is not applied yet, and so may differ from the old name.
        #[serde(default)]
        is_name_unknown: bool,
    },
    /// From the plan of a destroy. An ordinary destroy is planned by one process of the provider, and applied by
    /// another. Only for a deposed entry does the CLI plan again during the apply. So if `planned_by` is the process
    /// that applies the delete, the entry is deposed.
    Destroy {
        planned_by: String,
        /// The private data that the entry had before this plan. It is put back if the delete fails.
        stored: Option<Applied>,
    },
    Applied(Applied),
}

/// The private data of an entry in the state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Applied {
    /// A digest of the inputs that were last applied. A refresh overwrites the inputs in the state, so only this digest
    /// tells a change to the configuration from a change to the object.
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

    /// The private data for the plan of a create.
    pub fn successor(planned: &State, config: &Value, may_rotate: bool) -> Self {
        Self::Successor {
            immutables: Immutables::of(planned.resource_type.inputs(), &planned.value).fingerprint(),
            allow_replace: planned.is(Controls::ALLOW_REPLACE),
            force_destroy: planned.is(Controls::FORCE_DESTROY),
            name: name_digest(planned),
            may_rotate,
            is_name_unknown: !planned.resource_type.is_named_by(config),
        }
    }

    pub fn applied(state: &State) -> Self {
        Self::Applied(Applied::of(state))
    }

    /// The private data that the state entry has, or had before its destroy was planned.
    pub fn stored(&self) -> Option<Applied> {
        match self {
            Self::Applied(applied) => Some(applied.clone()),
            Self::Destroy { stored, .. } => stored.clone(),
            Self::Successor { .. } => None,
        }
    }

    /// The entry for the CLI to store, with its present inputs recorded as applied.
    pub fn store_as_applied(state: State) -> Stored {
        Self::applied(&state).store(state)
    }

    /// The entry for the CLI to store, with this private data.
    pub fn store(self, state: State) -> Stored {
        Stored { state: state.value, private: self.encode() }
    }
}
