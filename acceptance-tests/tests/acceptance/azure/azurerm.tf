provider "azurerm" {
  features {}
  use_cli                         = false
  resource_provider_registrations = "none"
}

resource "azurerm_resource_group" "this" {
  name     = "Fleet"
  location = "East US"
}

resource "azurerm_user_assigned_identity" "this" {
  for_each            = toset(["disk", "file"])
  name                = each.key
  location            = azurerm_resource_group.this.location
  resource_group_name = azurerm_resource_group.this.name
  tags                = { owner = "azurerm" }
}

resource "azurerm_federated_identity_credential" "this" {
  for_each                  = toset(["node", "operator", "controller"])
  name                      = each.key
  user_assigned_identity_id = azurerm_user_assigned_identity.this["disk"].id
  issuer                    = "https://issuer.invalid/fleet"
  subject                   = "system:serviceaccount:csi:${each.key}"
  audience                  = ["openshift"]
}

resource "azurerm_role_assignment" "this" {
  for_each             = azurerm_user_assigned_identity.this
  scope                = azurerm_resource_group.this.id
  role_definition_name = "Contributor"
  principal_id         = each.value.principal_id
}

resource "azurerm_network_security_group" "this" {
  name                = "nsg"
  location            = azurerm_resource_group.this.location
  resource_group_name = azurerm_resource_group.this.name
}

resource "azurerm_virtual_network" "this" {
  name                = "vnet"
  location            = azurerm_resource_group.this.location
  resource_group_name = azurerm_resource_group.this.name
  address_space       = ["10.0.0.0/16"]

  subnet {
    name             = "default"
    address_prefixes = ["10.0.0.0/24"]
    security_group   = azurerm_network_security_group.this.id
  }
}

resource "azurerm_public_ip" "this" {
  name                = "outbound"
  location            = azurerm_resource_group.this.location
  resource_group_name = azurerm_resource_group.this.name
  allocation_method   = "Static"
}

resource "azurerm_lb" "this" {
  name                = "outbound"
  location            = azurerm_resource_group.this.location
  resource_group_name = azurerm_resource_group.this.name

  frontend_ip_configuration {
    name                 = "outbound"
    public_ip_address_id = azurerm_public_ip.this.id
  }
}

resource "azurerm_private_dns_zone" "this" {
  name                = "fleet.example.com"
  resource_group_name = azurerm_resource_group.this.name
}

resource "azurerm_dns_zone" "this" {
  name                = "example.com"
  resource_group_name = azurerm_resource_group.this.name
}

resource "azurerm_dns_ns_record" "this" {
  name                = "hcp"
  zone_name           = azurerm_dns_zone.this.name
  resource_group_name = azurerm_resource_group.this.name
  ttl                 = 3600
  records             = ["ns.example.test."]
}
