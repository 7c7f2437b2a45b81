resource "hcp_node_pool" "copy" {
  count         = local.copies
  name          = "copy${count.index}"
  namespace     = hcp_hosted_cluster.hc.namespace
  cluster_name  = hcp_hosted_cluster.hc.name
  release_image = hcp_hosted_cluster.hc.release_image
  replicas      = 1
}
