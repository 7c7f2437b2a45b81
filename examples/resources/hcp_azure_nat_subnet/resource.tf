# In the management cluster's network, on its first free /24.
resource "hcp_azure_nat_subnet" "hub" {
  name = "pls-nat"
}
