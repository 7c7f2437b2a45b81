provider "hcp" {
  kubernetes { config_path = "tests/sandbox.kubeconfig" }
}

variables {
  name          = "tested"
  namespace     = "kubevirt-cluster-module"
  release_image = "quay.io/openshift-release-dev/ocp-release:4.18.28-multi"
  pull_secret   = jsonencode({ auths = { "registry.example.test" = { auth = base64encode("user:password") } } })

  # `terraform test` cannot apply a module while one of its ephemeral variables is null.
  vm_kubeconfig = file("tests/sandbox.kubeconfig")
  vm_namespace  = "default"

  node_pools = {
    default = { replicas = 2, memory = "8Gi" }
    gpu = {
      autoscaling  = { min = 1, max = 3 }
      host_devices = { "nvidia.com/A100" = 1 }
      taints       = [{ key = "nvidia.com/gpu", effect = "NoSchedule" }]
    }
  }
}

run "a_pool_with_no_size_is_refused" {
  command = plan

  variables {
    node_pools = { default = { memory = "8Gi" } }
  }

  expect_failures = [var.node_pools]
}

run "the_cluster_comes_with_its_pools" {
  assert {
    condition     = output.version == "4.18.28" && startswith(output.api_url, "https://")
    error_message = "The cluster is not up."
  }

  assert {
    condition     = hcp_node_pool.this["gpu"].id == "kubevirt-cluster-module/tested-gpu" && hcp_node_pool.this["gpu"].version == "4.18.28"
    error_message = "The second pool has no nodes."
  }
}

run "an_upgrade_reaches_every_pool" {
  variables {
    release_image = "quay.io/openshift-release-dev/ocp-release:4.19.10-multi"
  }

  assert {
    condition     = output.version == "4.19.10" && hcp_node_pool.this["gpu"].version == "4.19.10"
    error_message = "The control plane or a pool was left behind."
  }
}
