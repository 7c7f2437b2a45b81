# A hosted cluster for DPUs. NVIDIA's DPF operator, and a DPUDeployment with all that it needs, must be there already.

# MetalLB, LVM Storage and the multicluster engine. Leave out whatever the cluster has already.
module "prerequisites" {
  source = "../../modules/kubevirt-hub"

  multicluster   = "engine"
  virtualization = false
  disks          = var.disks
  api_addresses  = []
}

module "cluster" {
  source = "../../modules/dpf"

  name               = var.name
  base_domain        = var.base_domain
  release_image      = var.release_image
  pull_secret        = file(var.pull_secret_file)
  ssh_public_key     = var.ssh_public_key
  virtual_ip         = var.virtual_ip
  chart              = var.chart
  etcd_storage_class = module.prerequisites.storage_class
  metallb_namespace  = module.prerequisites.metallb_namespace

  # This also has a destroy remove the cluster while HyperShift and its storage are still there.
  depends_on = [module.prerequisites]
}

output "api_url" {
  description = "The URL of the hosted cluster's API server."
  value       = module.cluster.api_url
}

output "kubeconfig_secret_name" {
  description = "The Secret in dpf-operator-system that holds an administrator's kubeconfig."
  value       = module.cluster.kubeconfig_secret_name
}
