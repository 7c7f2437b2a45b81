output "files" {
  description = "The helper's configuration files, by path."
  value       = upi_inventory.this.files
}

output "dns_records" {
  description = "Every DNS record that the cluster needs, for any DNS provider."
  value       = upi_inventory.this.dns_records
}

output "ignition_paths" {
  description = "The Ignition files to serve at base_url."
  value       = upi_ignition.this.ignition_paths
}

output "iso_url" {
  description = "The live ISO to boot each host from."
  value       = upi_ignition.this.iso_url
}

output "install_commands" {
  description = "What to run on each host, from the live ISO. It overwrites the disk."
  value       = upi_ignition.this.install_commands
}

output "kubeconfig_path" {
  description = "The administrator's kubeconfig, for the providers hcp.cluster and helm."
  value       = upi_ignition.this.kubeconfig_path
}

output "console_url" {
  description = "The web console, once the cluster is installed."
  value       = one(upi_cluster.this[*].console_url)
}
