resource "hcp_azure_iam" "this" {
  name                = var.name
  infra_id            = var.infra_id
  resource_group_name = var.identities_resource_group_name
  location            = var.location
  oidc_issuer_url     = var.hub.oidc_issuer_url
  tags                = var.tags
  deletion_protection = var.deletion_protection
}

resource "hcp_azure_infra" "this" {
  name                         = var.name
  infra_id                     = hcp_azure_iam.this.infra_id
  location                     = var.location
  base_domain                  = var.base_domain
  dns_zone_resource_group_name = var.dns_zone_resource_group_name
  identities                   = hcp_azure_iam.this.identities
  resource_group_name          = var.resource_group_name
  address_space                = var.address_space
  subnet_prefix                = var.subnet_prefix
  vnet_id                      = var.vnet_id
  subnet_id                    = var.subnet_id
  network_security_group_id    = var.network_security_group_id
  tags                         = var.tags
  deletion_protection          = var.deletion_protection
}

resource "hcp_azure_dns_link" "this" {
  for_each = var.linked_vnet_ids

  hosted_cluster_id = hcp_hosted_cluster.this.id
  name              = each.key
  vnet_id           = each.value
  zones             = var.linked_zones
  tags              = var.tags
}
