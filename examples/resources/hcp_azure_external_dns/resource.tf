resource "hcp_azure_external_dns" "hub" {
  zone_name                       = "hcp.example.com"
  resource_group_name             = "os4-common"
  location                        = "eastus"
  parent_zone_name                = "example.com"
  parent_zone_resource_group_name = "dns"
  credentials_secret              = { namespace = "hypershift", name = "azure-config-file" }
}
