# The CLIs drop a key that they do not know. Here that would destroy a cluster or unprotect one, so it is an error.

locals {
  cluster_keys = ["namespace", "release_image", "control_plane_availability", "etcd_storage_class", "labels", "node_pools", "deletion_protection"]
  pool_keys    = ["replicas", "autoscaling", "release_image", "auto_repair", "node_labels", "taints", "memory", "cores", "disk_size", "storage_class", "host_devices"]

  pools = merge([
    for name, cluster in local.clusters : {
      for key, pool in try(merge(cluster.node_pools), {}) : "the pool ${key} of ${name}" => pool
    }
  ]...)

  places = concat(
    [{ name = "the file", found = local.fleet, known = ["defaults", "environments"] }],
    [{ name = terraform.workspace, found = local.environment, known = ["context", "defaults", "clusters"] }],
    [for name, cluster in local.clusters : { name = name, found = cluster, known = local.cluster_keys }],
    [for name, pool in local.pools : { name = name, found = pool, known = local.pool_keys }],
  )

  unknown_keys = flatten([
    for place in local.places : [
      for key in setsubtract(try(keys(place.found), []), place.known) :
      "In ${var.fleet_file}, ${place.name} has the key \"${key}\", which is none of ${join(", ", place.known)}."
    ]
  ])

  # Of two equal keys, yamldecode keeps the second. Counting them is the only way to notice.
  keys_written = length(regexall("[\\w\"']:\\s", replace("${file(var.fleet_file)}\n", "/#.*/", "")))
  keys_read    = length(regexall("\":", jsonencode(local.fleet)))
}

output "context" {
  description = "The kubeconfig context of this environment's management cluster."
  value       = local.context

  precondition {
    condition     = local.environment != null
    error_message = "The workspace \"${terraform.workspace}\" is no environment of ${var.fleet_file}, which has ${jsonencode(try(keys(local.fleet.environments), []))}. Run `terraform workspace select -or-create` with one of them."
  }

  precondition {
    condition     = local.environment == null || can(keys(local.environment.clusters))
    error_message = "In ${var.fleet_file}, ${terraform.workspace} needs clusters, as a map by name. For none, write clusters: {}."
  }

  precondition {
    condition     = length(local.unknown_keys) == 0
    error_message = join("\n", local.unknown_keys)
  }

  precondition {
    condition     = local.keys_written <= local.keys_read
    error_message = "In ${var.fleet_file}, a key appears twice in one map, so the first would be ignored. yamllint shows where."
  }
}
