# The hosting cluster: HyperShift, storage for etcd, and an address for the API server.

resource "hcp_operator" "engine" {
  package = "multicluster-engine"
}

resource "hcp_multicluster_engine" "this" {
  depends_on = [hcp_operator.engine]
}

resource "hcp_operator" "lvms" {
  package = "lvms-operator"
}

resource "hcp_lvm_cluster" "this" {
  namespace = hcp_operator.lvms.namespace

  device_class "vg1" {
    paths   = var.disks
    default = true
  }
}

resource "hcp_operator" "metallb" {
  package = "metallb-operator"
}

resource "metallb_instance" "this" {
  provider  = hcp
  namespace = hcp_operator.metallb.namespace
}

resource "metallb_pool" "api" {
  provider  = hcp
  name      = "metallb"
  namespace = metallb_instance.this.namespace
  addresses = var.api_addresses
}
