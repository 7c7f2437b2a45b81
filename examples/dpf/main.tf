# A hosted cluster for DPUs. NVIDIA's DPF operator, and a DPUDeployment with all that it needs, must be there already.

locals {
  namespace = "clusters"
}

resource "helm_release" "provisioner_operator" {
  name             = "dpf-hcp-provisioner-operator"
  namespace        = "dpf-hcp-provisioner-system"
  create_namespace = true
  chart            = var.chart.reference
  version          = var.chart.version

  depends_on = [hcp_multicluster_engine.this, metallb_instance.this]
}

resource "dpf_provisioner_config" "this" {
  provider                     = hcp
  manage_dpu_service_templates = true

  # The operator's own pool works only with MetalLB in openshift-operators, so the pool below takes its place.
  disable_metallb = true

  depends_on = [helm_release.provisioner_operator]
}

resource "metallb_pool" "api" {
  provider  = hcp
  name      = var.name
  namespace = metallb_instance.this.namespace
  addresses = [var.virtual_ip]

  service_allocation {
    namespaces = ["${local.namespace}-${var.name}"]
  }
}

resource "dpf_cluster" "this" {
  provider  = hcp
  name      = var.name
  max_nodes = 10

  depends_on = [dpf_provisioner_config.this]
}

resource "dpf_provisioner" "this" {
  provider       = hcp
  name           = var.name
  namespace      = local.namespace
  base_domain    = var.base_domain
  release_image  = var.release_image
  pull_secret_wo = file(var.pull_secret_file)
  ssh_public_key = var.ssh_public_key
  virtual_ip     = var.virtual_ip
  wait_for       = "services"

  etcd { storage_class = "lvms-vg1" }
  dpu_cluster { name = dpf_cluster.this.name }
  dpu_deployment { name = "dpudeployment" }

  # This also has a destroy remove the cluster while its operator, its address and its storage are still there.
  depends_on = [dpf_provisioner_config.this, metallb_pool.api, hcp_lvm_cluster.this]
}

output "api_url" {
  description = "The URL of the hosted cluster's API server."
  value       = dpf_provisioner.this.api_url
}

output "kubeconfig_secret_name" {
  description = "The Secret in dpf-operator-system that holds an administrator's kubeconfig."
  value       = dpf_provisioner.this.kubeconfig_secret_name
}
