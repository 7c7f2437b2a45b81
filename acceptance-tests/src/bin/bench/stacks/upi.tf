resource "upi_inventory" "copy" {
  provider        = hcp
  cluster_name    = "okd"
  base_domain     = "example.test"
  machine_network = "127.0.10.0/24"
  load_balancer   = "127.0.10.9"
  phase           = "installed"

  hosts = merge(
    { for number in range(1, 4) : "cp-${number}" => { role = "control-plane", address = "127.0.10.1${number}" } },
    { for index in range(local.copies) : "copy-${index}" => { role = "worker", address = "127.0.10.${100 + index}" } },
  )
}

resource "upi_cluster" "copy" {
  provider   = hcp
  inventory  = upi_inventory.copy.inventory
  depends_on = [upi_bootstrap.okd]
}
