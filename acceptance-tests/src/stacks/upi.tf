resource "upi_inventory" "okd" {
  provider        = hcp
  cluster_name    = "okd"
  base_domain     = "example.test"
  machine_network = "127.0.10.0/24"
  load_balancer   = "127.0.10.9"
  install_disk    = "/dev/xvda"
  ssh_public_key  = local.ssh_key

  proxy {
    https_proxy = "http://proxy.example.test:3128"
  }

  hosts = {
    bootstrap = { role = "bootstrap", address = "127.0.10.10" }
    cp-1      = { role = "control-plane", address = "127.0.10.11" }
    cp-2      = { role = "control-plane", address = "127.0.10.12" }
    cp-3      = { role = "control-plane", address = "127.0.10.13" }
    worker-1  = { role = "worker", address = "127.0.10.21" }
    worker-2  = { role = "worker", address = "127.0.10.22" }
  }
}

resource "upi_ignition" "okd" {
  provider       = hcp
  inventory      = upi_inventory.okd.inventory
  directory      = "install"
  base_url       = "http://127.0.10.9:8080/okd"
  pull_secret_wo = var.pull_secret

  proxy_credentials_wo = "robot:${var.password}"
}

resource "upi_bootstrap" "okd" {
  provider   = hcp
  depends_on = [upi_ignition.okd]
}

resource "upi_cluster" "okd" {
  provider   = hcp
  inventory  = upi_inventory.okd.inventory
  depends_on = [upi_bootstrap.okd]
}

resource "upi_image_registry" "okd" {
  provider   = hcp
  storage    = "emptyDir"
  depends_on = [upi_cluster.okd]
}

resource "upi_inventory" "konvoy" {
  provider     = hcp
  cluster_name = "demo"

  hosts = {
    cp-1     = { role = "control-plane", address = "127.0.20.11", pool = null }
    worker-1 = { role = "worker", address = "127.0.20.21", pool = var.with.other_pool ? "gpu" : "cpu" }
  }

  konvoy {
    namespace = local.namespace
    ssh_user  = "konvoy"
    labels    = local.labels
  }
}
