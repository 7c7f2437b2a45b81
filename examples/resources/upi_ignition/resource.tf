resource "upi_inventory" "okd" {
  provider        = hcp
  cluster_name    = "okd"
  base_domain     = "example.test"
  machine_network = "127.0.10.0/24"
  load_balancer   = "127.0.10.9"
  install_disk    = "/dev/sda"

  host "cp-1" {
    role    = "control-plane"
    address = "127.0.10.11"
  }

  host "bootstrap" {
    role    = "bootstrap"
    address = "127.0.10.10"
  }
}

variable "pull_secret" {
  type      = string
  ephemeral = true
}

resource "upi_ignition" "okd" {
  provider       = hcp
  inventory      = upi_inventory.okd.inventory
  directory      = "~/okd-install"
  base_url       = "http://127.0.10.9:8080/okd"
  pull_secret_wo = var.pull_secret
}
