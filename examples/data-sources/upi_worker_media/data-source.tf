resource "upi_inventory" "okd" {
  provider        = hcp
  cluster_name    = "okd"
  base_domain     = "example.test"
  machine_network = "127.0.10.0/24"
  load_balancer   = "127.0.10.9"
  install_disk    = "/dev/sda"
  phase           = "installed"

  hosts = {
    cp-1     = { role = "control-plane", address = "127.0.10.11" }
    worker-1 = { role = "worker", address = "127.0.10.21" }
  }
}

data "upi_worker_media" "okd" {
  provider  = hcp
  inventory = upi_inventory.okd.inventory
  base_url  = "http://127.0.10.9:8080/okd"
}
