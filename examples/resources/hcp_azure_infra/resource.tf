variable "identities" {
  description = "The `identities` of an hcp_azure_iam."
  type        = any
}

resource "hcp_azure_infra" "demo" {
  name                         = "demo"
  infra_id                     = "demo-abc12"
  location                     = "eastus"
  base_domain                  = "example.com"
  dns_zone_resource_group_name = "os4-common"
  identities                   = var.identities

  # A custom role in place of Contributor.
  role_overrides = { control_plane_operator = "22222222-2222-2222-2222-222222222222" }
}
