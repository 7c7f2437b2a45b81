//! Where a private Azure cluster is stuck. The operator retries every step, so none of this ends a wait early.

use engine::kubernetes::Object;

use crate::hosted::history::Rollout;

/// The conditions of Private Link, in the order in which they become True, each with its usual cause of delay. The
/// operator sets the last one together with the second, so the last does not prove that the others are done.
const STEPS: [(&str, &str); 5] = [
    (
        "AzureInternalLoadBalancerAvailable",
        "The HyperShift operator is not set up for Private Link (see `private_link` of hcp_hypershift_config), or the \
         router's Service has no address yet.",
    ),
    (
        "AzurePLSCreated",
        "The operator's Azure credentials lack rights in the management cluster's resource group, or the NAT subnet is \
         outside that cluster's network or has its private link service policies enabled.",
    ),
    (
        "AzurePrivateEndpointAvailable",
        "The control_plane_operator identity lacks its role on the cluster's network, or the connection is not \
         approved (see `allowed_subscriptions`). After a refusal, the operator waits ten minutes to retry.",
    ),
    (
        "AzurePrivateDNSAvailable",
        "The control_plane_operator identity lacks its role on the cluster's resource group, or the network is already \
         linked to a zone of the same name.",
    ),
    ("AzurePrivateLinkServiceAvailable", "The operator has not yet summed up the four steps before it."),
];

/// Describes the step that has failed, or else the first that is not done. `None` if Private Link works.
pub fn problem(cluster: &Object) -> Option<String> {
    let failed = STEPS.iter().find(|(name, _)| cluster.condition(name).is_some_and(|condition| condition.is_false()));
    // The operator copies these conditions only when something else makes it look at the cluster, which may be hours
    // later. Nodes join through the link, so a completed release proves that it works.
    let unreported = STEPS.iter().find(|(name, _)| !cluster.is(name)).filter(|_| !Rollout::has_ever_completed(cluster));
    let (name, cause) = failed.or(unreported)?;
    let state = cluster
        .condition(name)
        .map_or_else(|| format!("{name} is not reported yet"), |condition| condition.to_string());
    Some(format!("is setting up Private Link: {state}\n  If this lasts: {cause}"))
}
