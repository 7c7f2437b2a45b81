# The ID of the link. Links of the same name in the group's other zones come with it.
# The cluster is the one that a zone is named after, or else the one that lives in the zones' group.
terraform import hcp_azure_dns_link.jump \
  /subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/demo-demo-abc12/providers/Microsoft.Network/privateDnsZones/demo.hypershift.local/virtualNetworkLinks/peered-vnet-link
