//! The Private Link conditions that are mirrored onto a private Azure cluster.

use serde_json::{Value, json};

use crate::{Context, Object, Step};

/// Each condition is also the step that makes it true. They are listed in the order in which they normally do.
pub const CONDITIONS: [&str; 5] = [
    "AzureInternalLoadBalancerAvailable",
    "AzurePLSCreated",
    "AzurePrivateLinkServiceAvailable",
    "AzurePrivateEndpointAvailable",
    "AzurePrivateDNSAvailable",
];

fn is_private(hosted: &Value) -> bool {
    matches!(hosted.text("/spec/platform/azure/topology"), "Private" | "PublicAndPrivate")
}

/// A private cluster's nodes reach its control plane through the link.
pub fn lets_nodes_join(hosted: &Value) -> bool {
    !is_private(hosted) || CONDITIONS.iter().all(|condition| hosted.is_true(condition))
}

/// The summary condition turns true before the endpoint and DNS do, and none of the five has a generation.
pub fn report(context: &Context, hosted: &mut Value) {
    if !is_private(hosted) {
        return;
    }
    let mut reached = true;
    for (index, condition) in CONDITIONS.into_iter().enumerate() {
        let step = if reached { context.step(condition) } else { Step::Wait };
        reached = step == Step::Go;
        let entry = match step {
            Step::Go => hosted.set_condition(condition, "True", "AzureSuccess", "All is well"),
            // The specific reason is lost in the mirroring, and the load balancer's condition is never false.
            Step::Fail(failure) if index > 0 => {
                hosted.set_condition(condition, "False", "AzureError", &failure.message)
            }
            _ => hosted.set_condition(condition, "Unknown", "StatusUnknown", "Condition not found"),
        };
        entry.merge(&json!({"observedGeneration": null}));
    }
}
