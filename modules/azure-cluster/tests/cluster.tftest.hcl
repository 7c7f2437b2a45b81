provider "hcp" {
  kubernetes { config_path = "tests/sandbox.kubeconfig" }
  azure { credentials_file = "tests/sandbox.azure.json" }
}

variables {
  name                           = "tested"
  namespace                      = "azure-cluster-module"
  release_image                  = "quay.io/openshift-release-dev/ocp-release:4.20.0-multi"
  pull_secret                    = jsonencode({ auths = { "registry.example.test" = { auth = base64encode("user:password") } } })
  location                       = "eastus"
  base_domain                    = "example.test"
  dns_zone_resource_group_name   = "dns"
  identities_resource_group_name = "identities"
}

run "hub" {
  module {
    source = "../azure-hub"
  }

  variables {
    resource_group_name      = "common"
    issuer_name              = "testedoidc"
    private_link_credentials = file("tests/sandbox.azure.json")
  }
}

run "a_public_cluster_has_nothing_to_link" {
  command = plan

  variables {
    hub             = run.hub.hub
    linked_vnet_ids = { jump = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/jump/providers/Microsoft.Network/virtualNetworks/jump" }
  }

  expect_failures = [var.linked_vnet_ids]
}

run "the_subnet_must_not_overlap_the_pods" {
  command = plan

  variables {
    hub           = run.hub.hub
    address_space = "10.133.0.0/16"
    subnet_prefix = "10.133.0.0/24"
  }

  expect_failures = [var.subnet_prefix]
}

run "the_cluster_has_a_pool_in_each_zone" {
  variables {
    hub           = run.hub.hub
    address_space = "10.40.0.0/20"
    subnet_prefix = "10.40.0.0/23"

    node_pools = {
      default = { replicas = 2, availability_zone = "1" }
      zone-2  = { autoscaling = { min = 1, max = 4 }, availability_zone = "2", vm_size = "Standard_D8s_v5" }
    }
  }

  assert {
    condition     = output.version == "4.20.0" && hcp_node_pool.this["zone-2"].version == "4.20.0"
    error_message = "The cluster or its second pool is not up."
  }

  assert {
    condition     = hcp_node_pool.this["zone-2"].cluster_subnet_id == output.infra.subnet_id
    error_message = "The second pool is outside the cluster's subnet."
  }
}
