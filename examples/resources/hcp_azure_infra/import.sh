# The ID of the cluster's private DNS zone: privateZoneID in the output of `hcp create infra azure`.
terraform import hcp_azure_infra.demo \
  /subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/demo-demo-abc12/providers/Microsoft.Network/privateDnsZones/demo.example.com
