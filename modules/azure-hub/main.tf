resource "hcp_azure_oidc_issuer" "this" {
  name                = var.issuer_name
  resource_group_name = var.resource_group_name
  location            = var.location
  signing_key_secret  = { namespace = var.namespace, name = coalesce(var.signing_key_secret_name, "${var.issuer_name}-signing-key") }
  public_keys         = var.public_keys
  tags                = var.tags
  deletion_protection = var.deletion_protection
}

resource "hcp_azure_external_dns" "this" {
  count = var.external_dns == null ? 0 : 1

  zone_name                       = var.external_dns.zone_name
  resource_group_name             = var.resource_group_name
  location                        = var.location
  parent_zone_name                = var.external_dns.parent_zone_name
  parent_zone_resource_group_name = var.external_dns.parent_zone_resource_group_name
  credentials_secret              = { namespace = var.namespace, name = var.external_dns.secret_name }
  tags                            = var.tags
}

resource "hcp_azure_nat_subnet" "this" {
  count = var.private_link && var.nat_subnet.create ? 1 : 0

  name           = var.nat_subnet.name
  vnet_id        = var.nat_subnet.vnet_id
  address_prefix = var.nat_subnet.address_prefix
}

resource "hcp_hypershift_config" "this" {
  count = var.external_dns != null || var.private_link ? 1 : 0

  dynamic "external_dns" {
    for_each = hcp_azure_external_dns.this
    content {
      domain_filter        = external_dns.value.zone_name
      credentials_secret   = external_dns.value.credentials_secret
      credentials_revision = external_dns.value.password_id
    }
  }

  dynamic "private_link" {
    for_each = var.private_link ? [true] : []
    content {
      credentials_wo  = var.private_link_credentials
      client_id       = one(var.private_link_identity[*].client_id)
      subscription_id = one(var.private_link_identity[*].subscription_id)
    }
  }
}
