# The ID of the storage account. Give its private key as signing_key_wo, or name a Secret that holds it.
terraform import hcp_azure_oidc_issuer.shared \
  /subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/os4-common/providers/Microsoft.Storage/storageAccounts/demooidc
