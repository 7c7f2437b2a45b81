# The hosting cluster: HyperShift, storage, an address for the API server, and the VMs.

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

resource "hcp_storage_class" "immediate" {
  name                = "lvm-immediate"
  storage_provisioner = "topolvm.io"
  parameters          = { "topolvm.io/device-class" = "vg1", "csi.storage.k8s.io/fstype" = "xfs" }
  volume_binding_mode = "Immediate"
  default             = true

  depends_on = [hcp_lvm_cluster.this]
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

resource "hcp_operator" "virtualization" {
  package = "kubevirt-hyperconverged"
}

resource "hcp_virtualization" "this" {
  namespace = hcp_operator.virtualization.namespace
}

resource "hcp_ingress_policy" "default" {
  allow_wildcards = true
}
