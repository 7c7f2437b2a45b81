# A hosted cluster on Azure whose API server is reached only through Private Link.

# Once for the management cluster.
module "hub" {
  source = "../../modules/azure-hub"

  location            = var.location
  resource_group_name = var.resource_group_name
  issuer_name         = var.issuer_name

  private_link             = true
  private_link_credentials = var.private_link_credentials

  external_dns = {
    zone_name                       = "hcp.${var.base_domain}"
    parent_zone_name                = var.base_domain
    parent_zone_resource_group_name = var.resource_group_name
  }
}

# For each hosted cluster.
module "cluster" {
  source = "../../modules/azure-cluster"

  name           = var.name
  namespace      = var.namespace
  release_image  = var.release_image
  pull_secret    = var.pull_secret
  ssh_public_key = var.ssh_public_key
  node_pools     = { default = { replicas = 2 } }

  hub                            = module.hub.hub
  infra_id                       = var.infra_id
  location                       = var.location
  base_domain                    = var.base_domain
  dns_zone_resource_group_name   = var.resource_group_name
  identities_resource_group_name = var.resource_group_name

  endpoint_access = "Private"
  linked_vnet_ids = var.peered_vnet_id == null ? {} : { peered-vnet-link = var.peered_vnet_id }
}

output "api_url" {
  value = module.cluster.api_url
}

output "console_url" {
  value = module.cluster.console_url
}
