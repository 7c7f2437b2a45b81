//! What the operator says when a server that it calls is overloaded or down.

/// Parts of the messages with which the operator reports HTTP 429 or 5xx from a registry. No answer at all does not
/// count as an outage, since the registry is then more likely misnamed or behind a firewall.
const OF_A_REGISTRY: [&str; 3] = ["toomanyrequests", "error parsing HTTP 429", "unexpected HTTP status: 5"];
/// Parts of the messages with which the management cluster's API server, or its etcd, turns a request away for now.
const OF_THE_API_SERVER: [&str; 6] = [
    "request did not complete within",
    "unable to return a response in the time allotted",
    "the server is currently unable to handle the request",
    "has received too many requests",
    "etcdserver: request timed out",
    "etcdserver: leader changed",
];

/// Whether a message reports such an outage. The operator tries again by itself, and no setting would help.
pub fn is_reported_in(message: &str) -> bool {
    OF_A_REGISTRY.iter().chain(&OF_THE_API_SERVER).any(|words| message.contains(words))
}
