# The workflow supplies the account, the container and the key.
terraform {
  backend "azurerm" {
    use_azuread_auth = true
  }
}
