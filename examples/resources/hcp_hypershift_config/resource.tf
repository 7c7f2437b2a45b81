variable "private_link_credentials" {
  type      = string
  ephemeral = true
}

resource "hcp_hypershift_config" "this" {
  external_dns {
    domain_filter      = "hcp.example.com"
    credentials_secret = { namespace = "hypershift", name = "azure-config-file" }
  }
  private_link { credentials_wo = var.private_link_credentials }

  extra_flags = ["--limit-crd-install=Azure"]
}
