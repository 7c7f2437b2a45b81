# One cluster hosts the control plane and runs the VMs. Another is the hub.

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

module "hub" {
  source    = "../../modules/kubevirt-hub"
  providers = { hcp = hcp.hub }

  virtualization = false
}

module "hosting" {
  source = "../../modules/kubevirt-hub"

  multicluster  = "engine"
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
