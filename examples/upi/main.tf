# A cluster on your own machines, in two applies. docs/guides/upi.md has the steps between them.

provider "hcp" {}

locals {
  helper = cidrhost(var.machine_network, 9)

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

module "okd" {
  source    = "../../modules/upi"
  providers = { hcp = hcp, hcp.cluster = hcp.okd, helm = helm }

  cluster_name    = "okd"
  base_domain     = "example.test"
  machine_network = var.machine_network
  load_balancer   = local.helper
  gateway         = cidrhost(var.machine_network, 1)
  dns_servers     = [local.helper]
  ntp_servers     = [local.helper]
  install_disk    = "/dev/xvda"
  base_url        = "http://${local.helper}:8080/okd"
  ssh_public_key  = var.ssh_public_key
  pull_secret     = var.pull_secret
  phase           = var.phase
  preflight       = var.dns_server == null ? null : { dns_server = var.dns_server.address, dns_port = var.dns_server.port }
  nfs             = var.nfs

  # All that goes onto the helper appears in install/upi_helper, before the apply waits for the hosts.
  write_helper_files = true

  hosts = {
    for name, machine in local.machines : name => {
      role    = machine.role
      address = cidrhost(var.machine_network, machine.number)
      mac     = format("52:54:00:00:00:%02x", machine.number)
    }
  }
}

# These reach the new cluster, with the credentials that the installer makes.

provider "hcp" {
  alias = "okd"

  kubernetes {
    config_path = module.okd.kubeconfig_path
  }
}

provider "helm" {
  kubernetes = { config_path = module.okd.kubeconfig_path }
}
