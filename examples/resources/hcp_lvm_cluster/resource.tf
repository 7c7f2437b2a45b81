resource "hcp_lvm_cluster" "this" {
  namespace = "openshift-lvm-storage"

  device_class "vg1" {
    paths   = ["/dev/disk/by-path/pci-0000:87:00.0-nvme-1"]
    default = true

    thin_pool {
      overprovision_ratio = 5
    }
  }
}
