# The provider's config_path is the kubeconfig_path of a upi_ignition.
resource "upi_bootstrap" "okd" {
  provider = hcp

  timeouts {
    create = "90m"
  }
}
