# Each of these is some fifty objects, so there is one for every five copies.
locals {
  fleet = ceil(local.copies / 5)
}

resource "hcp_azure_oidc_issuer" "copy" {
  count               = local.fleet
  name                = "copyoidc${count.index}"
  resource_group_name = "common"
  location            = "eastus"
  signing_key_secret  = { namespace = local.namespace, name = "key${count.index}" }
}

resource "hcp_azure_iam" "copy" {
  count               = local.fleet
  name                = "copy${count.index}"
  resource_group_name = "common"
  location            = "eastus"
  oidc_issuer_url     = hcp_azure_oidc_issuer.copy[count.index].url
}

resource "hcp_azure_infra" "copy" {
  count                        = local.fleet
  name                         = "copy${count.index}"
  infra_id                     = hcp_azure_iam.copy[count.index].infra_id
  location                     = "eastus"
  base_domain                  = "example.com"
  dns_zone_resource_group_name = "dns"
  identities                   = hcp_azure_iam.copy[count.index].identities
}

resource "hcp_azure_external_dns" "copy" {
  count               = local.fleet
  zone_name           = "copy${count.index}.example.org"
  resource_group_name = "common"
  location            = "eastus"
  credentials_secret  = { namespace = local.namespace, name = "dns${count.index}" }
}

resource "hcp_azure_nat_subnet" "copy" {
  count = local.fleet
  name  = "copy${count.index}"
}

resource "hcp_azure_dns_link" "copy" {
  count               = local.fleet
  hosted_cluster_id   = hcp_hosted_cluster.demo.id
  name                = "copy${count.index}"
  vnet_id             = replace(var.peered_vnet_id, "jump", "peer${count.index}")
  resource_group_name = "dns"
}
