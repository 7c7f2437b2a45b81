# A cluster on your own machines, in two applies. docs/guides/upi.md has the steps between them.

provider "hcp" {}

locals {
  helper    = cidrhost(var.machine_network, 9)
  installed = var.phase == "installed"

  machines = merge(
    {
      helper    = { role = "helper", number = 9 }
      bootstrap = { role = "bootstrap", number = 10 }
      cp-1      = { role = "control-plane", number = 11 }
      cp-2      = { role = "control-plane", number = 12 }
      cp-3      = { role = "control-plane", number = 13 }
    },
    { for name, number in var.workers : name => { role = "worker", number = number } },
  )
}

resource "upi_inventory" "okd" {
  provider        = hcp
  cluster_name    = "okd"
  base_domain     = "example.test"
  machine_network = var.machine_network
  load_balancer   = local.helper
  gateway         = cidrhost(var.machine_network, 1)
  dns_servers     = [local.helper]
  ntp_servers     = [local.helper]
  install_disk    = "/dev/xvda"
  ssh_public_key  = var.ssh_public_key
  phase           = var.phase

  hosts = {
    for name, machine in local.machines : name => {
      role    = machine.role
      address = cidrhost(var.machine_network, machine.number)
      mac     = format("52:54:00:00:00:%02x", machine.number)
    }
  }
}

data "upi_preflight" "okd" {
  count      = var.dns_server == null ? 0 : 1
  provider   = hcp
  inventory  = upi_inventory.okd.inventory
  dns_server = var.dns_server.address
  dns_port   = var.dns_server.port
}

resource "upi_ignition" "okd" {
  provider       = hcp
  inventory      = upi_inventory.okd.inventory
  directory      = "install"
  base_url       = "http://${local.helper}:8080/okd"
  pull_secret_wo = var.pull_secret
}

provider "hcp" {
  alias = "okd"

  kubernetes {
    config_path = upi_ignition.okd.kubeconfig_path
  }
}

resource "upi_bootstrap" "okd" {
  provider   = hcp.okd
  depends_on = [data.upi_preflight.okd]

  lifecycle {
    replace_triggered_by = [upi_ignition.okd.expires_at] # new Ignition files are a new cluster
  }
}

resource "upi_cluster" "okd" {
  count      = local.installed ? 1 : 0
  provider   = hcp.okd
  inventory  = upi_inventory.okd.inventory
  depends_on = [upi_bootstrap.okd]
}

resource "upi_image_registry" "okd" {
  count      = local.installed ? 1 : 0
  provider   = hcp.okd
  storage    = "emptyDir" # "pvc" once there is a default StorageClass
  depends_on = [upi_cluster.okd]
}
