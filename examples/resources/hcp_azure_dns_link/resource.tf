resource "hcp_azure_dns_link" "jump" {
  hosted_cluster_id = "clusters/demo"
  name              = "peered-vnet-link"
  vnet_id           = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/jump/providers/Microsoft.Network/virtualNetworks/jump"
}
