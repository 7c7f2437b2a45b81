terraform {
  required_providers {
    hcp = { source = "terraform.local/local/hcp" }
  }
}

variable "clusters" { type = number }

variable "pull_secret" {
  type      = string
  ephemeral = true
}

resource "hcp_hosted_cluster" "this" {
  count          = var.clusters
  name           = "hc${count.index}"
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
}
