# The ID of the zone. The next apply makes a service principal of its own.
terraform import hcp_azure_external_dns.hub \
  /subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/os4-common/providers/Microsoft.Network/dnszones/hcp.example.com
