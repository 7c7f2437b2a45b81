output "name" {
  description = "The cluster's name on the hub, once it has joined."
  value       = hcp_managed_cluster.this.id
}
