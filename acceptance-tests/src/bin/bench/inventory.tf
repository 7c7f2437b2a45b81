variable "hosts" { type = number }

variable "dns_port" {
  type    = number
  default = null
}

resource "upi_inventory" "okd" {
  provider        = hcp
  cluster_name    = "okd"
  base_domain     = "example.test"
  machine_network = "127.1.0.0/16"
  load_balancer   = "127.1.0.9"
  phase           = "installed"

  networking { cluster_cidrs = ["10.128.0.0/10"] }

  # `range` stops at 1,024.
  hosts = {
    for index in flatten([for page in range(0, var.hosts, 1000) : range(page, min(page + 1000, var.hosts))]) :
    "host-${index}" => { role = index < 3 ? "control-plane" : "worker", address = cidrhost("127.1.0.0/16", 256 + index) }
  }
}

data "upi_preflight" "okd" {
  provider   = hcp
  count      = var.dns_port == null ? 0 : 1
  inventory  = upi_inventory.okd.inventory
  dns_server = "127.0.0.1"
  dns_port   = var.dns_port
  ports      = []
}
