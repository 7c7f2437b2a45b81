locals {
  # Without var.phase, the inventory stays in the phase that it has reached.
  installed = coalesce(var.phase, upi_inventory.this.phase) == "installed"

  ignition_hashes = merge(upi_ignition.this.ignition_hashes, [for media in data.upi_worker_media.this : { worker = media.ignition_hash }]...)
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

  machine_network_ipv6 = var.machine_network_ipv6
  load_balancer_ipv6   = var.load_balancer_ipv6
  gateway_ipv6         = var.gateway_ipv6
  addressing           = var.addressing
  pxe                  = var.pxe
  web_port             = var.web_port

  control_plane_schedulable = var.control_plane_schedulable
  architecture              = var.architecture
  fips                      = var.fips
  image_mirrors             = var.image_mirrors
  additional_trust_bundle   = var.additional_trust_bundle
  extra_install_config      = var.extra_install_config

  dynamic "proxy" {
    for_each = var.proxy[*]
    content {
      http_proxy  = proxy.value.http_proxy
      https_proxy = proxy.value.https_proxy
      no_proxy    = proxy.value.no_proxy
      trusted_ca  = proxy.value.trusted_ca
    }
  }

  dynamic "subnet" {
    for_each = var.subnets
    content {
      cidr    = subnet.value.cidr
      gateway = subnet.value.gateway
    }
  }
}

data "upi_preflight" "this" {
  count      = var.preflight == null ? 0 : 1
  provider   = hcp
  inventory  = upi_inventory.this.inventory
  dns_server = var.preflight.dns_server
  dns_port   = var.preflight.dns_port

  base_url        = var.preflight.served_files ? var.base_url : null
  ignition_hashes = var.preflight.served_files ? local.ignition_hashes : null
}

resource "upi_ignition" "this" {
  provider       = hcp
  inventory      = upi_inventory.this.inventory
  directory      = var.directory
  base_url       = var.base_url
  installer      = var.installer
  copy_network   = var.copy_network
  manifests      = var.manifests
  pull_secret_wo = var.pull_secret

  proxy_credentials_wo = var.proxy_credentials
  write_helper_files   = var.write_helper_files
}

data "upi_worker_media" "this" {
  count        = var.current_worker_media ? 1 : 0
  provider     = hcp.cluster
  inventory    = upi_inventory.this.inventory
  base_url     = var.base_url
  copy_network = upi_ignition.this.copy_network == true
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
