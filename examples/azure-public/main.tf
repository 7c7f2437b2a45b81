# A hosted cluster on Azure with a public API server.

# Once for the management cluster.

resource "hcp_azure_oidc_issuer" "shared" {
  name                = var.issuer_name
  resource_group_name = var.resource_group_name
  location            = var.location
  signing_key_secret  = { namespace = "azure-credentials", name = "${var.issuer_name}-signing-key" }
}

resource "hcp_azure_external_dns" "hub" {
  zone_name                       = "hcp.${var.base_domain}"
  resource_group_name             = var.resource_group_name
  location                        = var.location
  parent_zone_name                = var.base_domain
  parent_zone_resource_group_name = var.resource_group_name
  credentials_secret              = { namespace = "azure-credentials", name = "external-dns" }
}

resource "hcp_hypershift_config" "this" {
  external_dns {
    domain_filter        = hcp_azure_external_dns.hub.zone_name
    credentials_secret   = hcp_azure_external_dns.hub.credentials_secret
    credentials_revision = hcp_azure_external_dns.hub.password_id
  }
}

# For each hosted cluster.

resource "hcp_azure_iam" "this" {
  name                = var.name
  infra_id            = var.infra_id
  resource_group_name = var.resource_group_name
  location            = var.location
  oidc_issuer_url     = hcp_azure_oidc_issuer.shared.url
}

resource "hcp_azure_infra" "this" {
  name                         = var.name
  infra_id                     = hcp_azure_iam.this.infra_id
  location                     = var.location
  base_domain                  = var.base_domain
  dns_zone_resource_group_name = var.resource_group_name
  identities                   = hcp_azure_iam.this.identities
}

resource "hcp_hosted_cluster" "this" {
  name                = var.name
  namespace           = var.namespace
  release_image       = var.release_image
  pull_secret_wo      = var.pull_secret
  ssh_public_key      = var.ssh_public_key
  external_dns_domain = hcp_azure_external_dns.hub.zone_name

  azure {
    infra              = hcp_azure_infra.this.infra
    identities         = hcp_azure_iam.this.identities
    oidc_issuer_url    = hcp_azure_oidc_issuer.shared.url
    signing_key_secret = hcp_azure_oidc_issuer.shared.signing_key_secret
  }

  node_pool "default" {
    replicas = 2
    azure {
      diagnostics { storage_account_type = "Managed" }
    }
  }

  depends_on = [hcp_hypershift_config.this]
}

output "api_url" {
  value = hcp_hosted_cluster.this.api_url
}

output "console_url" {
  value = hcp_hosted_cluster.this.console_url
}
