import {
  for_each = range(var.clusters)
  to       = hcp_hosted_cluster.this[each.value]
  id       = "clusters/hc${each.value}"
}
