//! What a reconcile function works with.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use http::Method;
use serde_json::Value;

use crate::{Cluster, Object, Step};

/// One pass over one object. It gives access to the whole [`Cluster`] too.
pub struct Context {
    cluster: Cluster,
    stored: RefCell<Arc<Value>>,
}

impl Deref for Context {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl Context {
    pub(super) fn new(cluster: Cluster, object: Arc<Value>) -> Self {
        Self { cluster, stored: RefCell::new(object) }
    }

    /// Whether the named step may happen for this object. It may at once, unless a test has scripted otherwise.
    pub fn step(&self, name: &str) -> Step {
        self.slow_step(name, Duration::ZERO)
    }

    /// A step that takes `duration` unless a test has scripted otherwise.
    pub fn slow_step(&self, name: &str, duration: Duration) -> Step {
        self.cluster.decide(&self.stored.borrow(), name, duration)
    }

    /// Stores the object's metadata and spec, if they have changed. Its status stays as the caller has it.
    pub fn save(&self, object: &mut Value) -> Result<()> {
        let stored = Arc::clone(&self.stored.borrow());
        if object["metadata"] != stored["metadata"] || object["spec"] != stored["spec"] {
            self.accept(object, self.replace(object)?);
        }
        Ok(())
    }

    /// Stores the object's status, with the conditions that a test has scripted, if it has changed.
    pub fn save_status(&self, object: &mut Value) -> Result<()> {
        let stored = Arc::clone(&self.stored.borrow());
        self.cluster.overlay_conditions(object, &stored);
        if object["status"] != stored["status"] {
            self.accept(object, self.request(Method::PUT, &format!("{}/status", object.key().path()), object)?);
        }
        Ok(())
    }

    /// Stores another object that was read from the cache.
    pub fn save_other(&self, object: &Value) -> Result<()> {
        self.cluster.remember(&self.replace(object)?);
        Ok(())
    }

    fn accept(&self, object: &mut Value, mut reply: Value) {
        reply["metadata"].merge(&serde_json::json!({"managedFields": null}));
        object["metadata"] = reply["metadata"].clone();
        self.cluster.remember(&reply);
        self.stored.replace(Arc::new(reply));
    }
}
