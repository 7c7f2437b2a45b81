name                = "demo"
location            = "eastus"
base_domain         = "example.com"
resource_group_name = "os4-common"

# The output hub of the azure-hub module.
hub = {
  oidc_issuer_url     = "https://demooidc.blob.core.windows.net/demooidc"
  signing_key_secret  = { namespace = "azure-credentials", name = "demooidc-signing-key" }
  external_dns_domain = "hcp.example.com"
}
