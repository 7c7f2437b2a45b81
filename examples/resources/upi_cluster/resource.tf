resource "upi_inventory" "okd" {
  provider        = hcp
  cluster_name    = "okd"
  base_domain     = "example.test"
  machine_network = "127.0.10.0/24"
  load_balancer   = "127.0.10.9"
  phase           = "installed"

  host "cp-1" {
    role    = "control-plane"
    address = "127.0.10.11"
  }

  host "worker-1" {
    role    = "worker"
    address = "127.0.10.21"
  }
}

resource "upi_cluster" "okd" {
  provider  = hcp
  inventory = upi_inventory.okd.inventory
}
