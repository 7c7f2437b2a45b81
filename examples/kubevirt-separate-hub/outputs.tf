output "api_url" {
  description = "The API server of the hosted cluster."
  value       = module.cluster.api_url
}

output "console_url" {
  description = "Its web console."
  value       = module.cluster.console_url
}
