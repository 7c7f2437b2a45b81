provider "hcp" {
  kubernetes { config_path = "tests/sandbox.kubeconfig" }
  azure { credentials_file = "tests/sandbox.azure.json" }
}

variables {
  location            = "eastus"
  resource_group_name = "common"
  issuer_name         = "demooidc"
  namespace           = "azure-hub-module"

  private_link_credentials = file("tests/sandbox.azure.json")
}

run "public_clusters_need_only_an_issuer" {
  assert {
    condition     = endswith(output.hub.oidc_issuer_url, "/demooidc") && length(hcp_hypershift_config.this) == 0
    error_message = "There is no issuer, or HyperShift was reconfigured for nothing."
  }
}

run "external_dns_and_private_link_can_follow" {
  variables {
    external_dns = { zone_name = "hcp.example.test", parent_zone_name = "example.test", parent_zone_resource_group_name = "dns" }
    private_link = true
  }

  assert {
    condition     = output.hub.external_dns_domain == "hcp.example.test" && endswith(output.hub.nat_subnet_id, "/subnets/pls-nat")
    error_message = "A private cluster would lack its zone or its subnet."
  }
}

run "the_subnet_and_the_identity_can_be_chosen" {
  command = plan

  variables {
    external_dns = { zone_name = "hcp.example.test", parent_zone_name = "example.test", parent_zone_resource_group_name = "dns" }
    private_link = true
    nat_subnet   = { create = false }

    private_link_credentials = null
    private_link_identity    = { client_id = "11111111-1111-4111-8111-111111111111", subscription_id = "22222222-2222-4222-8222-222222222222" }
  }

  assert {
    condition     = length(hcp_azure_nat_subnet.this) == 0 && startswith(hcp_hypershift_config.this[0].private_link.client_id, "1111")
    error_message = "The subnet is still made, or the operator does not get the identity."
  }
}
