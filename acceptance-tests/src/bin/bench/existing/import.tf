import {
  for_each = { for index in range(var.clusters) : index => index }
  to       = hcp_hosted_cluster.this[each.value]
  id       = "clusters/hc${each.value}"
}
