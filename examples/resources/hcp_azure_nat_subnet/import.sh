# The ID of the subnet.
terraform import hcp_azure_nat_subnet.hub \
  /subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/mgmt-rg/providers/Microsoft.Network/virtualNetworks/mgmt-vnet/subnets/pls-nat
