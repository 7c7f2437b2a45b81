resource "hcp_storage_class" "immediate" {
  name                = "lvm-immediate"
  storage_provisioner = "topolvm.io"
  volume_binding_mode = "Immediate"
  default             = true

  parameters = {
    "topolvm.io/device-class"   = "vg1"
    "csi.storage.k8s.io/fstype" = "xfs"
  }
}
