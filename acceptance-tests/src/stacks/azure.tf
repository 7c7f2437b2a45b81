variable "signing_key" {
  type      = string
  default   = null
  ephemeral = true
}

variable "peered_vnet_id" {
  type    = string
  default = "/subscriptions/5ab5c819-710a-4c0d-9e57-00000000000a/resourceGroups/jump-rg/providers/Microsoft.Network/virtualNetworks/jump-vnet"
}

resource "hcp_azure_oidc_issuer" "shared" {
  name                = "demooidc"
  resource_group_name = "common"
  location            = "eastus"
  signing_key_secret  = { namespace = local.namespace, name = "signing-key" }
}

resource "hcp_azure_oidc_issuer" "given_key" {
  count               = var.with.second_issuer ? 1 : 0
  name                = "otheroidc"
  resource_group_name = "other"
  location            = "eastus"
  signing_key_secret  = { namespace = local.namespace, name = "given-key" }
  signing_key_wo      = var.signing_key
}

resource "hcp_azure_iam" "demo" {
  name                = "demo"
  infra_id            = "demo-abc12"
  resource_group_name = "common"
  location            = "eastus"
  oidc_issuer_url     = hcp_azure_oidc_issuer.shared.url
}

resource "hcp_azure_infra" "demo" {
  name                         = "demo"
  infra_id                     = hcp_azure_iam.demo.infra_id
  location                     = "eastus"
  base_domain                  = "example.com"
  dns_zone_resource_group_name = "dns"
  identities                   = hcp_azure_iam.demo.identities
  tags                         = local.labels
}

resource "hcp_azure_external_dns" "hub" {
  zone_name                       = "hcp.example.com"
  resource_group_name             = "common"
  location                        = "eastus"
  parent_zone_name                = "example.com"
  parent_zone_resource_group_name = "dns"
  credentials_secret              = { namespace = local.namespace, name = "external-dns" }
}

resource "hcp_azure_nat_subnet" "hub" {
  name = "pls-nat"
}

resource "hcp_hypershift_config" "this" {
  namespace = local.namespace

  external_dns {
    domain_filter      = hcp_azure_external_dns.hub.zone_name
    credentials_secret = hcp_azure_external_dns.hub.credentials_secret
  }

  private_link {
    credentials_wo = var.azure_credentials
  }
}

resource "hcp_hosted_cluster" "demo" {
  name                = "demo"
  namespace           = "clusters"
  release_image       = "quay.io/openshift-release-dev/ocp-release:4.20.0-multi"
  pull_secret_wo      = var.pull_secret
  external_dns_domain = hcp_azure_external_dns.hub.zone_name

  azure {
    infra              = hcp_azure_infra.demo.infra
    identities         = hcp_azure_iam.demo.identities
    oidc_issuer_url    = hcp_azure_oidc_issuer.shared.url
    signing_key_secret = hcp_azure_oidc_issuer.shared.signing_key_secret
    endpoint_access    = "Private"
    nat_subnet_id      = hcp_azure_nat_subnet.hub.id
  }

  node_pool "default" {
    replicas = 2
  }

  depends_on = [hcp_hypershift_config.this]
}

resource "hcp_azure_dns_link" "jump" {
  hosted_cluster_id   = hcp_hosted_cluster.demo.id
  name                = "jump"
  vnet_id             = var.peered_vnet_id
  resource_group_name = "dns"
  tags                = local.labels
}
