# The third cluster: the VMs, their disks, and the routes to their applications.

resource "hcp_operator" "lvms_vms" {
  provider = hcp.vms
  package  = "lvms-operator"
}

resource "hcp_lvm_cluster" "vms" {
  provider  = hcp.vms
  namespace = hcp_operator.lvms_vms.namespace

  device_class "vg1" {
    paths   = var.vm_disks
    default = true
  }
}

resource "hcp_storage_class" "immediate" {
  provider            = hcp.vms
  name                = "lvm-immediate"
  storage_provisioner = "topolvm.io"
  parameters          = { "topolvm.io/device-class" = "vg1", "csi.storage.k8s.io/fstype" = "xfs" }
  volume_binding_mode = "Immediate"
  default             = true

  depends_on = [hcp_lvm_cluster.vms]
}

resource "hcp_operator" "virtualization" {
  provider = hcp.vms
  package  = "kubevirt-hyperconverged"
}

resource "hcp_virtualization" "this" {
  provider  = hcp.vms
  namespace = hcp_operator.virtualization.namespace
}

resource "hcp_ingress_policy" "default" {
  provider        = hcp.vms
  allow_wildcards = true
}
