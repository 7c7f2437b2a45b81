# One cluster is the hub, a second hosts the control plane, and a third runs the VMs.

terraform {
  required_version = ">= 1.11"

  required_providers {
    hcp = { source = "terraform.local/local/hcp" }
  }
}

provider "hcp" {
  kubernetes {
    config_path = var.kubeconfig
  }
}

provider "hcp" {
  alias = "hub"

  kubernetes {
    config_path = var.hub_kubeconfig
  }
}

provider "hcp" {
  alias = "vms"

  kubernetes {
    config_path = var.vm_kubeconfig
  }
}

module "hub" {
  source    = "../../modules/kubevirt-hub"
  providers = { hcp = hcp.hub }

  virtualization = false
}

module "hosting" {
  source = "../../modules/kubevirt-hub"

  multicluster   = "engine"
  virtualization = false
  disks          = var.disks
  api_addresses  = var.api_addresses
}

module "vms" {
  source    = "../../modules/kubevirt-hub"
  providers = { hcp = hcp.vms }

  multicluster = "none"
  disks        = var.vm_disks
}

module "cluster" {
  source = "../../modules/kubevirt-cluster"

  name               = var.name
  release_image      = var.release_image
  pull_secret        = var.pull_secret
  etcd_storage_class = module.hosting.storage_class
  vm_namespace       = var.vm_namespace
  vm_kubeconfig      = var.vm_credentials
  node_pools         = { default = { replicas = 2, memory = "8Gi", cores = 2, storage_class = module.vms.storage_class } }

  # This also has destroy remove the cluster before what it runs on.
  depends_on = [module.hosting, module.vms]
}

ephemeral "hcp_kubeconfig" "cluster" {
  hosted_cluster_id = module.cluster.id
}

module "import" {
  source    = "../../modules/hub-import"
  providers = { hcp = hcp.hub }

  name       = module.cluster.name
  cluster_id = module.cluster.cluster_id
  kubeconfig = ephemeral.hcp_kubeconfig.cluster.raw

  depends_on = [module.hub]
}
