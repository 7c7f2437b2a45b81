# What the provisioner operator needs. Leave out whatever the cluster has already.

resource "hcp_operator" "metallb" {
  package = "metallb-operator"
}

resource "metallb_instance" "this" {
  provider  = hcp
  namespace = hcp_operator.metallb.namespace
}

resource "hcp_operator" "lvms" {
  package = "lvms-operator"
}

resource "hcp_lvm_cluster" "this" {
  namespace = hcp_operator.lvms.namespace
  device_class "vg1" { paths = var.disks }
}

resource "hcp_operator" "engine" {
  package = "multicluster-engine"
}

resource "hcp_multicluster_engine" "this" {
  depends_on = [hcp_operator.engine]
}
