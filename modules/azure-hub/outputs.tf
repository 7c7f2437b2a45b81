output "hub" {
  description = "What the azure-cluster module takes as its variable hub. It holds no secret."
  value = {
    oidc_issuer_url     = hcp_azure_oidc_issuer.this.url
    signing_key_secret  = hcp_azure_oidc_issuer.this.signing_key_secret
    external_dns_domain = one(hcp_azure_external_dns.this[*].zone_name)
    nat_subnet_id       = var.nat_subnet.create ? one(hcp_azure_nat_subnet.this[*].id) : var.nat_subnet.id
  }

  # A cluster needs the operator's settings until it is gone.
  depends_on = [hcp_hypershift_config.this]
}
