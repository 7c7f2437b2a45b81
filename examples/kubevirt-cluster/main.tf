terraform {
  required_version = ">= 1.11"

  required_providers {
    hcp = { source = "terraform.local/local/hcp" }
  }
}

# With no kubernetes block, the management cluster is the one that KUBE_CONFIG_PATH names.
provider "hcp" {}

variable "pull_secret" {
  description = "The contents of your OpenShift pull secret."
  type        = string
  ephemeral   = true # keeps it out of plan files
}

# The hosted cluster's API server takes its address from this pool.
resource "metallb_pool" "api" {
  provider  = hcp
  name      = "metallb"
  addresses = ["192.168.34.205-192.168.34.215"]
}

resource "hcp_hosted_cluster" "hc1" {
  name           = "hc1"
  release_image  = "quay.io/openshift-release-dev/ocp-release:4.18.28-multi"
  pull_secret_wo = var.pull_secret

  etcd { storage_class = "lvm-immediate" }
  kubevirt {}

  node_pool "default" {
    replicas = 2
    kubevirt {
      memory = "8Gi"
      cores  = 2
    }
  }

  depends_on = [metallb_pool.api]
}

output "api_url" {
  value = hcp_hosted_cluster.hc1.api_url
}

output "console_url" {
  value = hcp_hosted_cluster.hc1.console_url
}
