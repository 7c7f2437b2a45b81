resource "hcp_azure_oidc_issuer" "shared" {
  name                = "demooidc"
  resource_group_name = "os4-common"
  location            = "eastus"

  # The key is generated into this Secret, and never reaches the state.
  signing_key_secret = { namespace = "clusters", name = "demooidc-signing-key" }
}
