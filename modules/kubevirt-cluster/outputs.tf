output "id" {
  description = "The cluster as namespace/name, which hcp_kubeconfig takes."
  value       = hcp_hosted_cluster.this.id
}

output "name" {
  description = "The cluster's name."
  value       = hcp_hosted_cluster.this.name
}

output "cluster_id" {
  description = "Its unique ID, which differs if the cluster is made anew."
  value       = hcp_hosted_cluster.this.cluster_id
}

output "api_url" {
  description = "The URL of its API server."
  value       = hcp_hosted_cluster.this.api_url
}

output "console_url" {
  description = "The URL of its web console."
  value       = hcp_hosted_cluster.this.console_url
}

output "version" {
  description = "The version that it runs."
  value       = hcp_hosted_cluster.this.version
}
