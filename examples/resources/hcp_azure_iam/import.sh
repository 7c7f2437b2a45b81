# The ID of the control plane operator's identity. The others are found beside it.
terraform import hcp_azure_iam.demo \
  /subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/os4-common/providers/Microsoft.ManagedIdentity/userAssignedIdentities/demo-control-plane-operator-demo-abc12
