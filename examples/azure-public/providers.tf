terraform {
  required_version = ">= 1.11"
  required_providers {
    hcp = { source = "terraform.local/local/hcp" }
  }
}

provider "hcp" {
  kubernetes { config_path = var.kubeconfig }
  azure { credentials_file = var.azure_credentials_file }
}
