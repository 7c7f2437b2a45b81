resource "upi_inventory" "okd" {
  provider        = hcp
  cluster_name    = "okd"
  base_domain     = "example.test"
  machine_network = "127.0.10.0/24"
  load_balancer   = "127.0.10.9"
  dns_servers     = ["127.0.10.9"]

  host "cp-1" {
    role    = "control-plane"
    address = "127.0.10.11"
  }

  host "bootstrap" {
    role    = "bootstrap"
    address = "127.0.10.10"
  }
}

data "upi_preflight" "okd" {
  provider  = hcp
  inventory = upi_inventory.okd.inventory
}
