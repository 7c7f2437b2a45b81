output "api_url" {
  description = "The API server of the hosted cluster."
  value       = hcp_hosted_cluster.this.api_url
}

output "console_url" {
  description = "Its web console."
  value       = hcp_hosted_cluster.this.console_url
}
