terraform {
  required_version = ">= 1.11"

  required_providers {
    hcp  = { source = "terraform.local/local/hcp", configuration_aliases = [hcp.cluster] }
    helm = { source = "hashicorp/helm", version = "~> 3.1" }
  }
}
