//! The settings that need a later multicluster engine than 2.6, the oldest that is supported.
//!
//! The reference pages and the plan's errors are both made from these. An attribute's entries go from the oldest release
//! to the newest. A test sends every attribute to every release's CRDs, and fails if an entry is wrong or missing.

use schema::{Since, Value};

const MCE_2_7: Since = Since::release("MCE 2.7 or later");
const MCE_2_8: Since = Since::release("MCE 2.8 or later");
const MCE_2_9: Since = Since::release("MCE 2.9 or later");
const MCE_2_10: Since = Since::release("MCE 2.10 or later");
const MCE_2_11: Since = Since::release("MCE 2.11 or later");
pub const MCE_2_17: Since = Since::release("MCE 2.17 or later");
/// What only HyperShift's development branch has.
const UNRELEASED: Since = Since::release("a HyperShift newer than that of MCE 2.17");

pub const API_DNS_NAME: &[Since] = &[MCE_2_9.adds("spec.kubeAPIServerDNSName")];
pub const POD_LABELS: &[Since] = &[MCE_2_9.adds("spec.labels")];
pub const TOLERATIONS: &[Since] = &[MCE_2_7.adds("spec.tolerations")];
pub const MTU: &[Since] = &[MCE_2_17.adds("spec.operatorConfiguration.clusterNetworkOperator.ovnKubernetesConfig.mtu")];
pub const DISABLED_CAPABILITIES: &[Since] = &[
    MCE_2_8.adds("spec.capabilities"),
    MCE_2_10
        .only_for("Any but `ImageRegistry`", |disabled| disabled.items().iter().any(|it| !is(it, "ImageRegistry")))
        .refused_with(&["supported values: \"ImageRegistry\""]),
];

/// The CRDs of MCE 2.9 and 2.10 have the other workload identities, but their control planes use none of them.
pub const AZURE: &[Since] =
    &[MCE_2_11.adds("spec.platform.azure.azureAuthenticationConfig.workloadIdentities.network")];
pub const ENDPOINT_ACCESS: &[Since] =
    &[MCE_2_17.only_for("Any but `Public`", |access| !is(access, "Public")).adds("spec.platform.azure.topology")];
pub const PRIVATE_LINK: &[Since] = &[MCE_2_17.adds("spec.platform.azure.private")];
pub const OAUTH_PUBLISHING: &[Since] = &[MCE_2_17
    .only_for("`LoadBalancer`", |publishing| is(publishing, "LoadBalancer"))
    .refused_with(&["requires OAuthServer to use Route"])];
pub const ENCRYPTION_KEY: &[Since] = &[UNRELEASED.adds("spec.secretEncryption.kms.azure.workloadIdentity")];

pub const ARCH: &[Since] = &[
    MCE_2_7.only_for("`arm64`", |arch| is(arch, "arm64")).refused_with(&["arm64 is only supported for AWS."]),
    MCE_2_11.only_for("`s390x`", |arch| is(arch, "s390x")).refused_with(&["spec.arch: Unsupported value"]),
];
pub const AUTOSCALING_MIN: &[Since] = &[UNRELEASED
    .only_for("`0`", |min| *min == Value::Int(0))
    .refused_with(&["spec.autoScaling.min: Invalid value", "Scale-from-zero"])];
pub const VOLUME_DETACH_TIMEOUT: &[Since] = &[MCE_2_7.adds("spec.nodeVolumeDetachTimeout")];
pub const HOST_DEVICES: &[Since] = &[MCE_2_7.adds("spec.platform.kubevirt.hostDevices")];
pub const AZURE_MACHINES: &[Since] = &[MCE_2_8.adds("spec.platform.azure.osDisk")];
pub const AZURE_IMAGE: &[Since] = &[MCE_2_11
    .only_for("Leaving it out", |image| image.get("publisher").is_null())
    .refused_with(&["azureMarketplace.publisher is required"])];

fn is(value: &Value, choice: &str) -> bool {
    value.as_str() == Some(choice)
}
