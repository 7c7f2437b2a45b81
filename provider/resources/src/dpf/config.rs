//! `dpf_provisioner_config`.

use engine::values::ObjectName;
use engine::{Definition, KubeResource, MainObject, Type};
use schema::Schema;

use super::{CONFIG, CONFIG_NAME};

/// The settings of the DPF HCP provisioner operator, for all of its provisioners.
///
/// The operator's Helm chart makes the DPFHCPProvisionerConfig, and a `helm upgrade` does not touch it again. This
/// resource waits for that object, and changes only the settings that are set here. A destroy leaves the object as it
/// is, since provisioners may still depend on it.
#[derive(Clone, Debug, Schema)]
pub struct ProvisionerConfig {
    /// Keep the operator from making a MetalLB pool for each `virtual_ip`. The operator's pools work only if MetalLB
    /// runs in `openshift-operators`. If MetalLB runs elsewhere, set this, and declare a `metallb_pool` for each such
    /// address.
    #[schema(at = "spec.disableMetalLB")]
    disable_metallb: Option<bool>,
    /// Have the operator make the DPUServiceTemplates of OVN-Kubernetes, DTS and HBN, without which DPUs cannot be
    /// provisioned. Left out, it keeps its value.
    #[schema(computed, at = "spec.manageDPUServiceTemplates")]
    manage_dpu_service_templates: Option<bool>,
    /// The repository that has a BlueField layer image for each OpenShift version. Left out, it keeps its value.
    // Removing the field would bring back the CRD's default, which is a personal repository.
    #[schema(computed, min = 1, at = "spec.blueFieldOCPLayerRepo")]
    ocp_layer_repository: Option<String>,
    /// The name of the pull secret that the templates of DTS and HBN refer to.
    #[schema(at = "spec.dpuServicesImagePullSecret")]
    services_pull_secret_name: Option<ObjectName>,
}

impl Definition for ProvisionerConfig {
    const TYPE: Type<Self> = Type::named("dpf_provisioner_config");
    type Outputs = ();
}

impl KubeResource for ProvisionerConfig {
    const MAIN: MainObject<Self> =
        MainObject { name: CONFIG_NAME, is_only_patched: |_| true, ..MainObject::of(CONFIG) };
}
