//! Where a field is in the API's objects.

use acceptance_tests::*;

use super::catalogue::{Attribute, CLUSTER};

/// Fields that have no `at` path, because code puts them in place. Their members' paths start where they go.
const PLACED_BY_CODE: &[(&str, &str, Kind, &str)] = &[
    (CLUSTER, "agent.api_address", HOSTED_CLUSTER, "spec.services.0.servicePublishingStrategy.nodePort.address"),
    (CLUSTER, "azure.identities", HOSTED_CLUSTER, "spec.platform.azure.azureAuthenticationConfig.workloadIdentities"),
    (CLUSTER, "azure.identities.kms", HOSTED_CLUSTER, "spec.secretEncryption.kms.azure.workloadIdentity"),
    (CLUSTER, "azure.infra", HOSTED_CLUSTER, "spec"),
    (CLUSTER, "azure.oauth_publishing", HOSTED_CLUSTER, "spec.services.3.servicePublishingStrategy.type"),
    (CLUSTER, "azure.oidc_issuer_url", HOSTED_CLUSTER, "spec.issuerURL"),
    (CLUSTER, "networking.host_prefix", HOSTED_CLUSTER, "spec.networking.clusterNetwork.0.hostPrefix"),
    (CLUSTER, "node_pool", NODE_POOL, ""),
    ("hcp_lvm_cluster", "device_class", LVM_CLUSTER, "spec.storage.deviceClasses.0"),
    ("metallb_bgp_peer", "bfd", BFD_PROFILE, ""),
    ("metallb_pool", "bgp", BGP_ADVERTISEMENT, ""),
    ("metallb_pool", "l2", L2_ADVERTISEMENT, ""),
];

pub struct Place {
    pub kind: Kind,
    /// In the syntax of `at`, with `0` for a list's item.
    pub path: String,
}

/// The kind of a resource's main object, if it has one.
pub fn main_kind(resource: &str) -> Option<Kind> {
    let kind = resources::managed().iter().find(|it| it.resource_type().name == resource)?.kind()?;
    let (api_version, name) = (kind.api_version, kind.name);
    Some(Kind::of(&json!({"apiVersion": api_version, "kind": name})).expect("the sandbox knows the kind"))
}

/// Where an object holds the field as it was given, if any does.
pub fn of(field: &Attribute) -> Option<Place> {
    let mut place = Some(Place { kind: main_kind(field.resource)?, path: String::new() });
    for outer in field.lineage() {
        let row = PLACED_BY_CODE.iter().find(|(resource, path, ..)| *resource == field.resource && *path == outer.path);
        place = match row {
            Some(&(.., kind, path)) => Some(Place { kind, path: path.into() }),
            None => place.zip(outer.field().behaviour.at).map(|(Place { kind, path }, at)| {
                let steps = [path.as_str(), at, if outer.link().is_repeated() { "0" } else { "" }];
                Place { kind, path: steps.into_iter().filter(|step| !step.is_empty()).collect::<Vec<_>>().join(".") }
            }),
        };
    }
    place
}
