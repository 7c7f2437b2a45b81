//! The two ways in which HyperShift behaves, depending on its release.

use std::collections::HashSet;
use std::sync::Mutex;

use serde_json::Value;

use crate::{Cluster, Object};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    /// Release 4.22 and later. This is the default.
    Current,
    /// Releases 4.16 to 4.21, with the most awkward behaviour of any of them:
    ///
    /// - A missing pull secret or release ends the pass before any check, and shows in `ReconciliationSucceeded` alone.
    /// - The control plane is Available before its password, its core ignition configs and its version exist.
    /// - A pool's checks run in no fixed order, so those that need the control plane fail until it has caught up.
    /// - There is no `controlPlaneVersion`, and no `SupportedVersionSkew`.
    Older,
}

#[derive(Default)]
struct OlderNamespaces(Mutex<HashSet<String>>);

impl Era {
    /// Has the stand-in behave this way for the clusters of one namespace.
    pub fn apply_to(self, cluster: &Cluster, namespace: &str) {
        let older = cluster.state::<OlderNamespaces>();
        let mut older = older.0.lock().unwrap();
        match self {
            Self::Current => older.remove(namespace),
            Self::Older => older.insert(namespace.to_owned()),
        };
    }

    pub(super) fn of(cluster: &Cluster, object: &Value) -> Self {
        let is_older = cluster.state::<OlderNamespaces>().0.lock().unwrap().contains(object.namespace());
        if is_older { Self::Older } else { Self::Current }
    }
}
