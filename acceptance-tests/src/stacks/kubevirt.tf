resource "hcp_hosted_cluster" "hc" {
  name           = "hc"
  namespace      = "${local.namespace}-clusters"
  release_image  = var.with.upgrade ? replace(local.release_image, ".28-", ".29-") : local.release_image
  pull_secret_wo = var.with.rotation ? var.other_pull_secret : var.pull_secret
  ssh_public_key = var.with.ssh_key ? local.ssh_key : null
  labels         = local.labels

  kubevirt {
    infra_namespace     = "machines"
    infra_kubeconfig_wo = var.admin_kubeconfig
  }

  node_pool "default" {
    replicas = 2
  }

  dynamic "node_pool" {
    for_each = var.with.other_pool ? [] : [1]
    labels   = ["blue"]
    content {
      replicas = 1
    }
  }

  dynamic "node_pool" {
    for_each = var.with.other_pool ? [1] : []
    labels   = ["green"]
    content {
      replicas = 1
    }
  }
}

resource "hcp_node_pool" "extra" {
  name          = "extra"
  namespace     = hcp_hosted_cluster.hc.namespace
  cluster_name  = hcp_hosted_cluster.hc.name
  release_image = hcp_hosted_cluster.hc.release_image
  replicas      = var.with.autoscaling ? null : 1

  dynamic "autoscaling" {
    for_each = var.with.autoscaling ? [1] : []
    content {
      min = 1
      max = 3
    }
  }
}
