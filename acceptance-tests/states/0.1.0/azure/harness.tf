terraform {
  required_providers {
    hcp = { source = "terraform.local/local/hcp" }

  }
}

variable "pull_secret" {
  type      = string
  ephemeral = true
}

locals {
  namespace     = "azure"
  subnet        = "100.64.0"
  kubeconfig    = "kubeconfig"
  release_image = "quay.io/openshift-release-dev/ocp-release:4.18.28-multi"
}

provider "hcp" {
  failure_grace_period = "1s"
  kubernetes { config_path = local.kubeconfig }
}
