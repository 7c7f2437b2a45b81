output "api_url" {
  description = "The URL of the hosted cluster's API server."
  value       = dpf_provisioner.this.api_url
}

output "kubeconfig_secret_name" {
  description = "The Secret in dpf_namespace that holds an administrator's kubeconfig."
  value       = dpf_provisioner.this.kubeconfig_secret_name
}
