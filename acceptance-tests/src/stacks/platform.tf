resource "hcp_operator" "lvms" {
  package = "lvms-operator"
  labels  = local.labels
}

resource "hcp_lvm_cluster" "this" {
  namespace = hcp_operator.lvms.namespace

  device_class "vg1" {
    paths   = var.with.upgrade ? ["/dev/sdb", "/dev/sdc"] : ["/dev/sdb"]
    default = true
  }
}

resource "hcp_storage_class" "immediate" {
  name                = "lvm-immediate"
  storage_provisioner = "topolvm.io"
  parameters          = { "topolvm.io/device-class" = "vg1" }
  default             = true
  labels              = local.labels

  depends_on = [hcp_lvm_cluster.this]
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

resource "hcp_operator" "engine" {
  package = "multicluster-engine"
}

resource "hcp_multicluster_engine" "this" {
  labels = local.labels

  depends_on = [hcp_operator.engine]
}
