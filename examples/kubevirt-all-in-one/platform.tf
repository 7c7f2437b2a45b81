# Storage for etcd and the VMs.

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

# An address for the API server.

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

# The VMs, and the routes to their applications.

resource "hcp_operator" "virtualization" {
  package = "kubevirt-hyperconverged"
}

resource "hcp_virtualization" "this" {
  namespace = hcp_operator.virtualization.namespace
}

resource "hcp_ingress_policy" "default" {
  allow_wildcards = true
}

# ACM, which brings the multicluster engine and HyperShift.

resource "hcp_operator" "acm" {
  package = "advanced-cluster-management"
}

resource "hcp_multicluster_hub" "this" {
  namespace = hcp_operator.acm.namespace
}
