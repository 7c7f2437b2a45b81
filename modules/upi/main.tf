locals {
  # Without var.phase, the inventory stays in the phase that it has reached.
  installed = coalesce(var.phase, upi_inventory.this.phase) == "installed"
}

resource "upi_inventory" "this" {
  provider        = hcp
  cluster_name    = var.cluster_name
  base_domain     = var.base_domain
  machine_network = var.machine_network
  load_balancer   = var.load_balancer
  gateway         = var.gateway
  dns_servers     = var.dns_servers
  ntp_servers     = var.ntp_servers
  install_disk    = var.install_disk
  ssh_public_key  = var.ssh_public_key
  phase           = var.phase
  hosts           = var.hosts

  control_plane_schedulable = var.control_plane_schedulable
}

data "upi_preflight" "this" {
  count      = var.preflight == null ? 0 : 1
  provider   = hcp
  inventory  = upi_inventory.this.inventory
  dns_server = var.preflight.dns_server
  dns_port   = var.preflight.dns_port
}

resource "upi_ignition" "this" {
  provider       = hcp
  inventory      = upi_inventory.this.inventory
  directory      = var.directory
  base_url       = var.base_url
  installer      = var.installer
  copy_network   = var.copy_network
  pull_secret_wo = var.pull_secret
}

resource "upi_bootstrap" "this" {
  provider   = hcp.cluster
  depends_on = [upi_ignition.this, data.upi_preflight.this]
}

resource "upi_cluster" "this" {
  count       = local.installed ? 1 : 0
  provider    = hcp.cluster
  inventory   = upi_inventory.this.inventory
  settle_time = var.settle_time
  depends_on  = [upi_bootstrap.this]
}

resource "upi_image_registry" "this" {
  count      = local.installed ? 1 : 0
  provider   = hcp.cluster
  storage    = var.nfs == null ? null : "pvc"
  depends_on = [upi_cluster.this, helm_release.nfs]
}
