data "hcp_hosted_clusters" "production" {
  labels = { environment = "production" }
}

output "versions" {
  value = { for cluster in data.hcp_hosted_clusters.production.clusters : cluster.id => cluster.version }
}
