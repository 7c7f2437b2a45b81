//! Hosted clusters for NVIDIA's DPUs, which the DPF HCP provisioner operator builds.

mod cluster;
mod config;
mod provisioner;

pub use cluster::DpuCluster;
pub use config::ProvisionerConfig;
use engine::kubernetes::{Key, Kind, Object};
pub use provisioner::Provisioner;

const CHART: &str = "the Helm chart of the DPF HCP provisioner operator";
const DPF_OPERATOR: &str = "NVIDIA's DPF operator";

const PROVISIONER: Kind =
    Kind::new("provisioning.dpu.hcp.io/v1alpha1", "DPFHCPProvisioner", "dpfhcpprovisioners").supplied_by(CHART);
const CONFIG: Kind =
    Kind::new("provisioning.dpu.hcp.io/v1alpha1", "DPFHCPProvisionerConfig", "dpfhcpprovisionerconfigs")
        .cluster_wide()
        .supplied_by(CHART);
const DPU_CLUSTER: Kind =
    Kind::new("provisioning.dpu.nvidia.com/v1alpha1", "DPUCluster", "dpuclusters").supplied_by(DPF_OPERATOR);
const DPU_DEPLOYMENT: Kind = service_kind("DPUDeployment", "dpudeployments");

/// The only name that the operator's Config may have.
const CONFIG_NAME: &str = "default";

const fn service_kind(name: &'static str, plural: &'static str) -> Kind {
    Kind::new("svc.dpu.nvidia.com/v1alpha1", name, plural).supplied_by(DPF_OPERATOR)
}

/// The DPUCluster that a live provisioner names.
fn dpu_cluster_of(provisioner: &Object) -> Key {
    let text = |path| provisioner.text(path).unwrap_or_default();
    DPU_CLUSTER.key(text("spec.dpuClusterRef.namespace"), text("spec.dpuClusterRef.name"))
}
