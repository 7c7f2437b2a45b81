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

resource "hcp_hosted_cluster" "this" {
  name           = var.name
  release_image  = var.release_image
  pull_secret_wo = var.pull_secret

  etcd {
    storage_class = hcp_storage_class.immediate.name
  }

  kubevirt {}

  node_pool "default" {
    replicas = 2

    kubevirt {
      memory = "8Gi"
      cores  = 2
    }
  }

  # This also has destroy remove the cluster before what it runs on.
  depends_on = [hcp_multicluster_hub.this, hcp_virtualization.this, hcp_ingress_policy.default, metallb_pool.api]
}

# The hub imports the cluster by itself. This waits for that.
resource "hcp_managed_cluster" "this" {
  name = hcp_hosted_cluster.this.name
}
