//! An object as Azure describes it.

use schema::Text;
use serde_json::Value as Json;

use super::{AzureError, Result};
use crate::values::find;

/// Paths are dotted, as in `properties.principalId`. What is missing reads as null, empty or `None`.
#[derive(Clone)]
pub struct Object(Json);

impl Object {
    pub fn new(json: Json) -> Self {
        Self(json)
    }

    pub(super) fn from_reply(body: Json, action: &str) -> Result<Self> {
        if body.is_object() { Ok(Self(body)) } else { Err(AzureError::malformed(action, "the reply is not JSON")) }
    }

    pub fn json(&self) -> &Json {
        &self.0
    }

    pub fn at(&self, path: &str) -> &Json {
        find(&self.0, path)
    }

    pub fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    /// A string, if it is a valid `T`.
    pub fn parse<T: Text>(&self, path: &str) -> Option<T> {
        T::parse(self.at(path).as_str()?).ok()
    }

    pub fn items(&self, path: &str) -> impl Iterator<Item = Self> + use<'_> {
        self.at(path).as_array().into_iter().flatten().cloned().map(Self)
    }

    /// A value in the map at `path`, such as a tag. Azure ignores the letter case of names, and some services change it.
    pub fn entry(&self, path: &str, name: &str) -> Option<&str> {
        member(self.at(path), name).as_str()
    }

    pub fn name(&self) -> &str {
        self.text("name")
    }

    /// Whether its last operation failed, which leaves it in place and not working.
    pub fn has_failed(&self) -> bool {
        self.state() == Some(Outcome::Failed)
    }

    /// Whether an operation on it is still running.
    pub fn is_busy(&self) -> bool {
        self.state().is_none()
    }

    fn state(&self) -> Option<Outcome> {
        self.at("properties.provisioningState").as_str().map_or(Some(Outcome::Succeeded), Outcome::of)
    }
}

/// A JSON object's member of this name, in any letter case; null if there is none.
pub(super) fn member<'a>(object: &'a Json, name: &str) -> &'a Json {
    let found = object.as_object().into_iter().flatten().find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map_or(&Json::Null, |(_, value)| value)
}

/// How an operation ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Succeeded,
    Failed,
    Canceled,
}

impl Outcome {
    /// `None` unless `state` is final. Each service has its own names for the states of a running operation.
    pub fn of(state: &str) -> Option<Self> {
        match state.to_ascii_lowercase().as_str() {
            "succeeded" => Some(Self::Succeeded),
            "failed" => Some(Self::Failed),
            "canceled" | "cancelled" => Some(Self::Canceled),
            _ => None,
        }
    }
}
