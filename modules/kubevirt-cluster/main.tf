resource "hcp_hosted_cluster" "this" {
  name                       = var.name
  namespace                  = var.namespace
  release_image              = var.release_image
  pull_secret_wo             = var.pull_secret
  pull_secret_name           = var.pull_secret_name
  ssh_public_key             = var.ssh_public_key
  base_domain                = var.base_domain
  control_plane_availability = var.control_plane_availability
  labels                     = var.labels
  extra_spec                 = var.extra_spec
  deletion_protection        = var.deletion_protection
  allow_unsupported_upgrade  = var.allow_unsupported_upgrade

  etcd {
    storage_class = var.etcd_storage_class
  }

  networking {
    cluster_cidrs = var.cluster_cidrs
    service_cidrs = var.service_cidrs
  }

  kubevirt {
    infra_kubeconfig_wo = var.vm_kubeconfig
    infra_namespace     = var.vm_namespace
  }

  node_pool "default" {
    release_image = var.node_pools.default.release_image
    replicas      = var.node_pools.default.replicas
    auto_repair   = var.node_pools.default.auto_repair
    node_labels   = var.node_pools.default.node_labels

    dynamic "autoscaling" {
      for_each = var.node_pools.default.autoscaling[*]
      content {
        min = autoscaling.value.min
        max = autoscaling.value.max
      }
    }

    dynamic "taint" {
      for_each = var.node_pools.default.taints
      content {
        key    = taint.value.key
        value  = taint.value.value
        effect = taint.value.effect
      }
    }

    kubevirt {
      memory       = var.node_pools.default.memory
      cores        = var.node_pools.default.cores
      host_devices = var.node_pools.default.host_devices

      root_volume {
        size          = var.node_pools.default.disk_size
        storage_class = var.node_pools.default.storage_class
      }
    }
  }

  dynamic "timeouts" {
    for_each = var.timeouts[*]
    content {
      create = timeouts.value.create
      update = timeouts.value.update
      delete = timeouts.value.delete
    }
  }
}

# A block's label cannot come from a variable, so the other pools are resources of their own.
resource "hcp_node_pool" "this" {
  for_each = { for key, pool in var.node_pools : key => pool if key != "default" }

  name          = "${var.name}-${each.key}"
  namespace     = hcp_hosted_cluster.this.namespace
  cluster_name  = hcp_hosted_cluster.this.name
  release_image = coalesce(each.value.release_image, hcp_hosted_cluster.this.release_image)
  replicas      = each.value.replicas
  auto_repair   = each.value.auto_repair
  node_labels   = each.value.node_labels

  deletion_protection = var.deletion_protection

  dynamic "autoscaling" {
    for_each = each.value.autoscaling[*]
    content {
      min = autoscaling.value.min
      max = autoscaling.value.max
    }
  }

  dynamic "taint" {
    for_each = each.value.taints
    content {
      key    = taint.value.key
      value  = taint.value.value
      effect = taint.value.effect
    }
  }

  kubevirt {
    memory       = each.value.memory
    cores        = each.value.cores
    host_devices = each.value.host_devices

    root_volume {
      size          = each.value.disk_size
      storage_class = each.value.storage_class
    }
  }
}
