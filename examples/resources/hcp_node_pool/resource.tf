# A team's own GPU nodes, in a KubeVirt cluster that another module owns.
resource "hcp_node_pool" "gpu" {
  name          = "hc1-gpu"
  cluster_name  = "hc1"
  release_image = "quay.io/openshift-release-dev/ocp-release:4.20.0-multi"
  replicas      = 2
  node_labels   = { "example.com/team" = "research" }

  taint {
    key    = "nvidia.com/gpu"
    effect = "NoSchedule"
  }

  kubevirt {
    memory       = "64Gi"
    cores        = 16
    host_devices = { "nvidia.com/GA100_A100_PCIE_40GB" = 1 }

    root_volume { size = "120Gi" }
  }
}
