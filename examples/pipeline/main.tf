# A hosted cluster on Azure, which workflow.yml plans, applies and tears down with the rights of rbac.yaml.

provider "hcp" {
  kubernetes {
    config_raw = var.kubeconfig
  }

  # The job's ID token signs in as the application that ARM_CLIENT_ID names.
  azure {
    use_oidc = true
  }
}

module "cluster" {
  source = "../../modules/azure-cluster"

  name          = var.name
  namespace     = var.namespace
  release_image = var.release_image
  pull_secret   = var.pull_secret
  node_pools    = { default = { replicas = var.replicas } }

  hub                            = var.hub
  location                       = var.location
  base_domain                    = var.base_domain
  dns_zone_resource_group_name   = var.resource_group_name
  identities_resource_group_name = var.resource_group_name
}

output "api_url" {
  description = "The API server of the hosted cluster."
  value       = module.cluster.api_url
}
