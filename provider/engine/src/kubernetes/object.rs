//! An object as the API server holds it.

use std::fmt;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;

use super::{Key, Kind};
use crate::values::{Labels, find};

/// Paths are dotted, as in `status.version.history.0.state`. What is missing reads as null, empty or `None`.
#[derive(Clone)]
pub struct Object {
    pub key: Key,
    json: Arc<Json>,
}

/// One entry of `status.conditions`.
#[derive(Clone, Copy)]
pub struct Condition<'a> {
    json: &'a Json,
    generation: i64,
}

impl Object {
    pub fn new(kind: Kind, json: Json) -> Self {
        let text = |path| find(&json, path).as_str().unwrap_or_default();
        Self { key: kind.key(text("metadata.namespace"), text("metadata.name")), json: Arc::new(json) }
    }

    pub fn json(&self) -> &Json {
        &self.json
    }

    pub fn at(&self, path: &str) -> &Json {
        find(&self.json, path)
    }

    /// A string that is not empty.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.at(path).as_str().filter(|text| !text.is_empty())
    }

    pub fn number(&self, path: &str) -> Option<i64> {
        self.at(path).as_i64()
    }

    pub fn items(&self, path: &str) -> &[Json] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    pub fn uid(&self) -> Option<&str> {
        self.text("metadata.uid")
    }

    pub fn generation(&self) -> i64 {
        self.number("metadata.generation").unwrap_or_default()
    }

    /// Whether `status.observedGeneration` has caught up with the spec.
    pub fn is_observed(&self) -> bool {
        self.number("status.observedGeneration").is_some_and(|seen| seen >= self.generation())
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.at("metadata.labels").get(key)?.as_str()
    }

    pub fn has_labels(&self, labels: &Labels) -> bool {
        labels.iter().all(|(key, value)| self.label(key) == Some(value))
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.at("metadata.annotations").get(key)?.as_str()
    }

    pub fn is_terminating(&self) -> bool {
        self.text("metadata.deletionTimestamp").is_some()
    }

    /// One value of a Secret, if it is text.
    pub fn secret_text(&self, key: &str) -> Option<String> {
        String::from_utf8(BASE64_STANDARD.decode(self.at("data").get(key)?.as_str()?).ok()?).ok()
    }

    pub fn conditions(&self) -> impl Iterator<Item = Condition<'_>> {
        self.items("status.conditions").iter().map(|json| Condition { json, generation: self.generation() })
    }

    pub fn condition(&self, name: &str) -> Option<Condition<'_>> {
        self.conditions().find(|condition| condition.name() == name)
    }

    /// The condition, unless its `observedGeneration` shows that it is about an earlier spec.
    pub fn current(&self, name: &str) -> Option<Condition<'_>> {
        self.condition(name).filter(Condition::is_current)
    }

    /// Whether the condition is True for the current spec.
    pub fn is(&self, name: &str) -> bool {
        self.current(name).is_some_and(|condition| condition.is_true())
    }

    /// A message that says what holds up the object's deletion: its finalizers, its phase and its latest conditions.
    pub fn deletion_progress(&self) -> String {
        let finalizers: Vec<_> = self.items("metadata.finalizers").iter().filter_map(Json::as_str).collect();
        let mut text = format!("{} is being deleted, held by the finalizers [{}].", self.key, finalizers.join(", "));
        text.extend(self.text("status.phase").map(|phase| format!(" Its phase is {phase}.")));
        let newest = self.conditions().map(|condition| condition.field("lastTransitionTime")).max();
        let latest = self.conditions().filter(|condition| Some(condition.field("lastTransitionTime")) == newest);
        text.extend(latest.filter(|condition| !condition.message().is_empty()).map(|news| format!("\n  {news}")));
        text
    }
}

/// An object may be a Secret, so only its key is ever printed.
impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.key)
    }
}

impl<'a> Condition<'a> {
    pub fn field(&self, name: &str) -> &'a str {
        self.json.get(name).and_then(Json::as_str).unwrap_or_default()
    }

    pub fn name(&self) -> &'a str {
        self.field("type")
    }

    pub fn reason(&self) -> &'a str {
        self.field("reason")
    }

    pub fn message(&self) -> &'a str {
        self.field("message")
    }

    pub fn is_true(&self) -> bool {
        self.field("status") == "True"
    }

    pub fn is_false(&self) -> bool {
        self.field("status") == "False"
    }

    /// Whether the condition is about the present spec. A condition without `observedGeneration` is assumed to be.
    pub fn is_current(&self) -> bool {
        self.json.get("observedGeneration").and_then(Json::as_i64).is_none_or(|seen| seen >= self.generation)
    }
}

impl fmt::Display for Condition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name(), self.field("status"))?;
        if !self.reason().is_empty() {
            write!(f, " ({})", self.reason())?;
        }
        if self.message().is_empty() { Ok(()) } else { write!(f, ": {}", self.message().trim_end()) }
    }
}
