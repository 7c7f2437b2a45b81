# A compact cluster: with no workers, the control plane runs the routers.
resource "upi_inventory" "okd" {
  provider        = hcp
  cluster_name    = "okd"
  base_domain     = "example.test"
  machine_network = "198.51.100.0/24"
  load_balancer   = "198.51.100.9"
  gateway         = "198.51.100.1"
  install_disk    = "/dev/sda"

  host "bootstrap" {
    role    = "bootstrap"
    address = "198.51.100.10"
    mac     = "52:54:00:00:00:10"
  }

  dynamic "host" {
    for_each = { cp-1 = 11, cp-2 = 12, cp-3 = 13 }
    labels   = [host.key]
    content {
      role    = "control-plane"
      address = "198.51.100.${host.value}"
      mac     = "52:54:00:00:00:${host.value}"
    }
  }
}
