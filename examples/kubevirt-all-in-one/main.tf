# One cluster is the hub, hosts the control plane, and runs the VMs.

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

module "hosting" {
  source = "../../modules/kubevirt-hub"

  disks         = var.disks
  api_addresses = var.api_addresses
}

module "cluster" {
  source = "../../modules/kubevirt-cluster"

  name               = var.name
  release_image      = var.release_image
  pull_secret        = var.pull_secret
  etcd_storage_class = module.hosting.storage_class
  node_pools         = { default = { replicas = 2, memory = "8Gi", cores = 2 } }

  # This also has destroy remove the cluster before what it runs on.
  depends_on = [module.hosting]
}

# The hub imports the cluster by itself. This waits for that.
resource "hcp_managed_cluster" "this" {
  name = module.cluster.name
}
