//! Replies of the real Azure. The simulator's tests hold it to them, and the provider's tests replay them to its client.

mod essentials;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

pub use essentials::essentials;

use crate::SUBSCRIPTION_ID;

/// One reply. What its source did not show is `None`.
#[derive(Clone, Debug, Deserialize)]
pub struct Recording {
    /// What it is about, such as `zone-link`.
    pub kind: String,
    /// What happened, such as `delete`, `read absent` or `create: poll, done`.
    pub case: String,
    pub request: RecordedRequest,
    pub status: Option<u16>,
    pub headers: Option<BTreeMap<String, String>>,
    /// A string if it is not JSON, and null if it is empty.
    pub body: Value,
}

#[derive(Clone, Debug, Deserialize)]
pub struct RecordedRequest {
    pub method: Option<String>,
    pub path: Option<String>,
}

/// Upstream's recordings, moved to the simulator's subscription. It panics if they are not at hand.
pub fn upstream() -> Vec<Recording> {
    let text = upstream_files::text("recordings/azure/exchanges.json");
    let subscription = format!("/subscriptions/{SUBSCRIPTION_ID}");
    let moved = text.replace("/subscriptions/00000000-0000-0000-0000-000000000000", &subscription);
    serde_json::from_str(&moved).expect("the recordings are a list of exchanges")
}

impl Recording {
    pub fn name(&self) -> String {
        format!("{}: {}", self.kind, self.case)
    }

    pub fn says(&self, words: &str) -> bool {
        self.case.contains(words)
    }

    /// For the reply to a poll, how the operation stood: `running`, `done` or `failed`.
    pub fn poll(&self) -> Option<&str> {
        self.case.split_once(": poll, ")?.1.split(' ').next()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.as_ref()?.get(name).map(String::as_str)
    }

    /// The method of the request that it answers or, for a poll, of the request that began the operation.
    pub fn method(&self) -> &str {
        match self.request.method.as_deref().filter(|_| self.poll().is_none()) {
            Some(method) => method,
            None if self.kind == "blob" => "GET",
            None if self.kind == "tags" => "PATCH",
            None if self.case.starts_with("delete") || self.case.starts_with("removal") => "DELETE",
            None => "PUT",
        }
    }
}
