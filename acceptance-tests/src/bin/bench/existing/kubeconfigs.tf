ephemeral "hcp_kubeconfig" "this" {
  count             = var.clusters
  hosted_cluster_id = "clusters/hc${count.index}"
}
