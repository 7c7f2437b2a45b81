resource "hcp_azure_iam" "demo" {
  name                = "demo"
  infra_id            = "demo-abc12"
  resource_group_name = "os4-common"
  location            = "eastus"
  oidc_issuer_url     = "https://demooidc.blob.core.windows.net/demooidc"
}
