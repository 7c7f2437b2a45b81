# Delete this file after the import. While it is here, a cluster that does not exist is an error, and is not created.

import {
  for_each = var.clusters
  to       = module.cluster[each.key].hcp_hosted_cluster.this
  id       = "${var.namespace}/${each.key}"
}

# The cluster adopts its default pool by itself.
import {
  for_each = merge([
    for name, cluster in var.clusters : {
      for key in keys(cluster.node_pools) : "${name}-${key}" => { cluster = name, key = key } if key != "default"
    }
  ]...)
  to = module.cluster[each.value.cluster].hcp_node_pool.this[each.value.key]
  id = "${var.namespace}/${each.key}"
}
