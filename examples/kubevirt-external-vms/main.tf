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

resource "hcp_hosted_cluster" "this" {
  name           = var.name
  release_image  = var.release_image
  pull_secret_wo = var.pull_secret

  etcd {
    storage_class = hcp_lvm_cluster.this.storage_classes["vg1"]
  }

  kubevirt {
    infra_kubeconfig_wo = var.vm_credentials
    infra_namespace     = var.vm_namespace
  }

  node_pool "default" {
    replicas = 2

    kubevirt {
      memory = "8Gi"
      cores  = 2

      root_volume {
        storage_class = hcp_storage_class.immediate.name
      }
    }
  }

  # This also has destroy remove the cluster before what it runs on.
  depends_on = [hcp_multicluster_engine.this, hcp_virtualization.this, hcp_ingress_policy.default, metallb_pool.api]
}
