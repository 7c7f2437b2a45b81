data "hcp_hosted_cluster" "this" {
  count = var.clusters
  name  = "hc${count.index}"
}
