# Each environment of fleet.yaml is the workspace of that name, so it has a state of its own.

locals {
  fleet       = yamldecode(file(var.fleet_file))
  environment = try(local.fleet.environments[terraform.workspace], null)
  context     = try(coalesce(local.environment.context), terraform.workspace)

  clusters = {
    for name, own in try(merge(local.environment.clusters), {}) :
    name => merge(try(local.fleet.defaults, null), try(local.environment.defaults, null), own)
  }
}

provider "hcp" {
  kubernetes {
    config_path    = var.kubeconfig
    config_context = local.context
  }
}

module "cluster" {
  source   = "../../modules/kubevirt-cluster"
  for_each = local.clusters

  name                       = each.key
  namespace                  = lookup(each.value, "namespace", null)
  release_image              = lookup(each.value, "release_image", null)
  control_plane_availability = lookup(each.value, "control_plane_availability", null)
  etcd_storage_class         = lookup(each.value, "etcd_storage_class", null)
  labels                     = lookup(each.value, "labels", null)
  node_pools                 = lookup(each.value, "node_pools", null)
  deletion_protection        = lookup(each.value, "deletion_protection", null)
  pull_secret                = var.pull_secret
}

output "clusters" {
  description = "The clusters of this environment, by name."
  value       = { for name, cluster in module.cluster : name => { api_url = cluster.api_url, version = cluster.version } }
}
