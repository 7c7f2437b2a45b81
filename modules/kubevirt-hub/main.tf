locals {
  packages = {
    acm            = "advanced-cluster-management"
    engine         = "multicluster-engine"
    metallb        = "metallb-operator"
    storage        = "lvms-operator"
    virtualization = "kubevirt-hyperconverged"
  }

  wanted = {
    acm            = var.multicluster == "acm"
    engine         = var.multicluster == "engine"
    metallb        = var.api_addresses != null
    storage        = var.disks != null
    virtualization = var.virtualization
  }
}

resource "hcp_operator" "this" {
  for_each = { for product, package in local.packages : product => package if local.wanted[product] }

  package           = each.value
  channel           = try(var.operators[each.value].channel, null)
  version           = try(var.operators[each.value].version, null)
  namespace         = try(var.operators[each.value].namespace, null)
  catalog           = try(var.operators[each.value].catalog, null)
  catalog_namespace = try(var.operators[each.value].catalog_namespace, null)
}

# Storage for etcd and the VMs.

resource "hcp_lvm_cluster" "this" {
  count     = local.wanted.storage ? 1 : 0
  namespace = hcp_operator.this["storage"].namespace

  device_class "vg1" {
    paths   = var.disks
    default = true
  }
}

# The operator's own class waits for a pod before it binds, which the import of a VM's disk does not supply.
resource "hcp_storage_class" "immediate" {
  count               = local.wanted.storage && var.virtualization ? 1 : 0
  name                = "lvm-immediate"
  storage_provisioner = "topolvm.io"
  parameters          = { "topolvm.io/device-class" = "vg1", "csi.storage.k8s.io/fstype" = "xfs" }
  volume_binding_mode = "Immediate"
  default             = true

  depends_on = [hcp_lvm_cluster.this]
}

# Addresses for the API servers.

resource "metallb_instance" "this" {
  count     = local.wanted.metallb ? 1 : 0
  provider  = hcp
  namespace = hcp_operator.this["metallb"].namespace
}

resource "metallb_pool" "api" {
  count     = try(length(var.api_addresses), 0) > 0 ? 1 : 0
  provider  = hcp
  name      = "metallb"
  namespace = metallb_instance.this[0].namespace
  addresses = var.api_addresses
}

# The VMs, and the routes to their applications.

resource "hcp_virtualization" "this" {
  count     = var.virtualization ? 1 : 0
  namespace = hcp_operator.this["virtualization"].namespace

  # It imports boot images into the default class, so their volumes must go before the storage does.
  depends_on = [hcp_lvm_cluster.this, hcp_storage_class.immediate]
}

resource "hcp_ingress_policy" "default" {
  count           = var.virtualization ? 1 : 0
  allow_wildcards = true
}

# HyperShift, from ACM or from the engine alone.

resource "hcp_multicluster_hub" "this" {
  count     = local.wanted.acm ? 1 : 0
  namespace = hcp_operator.this["acm"].namespace
}

resource "hcp_multicluster_engine" "this" {
  count      = local.wanted.engine ? 1 : 0
  depends_on = [hcp_operator.this]
}
