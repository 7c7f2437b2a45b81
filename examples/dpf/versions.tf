terraform {
  required_version = ">= 1.11"

  required_providers {
    hcp  = { source = "terraform.local/local/hcp" }
    helm = { source = "hashicorp/helm", version = "~> 3.1" }
  }
}

provider "hcp" {
  kubernetes { config_path = var.kubeconfig }
}

provider "helm" {
  kubernetes           = { config_path = var.kubeconfig }
  registry_config_path = var.pull_secret_file
}
