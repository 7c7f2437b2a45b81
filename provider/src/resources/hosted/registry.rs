//! What the operator says when it looks up a release.

/// Words with which its registry client reports HTTP 429 or a server's error.
const OUTAGES: [&str; 3] = ["toomanyrequests", "error parsing HTTP 429", "unexpected HTTP status: 5"];

/// Whether a message says that the registry answered, but is overloaded or down. The operator tries again by itself, and
/// no setting would help. A registry that gives no answer at all is more likely misnamed, or behind a firewall.
pub fn is_outage(message: &str) -> bool {
    OUTAGES.iter().any(|words| message.contains(words))
}
